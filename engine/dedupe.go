package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"cordon/sinks"
)

// A novelty is what --dedupe-by makes of a record. An event is remembered when
// it is first read, even if it becomes a letter, or its replay would count it twice.
type novelty uint8

const (
	noEvent novelty = iota
	newEvent
	// reusedEvent is remembered, but from further back than the window.
	reusedEvent
	resend
)

func (n novelty) remembered() bool { return n == newEvent || n == reusedEvent }

// findResends judges a live batch by the ledger, and by the records before each.
func (s *session) findResends(ctx context.Context, b *batch) error {
	b.novelties = b.novelties[:0]
	if s.route.Decoding.DedupeBy == "" {
		return nil
	}
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	events := s.events(b)
	sent, err := sinks.SentTimes(ctx, s.Sink, events)
	if err == nil {
		s.judgeResends(b, events, sent)
	}
	return err
}

func (s *session) events(b *batch) []sinks.Event {
	stream := sinks.StreamOf(s.id)
	events := make([]sinks.Event, len(b.Records))
	for i := range int32(len(events)) {
		events[i] = stream.Event(b.Event(i))
	}
	return events
}

func (s *session) judgeResends(b *batch, events []sinks.Event, sent map[sinks.Event]time.Time) {
	b.lastSent = map[int32]time.Time{}
	for i, event := range events {
		n := newEvent
		at := b.sentAt(int32(i))
		switch last, known := sent[event]; {
		case !b.Event(int32(i)).Known() || b.Faults[i] == nil && b.Rows.Ops[i] == sinks.Nothing:
			n = noEvent
		case known && at.Sub(last).Abs() <= s.route.DedupeWindow:
			n = resend
		case known:
			n = reusedEvent
			b.lastSent[int32(i)] = last
		}
		b.novelties = append(b.novelties, n)
		if n.remembered() {
			sent[event] = at
		}
	}
}

// sentAt is a record's timestamp or, if that cannot be true, when it was read.
func (b *batch) sentAt(i int32) time.Time {
	if at := b.Records[i].Timestamp; at.UnixMilli() > 0 && at.Year() < 9000 {
		return at
	}
	return b.decodedAt
}

func (b *batch) novelty(i int32) novelty {
	if len(b.novelties) == 0 {
		return noEvent
	}
	return b.novelties[i]
}

// remember writes down the events of the records that a plan has passed.
func (p *plan) remember(b *batch, start, end int32) {
	stream := sinks.StreamOf(p.session.id)
	latest, stale := map[sinks.Event]sinks.Sighting{}, []sinks.Sighting{}
	for i := start; i < end; i++ {
		if n := b.novelty(i); n.remembered() {
			seen := sinks.Sighting{Event: stream.Event(b.Event(i)), Stream: stream, SentAt: b.sentAt(i), SeenAt: p.now}
			if _, again := latest[seen.Event]; n == reusedEvent && !again {
				stale = append(stale, sinks.Sighting{Event: seen.Event, SentAt: b.lastSent[i]})
			}
			latest[seen.Event] = seen
		}
	}
	p.ledger = append(p.ledger, sinks.SeenRows(sinks.Delete, stale), sinks.SeenRows(sinks.Write, slices.Collect(maps.Values(latest))))
}

const (
	forgetStep  = 10_000
	forgetEvery = time.Minute
)

// nextForgetting is when the topic's old events are next deleted, which is its first partition's task.
func (s *session) nextForgetting() time.Time {
	if s.route.Decoding.DedupeBy == "" || s.id.Number != 0 {
		return time.Now().Add(pruneEvery)
	}
	return s.forgetAt
}

// forget goes by how far the topic has been read, and not by the clock, since a resend may wait in a halted partition.
func (s *session) forget(ctx context.Context) error {
	if time.Now().Before(s.nextForgetting()) {
		return nil
	}
	at, err := s.standingOf(ctx, s.route)
	more := false
	if err == nil && !at.readUpTo.IsZero() {
		ctx, cancel := s.bounded(ctx)
		defer cancel()
		more, err = sinks.StreamOf(s.id).Forget(ctx, s.Sink, at.readUpTo.Add(-s.route.DedupeWindow), forgetStep)
	}
	pause := max(time.Second, min(forgetEvery, s.route.DedupeWindow))
	if more {
		pause = prunePause
	}
	s.forgetAt = time.Now().Add(pause)
	return err
}
