package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"cordon/bench/stats"
	"cordon/internal/testenv"
)

// A leakWatch compares what the instances use at rest before and after the faults, and follows the memory between.
type leakWatch struct {
	cluster     *cluster
	before      usage
	residentMiB []float64
}

func newLeakWatch(ctx context.Context, c *cluster) (*leakWatch, error) {
	before, err := c.usageAtRest(ctx)
	return &leakWatch{cluster: c, before: before}, err
}

// follow also logs the run's progress.
func (w *leakWatch) follow(ctx context.Context, load *traffic, length time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	for testenv.Sleep(ctx, 10*time.Second) {
		u, usageErr := w.cluster.usage(ctx)
		now, progressErr := w.cluster.progress(ctx)
		if usageErr != nil || progressErr != nil {
			continue // A fault is in the way.
		}
		w.residentMiB = append(w.residentMiB, u.residentMiB)
		log.Printf("%d read, %d behind, %d letters open; %s", now.read, load.sent.Load()-now.read, now.open, u)
	}
	return nil
}

// A growth is a leak if it is more than slack, which allows for pools that have filled.
type growth struct {
	what                 string
	before, after, slack float64
}

func (g growth) isLeak() bool { return g.after > g.before+g.slack }

// stateMiB is what Pebble's cache and memtables may come to as letters are written: 32 MiB on the heap, at GOGC=60.
const stateMiB = 32 * 1.6

func (u usage) since(before usage) []growth {
	return []growth{
		{"goroutines", before.goroutines, u.goroutines, 10},
		{"open files", before.files, u.files, 10},
		{"database sessions of all instances", before.sessions, u.sessions, 2 * instanceCount},
		{"broker connections of all instances", before.brokerConnections, u.brokerConnections, instanceCount},
		{"heap goal, MiB", before.heapMiB, u.heapMiB, stateMiB + 24},
		{"resident MiB", before.residentMiB, u.residentMiB, stateMiB + 48},
	}
}

// lastingGrowth gives timeouts and the collector time to do their work. A leak outlasts that.
func (w *leakWatch) lastingGrowth(ctx context.Context) ([]growth, error) {
	started := time.Now()
	for {
		after, err := w.cluster.usageAtRest(ctx)
		if err != nil {
			return nil, err
		}
		grown := after.since(w.before)
		if !slices.ContainsFunc(grown, growth.isLeak) || time.Since(started) > patience {
			return grown, nil
		}
	}
}

// judge prints what has grown, and returns the leaks.
func (w *leakWatch) judge(ctx context.Context) (leaks error) {
	grown, err := w.lastingGrowth(ctx)
	if err != nil {
		return err
	}
	// A short run has too few samples for a median to pass over a backlog.
	if third := len(w.residentMiB) / 3; third >= 10 {
		second, last := w.residentMiB[third:2*third], w.residentMiB[2*third:]
		grown = append(grown, growth{"median resident MiB, in the second third and the last", stats.Median(second), stats.Median(last), stateMiB / 2})
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "\tbefore\tafter")
	for _, g := range grown {
		fmt.Fprintf(out, "%s\t%.0f\t%.0f\n", g.what, g.before, g.after)
		if g.isLeak() {
			leaks = errors.Join(leaks, fmt.Errorf("%s: %.0f has grown to %.0f", g.what, g.before, g.after))
		}
	}
	return errors.Join(leaks, out.Flush())
}
