package engine

import (
	"context"
	"fmt"
	"time"

	"cordon/sinks"
)

const (
	// pruneStep is how many seqs are looked at in one transaction, between live batches.
	pruneStep  = 2000
	pruneEvery = time.Hour
	// prunePause keeps pruning to a small share of the database's time.
	prunePause = 50 * time.Millisecond
)

// pruning is a walk over a partition's letters that deletes those closed long ago.
type pruning struct {
	// after is the last seq looked at, and nextAt the time for the next step.
	after  int64
	nextAt time.Time
}

func (s *session) nextPruning() time.Time {
	if closed := s.position.Letters - s.position.Pruned - s.position.Open.Letters; closed <= 0 || s.ClosedRetention == 0 {
		return time.Now().Add(pruneEvery)
	}
	return s.pruning.nextAt
}

func (s *session) prune(ctx context.Context) error {
	now := time.Now()
	if now.Before(s.nextPruning()) {
		return nil
	}
	expired, next, err := s.findExpired(ctx, now)
	if err != nil {
		return err
	}
	if len(expired) > 0 {
		p := s.startPlan(nil)
		p.position.Pruned += int64(len(expired))
		p.ledger = []*sinks.Rows{sinks.DeleteLetters(s.id, expired)}
		if err := s.commitPlan(ctx, p); err != nil {
			return err
		}
	}
	s.pruning = next
	return nil
}

// findExpired looks at the walk's next letters. It returns those to delete, and where the walk goes on.
func (s *session) findExpired(ctx context.Context, now time.Time) (expired []int64, next pruning, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	// A letter in the outbox is kept until it has been copied.
	where := s.id.Where(fmt.Sprintf("AND seq > $4 ORDER BY seq LIMIT %d", pruneStep), s.pruning.after, now.Add(-s.ClosedRetention), !s.Outbox)
	query := where.Prepend(`SELECT seq, created_at < $5, closed_at IS NOT NULL AND closed_at < $5 AND ($6 OR NOT EXISTS (SELECT 1 FROM cordon_outbox o
		WHERE o.pipeline = $1 AND o.source_topic = $2 AND o.source_partition = $3 AND o.seq = l.seq)) FROM cordon_letters l `)
	next = pruning{nextAt: now.Add(min(pruneEvery, s.ClosedRetention))}
	seen := 0
	err = s.Sink.Query(ctx, query, func(row sinks.Scanner) error {
		var seq int64
		var old, prunable bool
		err := row.Scan(&seq, &old, &prunable)
		if prunable {
			expired = append(expired, seq)
		}
		seen++
		// Letters are in the order they were made, so past a young one there is nothing to find.
		if seen == pruneStep && old {
			next = pruning{seq, now.Add(prunePause)}
		}
		return err
	})
	return expired, next, err
}
