// Package doctest runs the curl lines of a Markdown page as a reader would,
// and holds their output to what the page says it is.
package doctest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// pageAddress is the gateway that the pages speak to.
const pageAddress = "localhost:8080"

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	curlLine = regexp.MustCompile(`(?m)^curl `)
)

// Example is an sh block with curl lines, and the json block that follows it.
type Example struct {
	// Heading is the last heading before it.
	Heading string
	Script  string
	// Want is the last answers that the script prints, or empty if the page shows none.
	Want string
}

// Examples returns the examples of a page in order, and fails if it has none.
func Examples(t testing.TB, path string) (examples []Example) {
	t.Helper()
	raw, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page, heading, from, awaiting := string(raw), "", 0, false
	for _, at := range fenced.FindAllStringSubmatchIndex(page, -1) {
		for line := range strings.Lines(page[from:at[0]]) {
			if strings.HasPrefix(line, "#") {
				heading = strings.Trim(line, "# \n")
			}
		}
		language, text := page[at[2]:at[3]], page[at[4]:at[5]]
		if language == "json" && awaiting {
			examples[len(examples)-1].Want = text
		}
		if from, awaiting = at[1], language == "sh" && curlLine.MatchString(text); awaiting {
			examples = append(examples, Example{Heading: heading, Script: text})
		}
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no sh block with curl lines", path)
	}
	return examples
}

// Run runs the script against the gateway at host:port and returns the JSON
// values that it printed. It fails on an error answer, unless Want shows that one.
func (e Example) Run(t testing.TB, address string) (answers []any) {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(e.Script, pageAddress, address))
	var progress bytes.Buffer
	shell.Stderr, shell.Env = &progress, append(os.Environ(), "no_proxy=*")
	output, err := shell.Output()
	if err != nil {
		t.Fatalf("%s\n%v: %s", e.Script, err, &progress)
	}
	answers = values(t, output)
	for _, answer := range answers[:max(len(answers)-len(values(t, []byte(e.Want))), 0)] {
		if object, _ := answer.(map[string]any); object["error"] != nil || object["failed"] != nil && object["failed"] != json.Number("0") {
			t.Fatalf("%s\nwas refused: %v", e.Script, answer)
		}
	}
	return answers
}

// Check runs the script and compares its last answers with Want. Any time equals any other.
func (e Example) Check(t testing.TB, address string) {
	t.Helper()
	got, want := e.Run(t, address), values(t, []byte(e.Want))
	if len(want) == 0 {
		t.Fatalf("%s\nis not followed by a json block", e.Script)
	}
	times := cmp.Comparer(func(a, b string) bool { return a == b || isTime(a) && isTime(b) })
	if diff := cmp.Diff(want, got[max(len(got)-len(want), 0):], times); diff != "" {
		t.Fatalf("%s\ndoes not print what the page shows (-page +gateway):\n%s", e.Script, diff)
	}
}

func isTime(text string) bool {
	_, err := time.Parse(time.RFC3339Nano, text)
	return err == nil
}

func values(t testing.TB, text []byte) (all []any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatalf("%v in %s", err, text)
		}
		all = append(all, value)
	}
}
