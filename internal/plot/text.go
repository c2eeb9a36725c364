// Package plot draws a capacity plan: what each count of connections carries
// beside the load, and the backlog through an outage.
package plot

import (
	"fmt"
	"math"
	"strings"
	"time"

	"cordon/internal/capacity"
	"cordon/internal/term"
)

// A course is the backlog over time. It rises through the outage and then falls, or else goes on rising.
type course struct {
	capacity.Plan
	// outage and end are in seconds.
	outage, end float64
}

func newCourse(p capacity.Plan, outage time.Duration) course {
	c := course{p, outage.Seconds(), 2 * outage.Seconds()}
	if p.CatchUp != nil {
		c.end = c.outage + *p.CatchUp
	}
	return c
}

func (c course) at(seconds float64) float64 {
	return max(0, c.Peak*seconds-c.Capacity*max(0, seconds-c.outage))
}

func (c course) highest() float64 { return max(c.at(c.outage), c.at(c.end)) }

func (c course) title() string {
	if c.CatchUp == nil {
		return "Backlog through an outage of " + term.Span(c.outage) + ": it never drains"
	}
	return "Backlog through an outage of " + term.Span(c.outage) + ": gone " + term.Span(*c.CatchUp) + " after its end"
}

// fastest is the end of the axis of rates.
func fastest(p capacity.Plan) float64 {
	most := p.Peak
	for _, step := range p.Steps {
		most = max(most, step.Capacity)
	}
	return most
}

func remark(p capacity.Plan, step capacity.Step) string {
	text := "falls behind"
	if step.CatchUp != nil {
		text = "catches up in " + term.Span(*step.CatchUp)
	}
	if step.Connections == p.Connections && p.CatchUp != nil {
		text += " (the plan)"
	}
	return text
}

// Text draws for a terminal.
func Text(p capacity.Plan, outage time.Duration) string {
	const width = 40
	var out strings.Builder
	out.WriteString("Records/s by connections\n")
	bar := func(label, block string, rate float64, remark string) {
		line := fmt.Sprintf("%9s %-*s %9s  %s", label, width, strings.Repeat(block, max(1, int(math.Round(width*rate/fastest(p))))), term.Count(rate), remark)
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	bar("the load", "░", p.Peak, "")
	for _, step := range p.Steps {
		bar(fmt.Sprint(step.Connections), "█", step.Capacity, remark(p, step))
	}
	if outage > 0 {
		out.WriteString("\n" + newCourse(p, outage).text())
	}
	return out.String()
}

func (c course) text() string {
	const width, height = 60, 5
	eighths := []rune(" ▁▂▃▄▅▆▇█")
	top := term.Count(c.highest())
	lines := []string{c.title()}
	for level := height - 1; level >= 0; level-- {
		line := make([]rune, width)
		for x := range line {
			filled := c.at(c.end*(float64(x)+0.5)/width)/c.highest()*height - float64(level)
			line[x] = eighths[int(math.Round(8*min(1, max(0, filled))))]
		}
		label := map[int]string{height - 1: top, 0: "0"}[level]
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%*s │%s", max(9, len(top)), label, string(line)), " "))
	}
	lines = append(lines, fmt.Sprintf("%*s  0%*s", max(9, len(top)), "", width-1, term.Span(c.end)))
	return strings.Join(lines, "\n") + "\n"
}
