package console

import (
	"slices"
	"time"

	"cordon/internal/ops"
)

const day = 24 * time.Hour

// A timeRange is a stretch of time that can be plotted.
type timeRange struct {
	Name         string
	length, step time.Duration
	// tick is the time between labels.
	tick   time.Duration
	layout string
}

var timeRanges = []timeRange{
	{"1h", time.Hour, time.Minute, 10 * time.Minute, "15:04"},
	{"6h", 6 * time.Hour, 5 * time.Minute, time.Hour, "15:04"},
	{"24h", day, 30 * time.Minute, 4 * time.Hour, "15:04"},
	{"7d", 7 * day, 3 * time.Hour, day, "Jan 2"},
	{"30d", 30 * day, 12 * time.Hour, 5 * day, "Jan 2"},
}

// chooseRange returns the range of that name or else the shortest that has the oldest letter.
func chooseRange(name string, oldest time.Time) timeRange {
	if oldest.IsZero() && name == "" {
		name = "24h"
	}
	if i := slices.IndexFunc(timeRanges, func(r timeRange) bool { return r.Name == name }); i >= 0 {
		return timeRanges[i]
	}
	for _, r := range timeRanges {
		if time.Since(oldest) < r.length {
			return r
		}
	}
	return timeRanges[len(timeRanges)-1]
}

// A plot is arrivals laid out in percent of an SVG's width and height, so that it fits any screen and its text keeps its size.
type plot struct {
	*visit
	Ranges    []timeRange
	Range     string
	Step      time.Duration
	Estimated bool
	Total     ops.Arrived
	BarWidth  float64
	Bars      []bar
	Lines     []gridLine
	Ticks     []tick
}

type bar struct {
	ops.Arrived
	From time.Time
	Link string
	// Held letters are drawn from Top, and failed ones from Middle, down to the axis.
	X, Top, Middle float64
}

type gridLine struct {
	Y     float64
	Count int64
}

type tick struct {
	X     float64
	Label string
}

func drawPlot(v *visit, rangeName string, filter ops.Filter, oldest time.Time) (plot, error) {
	r := chooseRange(rangeName, oldest)
	// The step that is under way comes on top of the whole range.
	arrivals, err := v.viewer.Arrivals(v.ctx, filter, r.step, int(r.length/r.step)+1)
	width := 100 / float64(len(arrivals.Steps))
	p := plot{visit: v, Ranges: timeRanges, Range: r.Name, Step: r.step, Estimated: arrivals.Estimated, BarWidth: 0.78 * width}
	var most int64
	for _, step := range arrivals.Steps {
		most = max(most, step.Failed+step.Held)
		p.Total = ops.Arrived{Failed: p.Total.Failed + step.Failed, Held: p.Total.Held + step.Held}
	}
	half := roundUp((most + 1) / 2)
	p.Lines = []gridLine{{0, 2 * half}, {50, half}, {100, 0}}
	y := func(count int64) float64 {
		const leastSeen = 1.5 // one letter beside a million still shows
		return 100 - max(50*float64(count)/float64(half), leastSeen*float64(min(count, 1)))
	}
	for i, step := range arrivals.Steps {
		from := arrivals.From.Add(time.Duration(i) * r.step)
		x := float64(i) * width
		if from.Truncate(r.tick).Equal(from) {
			p.Ticks = append(p.Ticks, tick{x, from.Format(r.layout)})
		}
		if all := step.Failed + step.Held; all > 0 {
			link := v.LinkWith("letters", filter.Values(), "status", "all", "since", from.Format(time.RFC3339), "until", from.Add(r.step).Format(time.RFC3339))
			p.Bars = append(p.Bars, bar{step, from, link, x, y(all), y(step.Failed)})
		}
	}
	return p, err
}

// roundUp returns the least round number that is n or more.
func roundUp(n int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, digit := range []int64{1, 2, 3, 4, 5, 6, 8} {
			if digit*power >= n {
				return digit * power
			}
		}
	}
}
