package ops

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"cordon/sinks"
)

// The ledger has no index on time. But ids rise with it, so a span of time is a range
// of ids, and where that has very many letters, some evenly spread ones stand for all.
const (
	mostCounted = 50_000
	sampledIDs  = 5000
	enoughFound = 250
)

// Arrivals count the letters made in each of some equal steps of time.
type Arrivals struct {
	From      time.Time
	Step      time.Duration
	Steps     []Arrived
	Estimated bool
}

// Arrived are letters that have failed, and letters that were only held.
type Arrived struct{ Failed, Held int64 }

// Arrivals counts letters, by default of any status, in so many steps of which the last is under way.
func (s *Service) Arrivals(ctx context.Context, f Filter, step time.Duration, steps int) (Arrivals, error) {
	a := Arrivals{From: time.Now().UTC().Truncate(step).Add(-step * time.Duration(steps-1)), Step: step, Steps: make([]Arrived, steps)}
	where, err := s.where(ctx, f, allStatuses)
	if err != nil {
		return a, err
	}
	first, end, err := s.idsSince(ctx, a.From)
	if err != nil {
		return a, err
	}
	if end-first > mostCounted {
		stride := (end - first) / sampledIDs
		found, err := s.countArrivals(ctx, &a, and(where, "id IN "+sinks.NumberList(spread(first, end, stride))), stride)
		a.Estimated = found >= enoughFound
		if a.Estimated || err != nil {
			return a, err
		}
	}
	_, err = s.countArrivals(ctx, &a, and(where, fmt.Sprintf("id >= %d AND id < %d", first, end)), 1)
	return a, err
}

// spread picks an id in each stride. It varies the place, since every tenth letter may be alike.
func spread(first, end, stride int64) (ids []int64) {
	random := rand.New(rand.NewPCG(1, 1))
	for id := first; id < end; id += stride {
		ids = append(ids, id+random.Int64N(stride))
	}
	return ids
}

// idsSince finds, by halving, the range of ids that were given out since a time.
func (s *Service) idsSince(ctx context.Context, since time.Time) (first, end int64, err error) {
	last, err := sinks.Numbers(ctx, s.sink(), sinks.Query{SQL: "SELECT COALESCE(max(id), 0) FROM cordon_letters"})
	if err != nil {
		return 0, 0, err
	}
	end = last[0] + 1
	for above := end; first < above && err == nil; {
		middle, made := (first+above)/2, since
		err = s.sink().Query(ctx, sinks.Query{SQL: fmt.Sprintf("SELECT created_at FROM cordon_letters WHERE id >= %d ORDER BY id LIMIT 1", middle)},
			func(row sinks.Scanner) error { return row.Scan(&made) })
		if made.Before(since) {
			first = middle + 1
		} else {
			above = middle
		}
	}
	return first, end, err
}

// countArrivals fills the steps, counting each letter so many times, and returns how many it read.
func (s *Service) countArrivals(ctx context.Context, a *Arrivals, where sinks.Query, weight int64) (found int64, err error) {
	clear(a.Steps)
	query := where.Prepend("SELECT created_at, count(*), count(class) FROM cordon_letters ").Append(" GROUP BY created_at")
	err = s.sink().Query(ctx, query, func(row sinks.Scanner) error {
		var made time.Time
		var all, failed int64
		if err := row.Scan(&made, &all, &failed); err != nil || made.Before(a.From) {
			return err
		}
		// Another instance's clock may be ahead.
		step := &a.Steps[min(int(made.Sub(a.From)/a.Step), len(a.Steps)-1)]
		step.Failed += weight * failed
		step.Held += weight * (all - failed)
		found += all
		return nil
	})
	return found, err
}
