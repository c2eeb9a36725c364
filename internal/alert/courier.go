package alert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"cordon/policy"
)

const (
	longestBackoff = 30 * time.Second
	// refusedWait is for a message that was refused outright, since someone may mend the receiver or its secret's file.
	// It also bounds a Retry-After.
	refusedWait = 15 * time.Minute
	// remindEvery is the pace at which a failing receiver is logged.
	remindEvery = 5 * time.Minute
)

// A courier keeps one receiver up with the board.
type courier struct {
	*Watcher
	receiver Receiver
	// retryAt has the entries whose delivery has failed.
	retryAt  map[*entry]retry
	failures int
	loggedAt time.Time
}

type retry struct {
	at      time.Time
	refused bool
}

// run returns when ctx ends or, once last is closed, when nothing is left that could be delivered.
func (c *courier) run(ctx context.Context, last <-chan struct{}) {
	for ending := false; ctx.Err() == nil; {
		owed, changed := c.board.owed(c.receiver.Name)
		maps.DeleteFunc(c.retryAt, func(e *entry, _ retry) bool { return !slices.Contains(owed, e) })
		if ending && !slices.ContainsFunc(owed, func(e *entry) bool { return !c.retryAt[e].refused }) {
			return
		}
		var due <-chan time.Time
		if len(owed) > 0 {
			// The one that was tried longest ago, so that none can block the rest.
			next := slices.MinFunc(owed, func(a, b *entry) int { return c.retryAt[a].at.Compare(c.retryAt[b].at) })
			wait := time.Until(c.retryAt[next].at)
			if wait <= 0 {
				sleep(ctx, c.deliver(ctx, next))
				continue
			}
			due = time.After(wait)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-due:
		case <-last:
			ending, last = true, nil
		}
	}
}

// deliver returns how long the receiver must be left alone.
func (c *courier) deliver(ctx context.Context, e *entry) time.Duration {
	m := c.From.message(e)
	err := c.receiver.send(ctx, m)
	c.Delivered(c.receiver.Name, err == nil)
	if err == nil {
		c.board.told(e, c.receiver.Name)
		select {
		case c.told <- struct{}{}:
		default:
		}
		c.failures, c.loggedAt = 0, time.Time{}
		c.Log.Info("sent an alert", "receiver", c.receiver.Name, "id", m.ID, "status", m.Status)
		return c.receiver.gap
	}
	// From about a second on.
	wait := policy.Rules{MaxBackoff: longestBackoff}.Backoff(c.failures+4, rand.Float64())
	c.failures++
	again := retry{at: time.Now()}
	if rejected, ok := errors.AsType[*rejection](err); ok && rejected.final() {
		again = retry{time.Now().Add(refusedWait), true}
		wait = 0
	} else if ok {
		wait = max(wait, min(rejected.retryAfter, refusedWait))
	}
	c.retryAt[e] = again
	if ctx.Err() == nil && time.Since(c.loggedAt) > remindEvery {
		c.loggedAt = time.Now()
		c.Log.Error(fmt.Sprintf("cannot send an alert to %s: %v. It is kept, and will be tried again; see the --alert- flags.", c.receiver.Name, err), "id", m.ID)
	}
	return max(wait, c.receiver.gap)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
