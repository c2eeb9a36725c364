package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/internal/testenv"
)

// A stream is records in topics. Workloads that have the same one share its topics.
type stream struct {
	name   string
	shape  *shape
	record recordFunc
	// scale multiplies --records, topics each have a table of their own, and partitions overrides --partitions. Each may be left out.
	scale      float64
	topics     int
	partitions int32
}

func (s *stream) size(records int) int { return max(1, int(float64(records)*cmp.Or(s.scale, 1))) }

func (s *stream) tables() (names []string) {
	if s.topics == 0 {
		return []string{"orders"}
	}
	for i := range s.topics {
		names = append(names, fmt.Sprint("orders_", i))
	}
	return names
}

func (s *stream) topic(table string) string { return s.name + "." + table }

// route returns the flags that lead the topics to their tables.
func (s *stream) route() []string {
	if s.topics == 0 {
		return []string{"--topic", s.topic("orders"), "--table=orders"}
	}
	return []string{"--topic-regex", s.name + `\.(.*)`, "--table=$1"}
}

func (l *lab) partitions(s *stream) int32 { return cmp.Or(s.partitions, l.Partitions) }

// createTopics leaves a stream that has them as it is.
func (l *lab) createTopics(ctx context.Context, s *stream) error {
	if _, exist := l.filled[s]; exist {
		return nil
	}
	l.filled[s] = outcome{}
	for _, table := range s.tables() {
		if err := testenv.CreateTopic(ctx, l.Kafka.Addr(), s.topic(table), l.partitions(s), nil); err != nil {
			return err
		}
	}
	return nil
}

// fill adds records to a stream's topics, in turn. The letters of earlier records are still expected, but not their rows.
func (l *lab) fill(ctx context.Context, s *stream, record recordFunc) error {
	if err := l.createTopics(ctx, s); err != nil {
		return err
	}
	want := outcome{letters: l.filled[s].letters}
	var topics []string
	for _, table := range s.tables() {
		topics = append(topics, s.topic(table))
	}
	err := testenv.Produce(ctx, l.Kafka.Addr(), func(yield func(*kgo.Record) bool) {
		for n := 1; n <= s.size(l.Records); n++ {
			key, value := record(int64(n), &want)
			if !yield(&kgo.Record{Topic: topics[n%len(topics)], Key: key, Value: value}) {
				return
			}
		}
	})
	l.filled[s] = want
	return err
}
