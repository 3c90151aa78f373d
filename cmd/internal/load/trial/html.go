package trial

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
)

//go:embed report.html
var reportHTML string

var reportTemplate = template.Must(template.New("report").Funcs(template.FuncMap{
	"count": Count[int64], "rate": Count[float64], "ms": Millis, "failures": Failures, "charts": charts,
}).Parse(reportHTML))

type reportPage struct {
	*Report
	Requests, Errors int64
	BestRate         float64
	WorstP99         float64
}

// Share is the width of a bar, in percent.
func (reportPage) Share(part, whole float64) string {
	return fmt.Sprintf("%.1f", 100*part/max(whole, 1e-9))
}

// WriteHTML writes the report as one page that runs no script and fetches nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	page := reportPage{Report: r}
	for _, o := range r.Scenarios {
		page.Requests += o.Requests
		page.Errors += o.Errors
		page.BestRate, page.WorstP99 = max(page.BestRate, o.Rate), max(page.WorstP99, o.Latency.P99)
	}
	return reportTemplate.Execute(w, page)
}

// The plotting area inside a chart's 360 × 200 view box.
const left, right, top, bottom = 44, 344, 10, 176

type chart struct {
	Title, Unit string
	X, Y        []tick
	Lines       []line
	// Mark is where the season closed, or 0.
	Mark float64
}

type tick struct {
	At    float64
	Label string
}

type line struct {
	Name, Class string
	Filled      bool
	// Each of Stretches is an SVG list of points. Area is the only one, closed along the x axis.
	Stretches []string
	Area      string
	x, y      []float64
}

func (l *line) add(x, y float64) { l.x, l.y = append(l.x, x), append(l.y, y) }

func charts(o Outcome) []chart {
	rate, failed := line{Name: "succeeded", Class: "rate", Filled: true}, line{Name: "failed", Class: "failed", Filled: true}
	p50, p99, spectrum := line{Name: "p50", Class: "rate"}, line{Name: "p99", Class: "tail"}, line{Class: "tail"}
	for _, s := range o.Timeline {
		rate.add(s.Seconds, s.Rate)
		failed.add(s.Seconds, s.ErrorRate)
		p50.add(s.Seconds, s.P50)
		p99.add(s.Seconds, s.P99)
	}
	// The percentile axis counts nines: 90% is at 1 and 99% at 2.
	nines := 1.0
	for _, p := range o.Spectrum {
		at := -math.Log10(1 - p.Percentile/100)
		spectrum.add(at, p.Millis)
		nines = max(nines, at)
	}
	var percentiles []tick
	for i, label := range []string{"0%", "90%", "99%", "99.9%", "99.99%", "99.999%"} {
		if float64(i) < nines+0.01 {
			percentiles = append(percentiles, tick{float64(i), label})
		}
	}
	rates := []line{rate}
	if o.Errors > 0 {
		rates = append(rates, failed)
	}
	seconds := ticks(o.Seconds, " s")
	return []chart{
		chart{Title: "Throughput", Unit: "requests/s", X: seconds, Lines: rates, Mark: o.ClosedAt}.fit(o.Seconds),
		chart{Title: "Latency", Unit: "ms", X: seconds, Lines: []line{p50, p99}, Mark: o.ClosedAt}.fit(o.Seconds),
		chart{Title: "Latency by percentile", Unit: "ms", X: percentiles, Lines: []line{spectrum}}.fit(nines),
	}
}

// ticks returns round values from 0 up to the first that is at least limit.
func ticks(limit float64, unit string) []tick {
	decade := math.Pow(10, math.Floor(math.Log10(limit/5)))
	step := 10 * decade
	for _, factor := range []float64{5, 2, 1} {
		if limit/(factor*decade) <= 5.5 {
			step = factor * decade
		}
	}
	var all []tick
	for i := range int(math.Ceil(limit/step)) + 1 {
		at := float64(i) * step
		label := fmt.Sprintf("%.4g", at)
		if at >= 1000 {
			label = fmt.Sprintf("%.4gk", at/1000)
		}
		all = append(all, tick{at, label + unit})
	}
	return all
}

// fit turns a chart's values into coordinates. Both axes start at 0.
func (c chart) fit(width float64) chart {
	height := 0.01
	for _, l := range c.Lines {
		for _, y := range l.y {
			height = max(height, y)
		}
	}
	c.Y = ticks(height, "")
	height = c.Y[len(c.Y)-1].At
	toX := func(x float64) float64 { return math.Round(10*(left+(right-left)*x/width)) / 10 }
	toY := func(y float64) float64 { return math.Round(10*(bottom-(bottom-top)*y/height)) / 10 }

	for i := range c.Y {
		c.Y[i].At = toY(c.Y[i].At)
	}
	values := c.X
	c.X = nil
	for _, t := range values {
		if t.At <= width*1.01 {
			c.X = append(c.X, tick{toX(t.At), t.Label})
		}
	}
	if c.Mark > 0 {
		c.Mark = toX(c.Mark)
	}
	for i, l := range c.Lines {
		var points strings.Builder
		for j := range l.x {
			// A latency of 0 stands for an interval without answers, and leaves a gap.
			if l.y[j] == 0 && !l.Filled {
				points.WriteByte('\n')
			} else {
				fmt.Fprintf(&points, "%g,%g ", toX(l.x[j]), toY(l.y[j]))
			}
		}
		c.Lines[i].Stretches = strings.FieldsFunc(points.String(), func(r rune) bool { return r == '\n' })
		if l.Filled && len(l.x) > 0 {
			c.Lines[i].Area = fmt.Sprintf("%s%g,%d %g,%d", &points, toX(l.x[len(l.x)-1]), bottom, toX(l.x[0]), bottom)
		}
	}
	return c
}
