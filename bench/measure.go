package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"cordon/internal/testenv"
)

// A result is one run of a workload or a limit.
type result struct {
	testenv.Cost
	records int
	servers serverCPU
	// figures are those that only its method has.
	figures []figure
}

func peakMiB(cost testenv.Cost) float64 { return float64(cost.PeakBytes) / (1 << 20) }

type figure struct {
	name  string
	value float64
}

func (r result) rate() float64 { return float64(r.records) / r.Took.Seconds() }

// A trial is a workload in the place where it runs, whose name is also the pipeline's.
type trial struct {
	workload
	*place
}

// measure runs a workload into empty tables, and checks them.
func (l *lab) measure(ctx context.Context, w workload) (r result, err error) {
	p, err := l.openPlace(ctx, w.dialect, l.newName())
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, p.drop(ctx), os.RemoveAll(l.stateDir(p))) }()
	return w.method(l, ctx, &trial{w, p})
}

func (l *lab) stateDir(p *place) string { return filepath.Join(l.Dir, p.name) }

// prepare fills the topics unless they are full, and makes the tables.
func (l *lab) prepare(ctx context.Context, t *trial) error {
	if _, full := l.filled[t.stream]; !full {
		if err := l.fill(ctx, t.stream, t.stream.record); err != nil {
			return err
		}
	}
	return t.freshTables(ctx, t.stream, t.rule)
}

// drain times the daemon from its start to its exit at the end of the topics.
func (l *lab) drain(ctx context.Context, t *trial) (r result, err error) {
	if err := l.prepare(ctx, t); err != nil {
		return r, err
	}
	stop := l.meter(t.place)
	r.Cost, err = l.runToEnd(ctx, t)
	r.servers = stop()
	r.records = t.stream.size(l.Records)
	if t.untimed {
		r.figures = []figure{{"start to exit, s", r.Took.Seconds()}}
	}
	if err != nil {
		return r, err
	}
	return r, t.check(ctx, t.stream, l.filled[t.stream], true)
}

// besideLetters is drain, while as many other keys as there are records have open letters.
// It also times a start with an empty state folder.
func (l *lab) besideLetters(ctx context.Context, t *trial) (r result, err error) {
	_, hasLetters := l.filled[t.stream]
	// One pipeline keeps its letters through all rounds, and gets new records in each.
	kept := &trial{workload: t.workload}
	if kept.place, err = l.openPlace(ctx, t.workload.dialect, "quarantined"); err != nil {
		return r, err
	}
	defer kept.Close()
	if !hasLetters {
		if err := l.quarantine(ctx, kept); err != nil {
			return r, err
		}
	}
	rebuild, err := l.runToEnd(ctx, kept, "--state-dir", l.stateDir(t.place))
	if err != nil {
		return r, err
	}
	if err := l.fill(ctx, t.stream, t.stream.record); err != nil {
		return r, err
	}
	r, err = l.drain(ctx, kept)
	r.figures = []figure{{"rebuild, s", rebuild.Took.Seconds()}, {"rebuild, MiB", peakMiB(rebuild)}}
	return r, err
}

// quarantine gives as many keys as there are records an open letter each.
func (l *lab) quarantine(ctx context.Context, t *trial) error {
	if err := l.fill(ctx, t.stream, mistyped); err != nil {
		return err
	}
	if err := l.prepare(ctx, t); err != nil {
		return err
	}
	_, err := l.runToEnd(ctx, t, "--storm-ratio=0")
	return err
}

// idle takes the CPU that the daemon and the servers use once there is nothing left to read.
func (l *lab) idle(ctx context.Context, t *trial) (r result, err error) {
	const settling, span = 3 * time.Second, 10 * time.Second
	if err := l.prepare(ctx, t); err != nil {
		return r, err
	}
	r.Cost, err = l.whileRunning(ctx, t, nil, func(ctx context.Context, daemon *testenv.Program) error {
		if err := l.awaitPositions(ctx, t, t.stream.size(l.Records)); err != nil {
			return err
		}
		// Otherwise autovacuum would count as the database's cost of idling.
		if err := t.run(ctx, t.settle...); err != nil {
			return err
		}
		testenv.Sleep(ctx, settling)
		stop := l.meter(t.place)
		before := cpuTime(daemon.Pid())
		testenv.Sleep(ctx, span)
		own := cpuTime(daemon.Pid()) - before
		servers := stop()
		percent := func(used time.Duration) float64 { return 100 * used.Seconds() / span.Seconds() }
		r.figures = []figure{{"cordon, % of a core", percent(own)}, {"database, %", percent(servers.database)}, {"broker, %", percent(servers.broker)}}
		return ctx.Err()
	})
	if err != nil {
		return r, err
	}
	return r, t.check(ctx, t.stream, l.filled[t.stream], true)
}

// awaitPositions returns when every partition has one, and they add up to so many records.
func (l *lab) awaitPositions(ctx context.Context, t *trial, records int) error {
	for testenv.Sleep(ctx, 100*time.Millisecond) {
		var partitions, read int
		err := t.QueryRowContext(ctx, "SELECT count(*), coalesce(sum(next_offset), 0) FROM cordon_positions").Scan(&partitions, &read)
		if err == nil && partitions == int(l.partitions(t.stream)) && read == records { // at first there is no ledger
			return nil
		}
	}
	return context.Cause(ctx)
}
