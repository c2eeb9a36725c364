package sweep

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"cordon/engine"
	"cordon/sinks"
)

// A shadow fetches from the real topic as many records as the engine gets from
// memory, and throws them away. So a run pays in CPU and memory for fetching,
// but never waits for it. It joins no group. A nil shadow does nothing.
type shadow struct {
	kafka engine.Source
	tails []*tail

	owed, fetched atomic.Int64
}

// A tail is the end of a partition, which is read again and again.
type tail struct {
	from      sinks.Position
	next, end int64
	reader    engine.Reader
}

const (
	// Reading fewer records again and again would cost more than a backlog does.
	shortestTail = 20_000
	// Older records would have to come from the brokers' disks.
	longestTail = 500_000
	mostTails   = 16
)

// newShadow returns nil if the topic is too short.
func newShadow(ctx context.Context, kafka engine.Source, topic string, partitions int32) (*shadow, error) {
	s := &shadow{kafka: kafka}
	for number := range min(partitions, mostTails) {
		id := sinks.Partition{Topic: topic, Number: number}
		log, err := kafka.Log(ctx, id)
		if err != nil {
			return nil, err
		}
		if start := max(log.Start, log.Stable-longestTail); log.Stable-start >= shortestTail {
			s.tails = append(s.tails, &tail{from: sinks.Position{Partition: id, TopicID: log.TopicID, Next: start, LeaderEpoch: -1}, end: log.Stable})
		}
	}
	if len(s.tails) == 0 {
		return nil, nil
	}
	return s, nil
}

func (s *shadow) owe(records int) {
	if s != nil {
		s.owed.Add(int64(records))
	}
}

// keptUp reports whether it has fetched most of what it owed.
func (s *shadow) keptUp() bool { return s != nil && s.fetched.Load()*4 >= s.owed.Load()*3 }

func (s *shadow) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if s != nil {
		running.Go(func() { s.follow(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// follow ends at any error, which keptUp then shows.
func (s *shadow) follow(ctx context.Context) {
	const atOnce, maxBytes = 5000, 1 << 20
	for _, t := range s.tails {
		t.reader, t.next = s.kafka.Read(t.from), t.from.Next
		defer func() { t.reader.Close() }()
	}
	var records []sinks.Record
	for turn := 0; ctx.Err() == nil; {
		if s.fetched.Load() >= s.owed.Load() {
			time.Sleep(5 * time.Millisecond)
			continue
		}
		t := s.tails[turn%len(s.tails)]
		var err error
		if records, err = t.reader.Next(ctx, records[:0], atOnce, maxBytes); err != nil {
			return
		}
		turn++
		t.next = records[len(records)-1].Offset + 1
		s.fetched.Add(int64(len(records)))
		t.reader.Done(records)
		if t.next >= t.end {
			t.reader.Close()
			t.reader, t.next = s.kafka.Read(t.from), t.from.Next
		}
	}
}
