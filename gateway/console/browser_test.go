package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rankgate/rankgate/test/rig"
)

var screenshots = flag.String("screenshots", "", "save screenshots of the console in this directory")

const patience = time.Minute

// tab is a browser tab whose methods fail the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// open starts Chromium, which chromedp finds on PATH or in /Applications.
func open(t *testing.T, url string) tab {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{chromedp.NoSandbox, chromedp.Env("TMPDIR=" + rig.Scratch())})
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return tab{t, allocator}.another(url)
}

// another opens a further tab, and fails the test on any exception or breach of the CSP in it.
func (b tab) another(url string) tab {
	b.t.Helper()
	ctx, stop := chromedp.NewContext(b.ctx)
	if err := chromedp.Do(ctx); err != nil {
		b.t.Fatalf("the console's tests need Chromium (apt-get install chromium, or Google Chrome on macOS): %v", err)
	}
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			switch {
			case err != nil:
			case message.Source == "network": // Every 4xx answer is logged so.
				b.t.Logf("%s: %v", message.URL, message)
			case message.IsException() || message.Type == chromedp.ConsoleError:
				b.t.Errorf("the page logged: %v", message)
			}
		}
	}()
	b.t.Cleanup(func() { stop(); <-done })
	b.ctx = ctx
	b.do(chromedp.EmulateViewport(1360, 900))
	// Chromium abandons a load when a container's network comes or goes on the same machine.
	loading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := chromedp.Do(loading, chromedp.Navigate(url))
	for err != nil && strings.Contains(err.Error(), "ERR_NETWORK_CHANGED") {
		err = chromedp.Do(loading, chromedp.Navigate(url))
	}
	if err != nil {
		b.t.Fatal(err)
	}
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// eval gives the value of a JavaScript expression as text.
func (b tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await waits until an expression has the wanted value.
func (b tab) await(expression, want string) {
	b.t.Helper()
	for start := time.Now(); ; time.Sleep(40 * time.Millisecond) {
		got := b.eval(expression)
		if got == want {
			return
		}
		if time.Since(start) > patience {
			b.t.Fatalf("%s\n got: %q\nwant: %q\npage: %q", expression, got, want, b.eval("document.body.innerText"))
		}
	}
}

func visible(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility())", selector)
}

// sees waits until the visible matches of a selector hold exactly these texts.
func (b tab) sees(selector string, texts ...string) {
	b.t.Helper()
	b.await(visible(selector)+`.map((e) => e.textContent).join("|")`, strings.Join(texts, "|"))
}

func (b tab) counts(selector string, n int) {
	b.t.Helper()
	b.await(visible(selector)+".length", strconv.Itoa(n))
}

func (b tab) mentions(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%s.some((e) => e.textContent.includes(%q))", visible(selector), text), "true")
}

func (b tab) focuses(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.activeElement.matches(%q)", selector), "true")
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// choose picks an option of a menu once it is there.
func (b tab) choose(menu, value string) {
	b.t.Helper()
	b.await(fmt.Sprintf("[...document.querySelectorAll('%s option')].some((o) => o.value === %q)", menu, value), "true")
	b.eval(fmt.Sprintf("((m) => { m.value = %q; m.dispatchEvent(new Event('change')); })(document.querySelector(%q))", value, menu))
}

func (b tab) signIn(key string) {
	b.t.Helper()
	b.focuses("#key")
	b.press(key + kb.Enter)
}

func (b tab) search(player string) {
	b.t.Helper()
	b.counts("dialog", 0)
	b.counts("#search", 1)
	b.eval("document.activeElement.blur()")
	// press would send the character even though the page prevents it.
	slash := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"}
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, slash); err != nil {
		b.t.Fatal(err)
	}
	b.press(player + kb.Enter)
	b.sees("#player-name", player)
}

func (b tab) prefer(scheme string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) usePhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(375, 740, chromedp.EmulateMobile))
}

// fitsPhone checks that nothing pushes the page wider than the screen.
func (b tab) fitsPhone() {
	b.t.Helper()
	b.await("document.documentElement.scrollWidth", "375")
}

func (b tab) shoot(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	time.Sleep(1300 * time.Millisecond) // Lets animations end.
	capture := chromedp.FullScreenshot(100)
	if b.eval("document.querySelector('dialog[open]')") != "null" {
		capture = chromedp.CaptureScreenshot()
	}
	image, err := chromedp.Run(b.ctx, capture)
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o600)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
