package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"cordon/internal/testenv"
)

// A run is one pass over a stream, by a consumer group of its own.
type run struct {
	workload
	*stream
	group string
}

func (r run) deadLetters() string { return r.group + "-dead" }

// A contestant moves a topic into the table orders.
type contestant interface {
	fmt.Stringer
	// input returns the stream that it reads in a workload.
	input(context.Context, workload) (*stream, error)
	// cold reports whether it has yet to run a workload, and would gain from that.
	cold(workload) bool
	// start also resumes after kill.
	start(context.Context, run) error
	kill() error
	finish(context.Context, run) (ending, error)
}

type ending struct {
	took     time.Duration
	setAside int64
	gaveUp   bool
}

func (l *lab) measure(ctx context.Context, c contestant, w workload) (result, error) {
	s, err := c.input(ctx, w)
	if err != nil {
		return result{}, err
	}
	if w.fault == nil && c.cold(w) {
		warmUp := w
		warmUp.name += " (warm-up)"
		if res, err := l.runOnce(ctx, c, warmUp, s); err != nil || res.GaveUp {
			res.Workload = w.name
			return res, err
		}
	}
	return l.runOnce(ctx, c, w, s)
}

func (l *lab) runOnce(ctx context.Context, c contestant, w workload, s *stream) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	l.runs++
	r := run{workload: w, stream: s, group: fmt.Sprint("run-", l.runs)}
	res := result{Workload: w.name, Contestant: c.String(), Tried: l.trying, Records: s.records, Want: s.want}
	if err := errors.Join(l.freshTable(ctx, w.createTable), testenv.CreateTopic(ctx, l.Kafka.Addr(), r.deadLetters(), 1, nil)); err != nil {
		return res, err
	}
	if err := c.start(ctx, r); err != nil {
		return res, err
	}
	for n := range w.strikes {
		if err := l.strike(ctx, c, r, (n+1)*s.records/(w.strikes+2)); err != nil {
			return res, err
		}
	}
	end, err := c.finish(ctx, r)
	if err != nil {
		return res, err
	}
	res.Got.SetAside = end.setAside
	res.GaveUp = end.gaveUp
	if w.fault == nil && !end.gaveUp {
		res.Rate = float64(s.records) / end.took.Seconds()
	}
	err = l.db.QueryRowContext(ctx, "SELECT count(*), count(*) - count(DISTINCT id), coalesce(100 * sum(amount), 0)::bigint FROM orders").
		Scan(&res.Got.Rows, &res.Got.Doubled, &res.Got.Cents)
	fmt.Fprintf(os.Stderr, "%s: %s: %.0f/s, %+v\n", w.name, c, res.Rate, res.Got)
	return res, err
}

// strike waits until so many rows are written.
func (l *lab) strike(ctx context.Context, c contestant, r run, rows int64) error {
	var done bool
	err := poll(ctx, func() (bool, error) {
		var reached bool
		err := l.db.QueryRowContext(ctx, "SELECT count(*) >= $1, count(*) >= $2 FROM orders", rows, r.records).Scan(&reached, &done)
		return reached, err
	})
	if err == nil && done {
		err = errors.New("the run ended before its fault; raise --records")
	}
	if err != nil {
		return err
	}
	return r.fault(ctx, l, c, r)
}

func poll(ctx context.Context, done func() (bool, error)) error {
	for ctx.Err() == nil {
		if finished, err := done(); finished || err != nil {
			return err
		}
		time.Sleep(25 * time.Millisecond)
	}
	return ctx.Err()
}
