package main

import (
	"context"
	"time"

	"cordon/internal/testenv"
)

// queries are what an operator asks first. The page is the worst there is: its filter matches nothing.
var queries = []struct {
	name string
	args []string
}{
	{"status", []string{"status"}},
	{"causes", []string{"letters", "causes"}},
	{"page", []string{"letters", "list", "--class=malformed"}},
}

// replay times the operator's commands, from their start to their exit, on a ledger in which every record is a letter.
func (l *lab) replay(ctx context.Context, t *trial) (r result, err error) {
	if err := l.divertAll(ctx, t); err != nil {
		return r, err
	}
	admin, err := testenv.FreeAddr()
	if err != nil {
		return r, err
	}
	cost, err := l.whileRunning(ctx, t, []string{"--admin", admin}, func(ctx context.Context, _ *testenv.Program) (err error) {
		r, err = l.operate(ctx, t, admin)
		return err
	})
	if err != nil {
		return r, err
	}
	r.CPU, r.PeakBytes = cost.CPU, cost.PeakBytes
	return r, t.check(ctx, t.stream, l.filled[t.stream], true)
}

// divertAll makes a letter of every record, with a CHECK that nothing passes, and then drops that.
func (l *lab) divertAll(ctx context.Context, t *trial) error {
	if err := l.prepare(ctx, t); err != nil {
		return err
	}
	if err := t.run(ctx, "ALTER TABLE orders ADD CONSTRAINT never CHECK (customer_id < 0)"); err != nil {
		return err
	}
	if _, err := l.runToEnd(ctx, t, "--storm-ratio=0"); err != nil {
		return err
	}
	return t.run(ctx, "ALTER TABLE orders DROP CONSTRAINT never", "VACUUM ANALYZE cordon_letters", "CHECKPOINT")
}

// operate asks the queries of the daemon at an admin address, and then has it replay every letter.
func (l *lab) operate(ctx context.Context, t *trial, admin string) (r result, err error) {
	command := func(args ...string) (time.Duration, error) {
		started := time.Now()
		_, err := l.Output(ctx, nil, append(args, "--admin", admin)...)
		return time.Since(started), err
	}
	if err := l.AwaitLoaded(ctx, admin); err != nil {
		return r, err
	}
	for _, query := range queries {
		took, err := command(query.args...)
		if err != nil {
			return r, err
		}
		r.figures = append(r.figures, figure{query.name + ", s", took.Seconds()})
	}
	stop := l.meter(t.place)
	r.Took, err = command("replay", "--all", "--rate=0", "--yes", "--wait")
	if err != nil {
		return r, err
	}
	r.servers = stop()
	r.records = t.stream.size(l.Records)
	_, err = command("verify")
	return r, err
}
