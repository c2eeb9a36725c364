package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"cordon/engine"
	"cordon/sinks"
)

// A Lag is how far a position is behind its log.
type Lag struct {
	Records int64
	// Age is that of the next record, by its own timestamp, or 0 if that is not known.
	Age time.Duration
	// Retention is the share of the topic's retention that the lag has used. From 1 on, Kafka may delete unread records.
	Retention float64
}

// Lags are what the brokers have told.
type Lags struct {
	Of map[sinks.Partition]Lag
	// Gone has the topics that do not exist.
	Gone map[string]bool
	// Removed has the partitions that their topic lacks, since it was made again with fewer.
	Removed map[sinks.Partition]bool
}

// A LagMeter measures lags. It is for one goroutine.
type LagMeter struct {
	source *Source
	// heads spare a partition that stands still from being fetched again.
	heads        map[sinks.Partition]head
	retentions   map[string]retention
	retentionsAt time.Time
	// removed stands while no broker answers.
	removed map[sinks.Partition]bool
}

// LagMeter returns a new meter.
func (s *Source) LagMeter() *LagMeter { return &LagMeter{source: s} }

// Measure returns the lags of some of the routes' positions. It fails only if no broker answers.
func (m *LagMeter) Measure(ctx context.Context, routes []*engine.Route, positions []sinks.Position) (Lags, error) {
	lags := Lags{Of: map[sinks.Partition]Lag{}, Gone: map[string]bool{}, Removed: m.removed}
	var topics []string
	for _, route := range routes {
		topics = append(topics, route.Topic)
	}
	if len(topics) == 0 {
		return lags, nil // the client would take that for every topic
	}
	ends, err := kadm.NewClient(m.source.client).ListCommittedOffsets(ctx, topics...)
	if err != nil && len(ends) == 0 {
		return lags, err
	}
	topics = slices.DeleteFunc(topics, func(topic string) bool {
		// The error of a whole topic is that of partition -1.
		lags.Gone[topic] = errors.Is(ends[topic][-1].Err, kerr.UnknownTopicOrPartition)
		return lags.Gone[topic]
	})
	var behind, unanswered []sinks.Position
	for _, p := range positions {
		if end, ok := ends.Lookup(p.Topic, p.Number); ok && end.Err == nil {
			lags.Of[p.Partition] = Lag{Records: max(0, end.Offset-p.Next)}
			if end.Offset > p.Next {
				behind = append(behind, p)
			}
		} else if slices.Contains(topics, p.Topic) {
			unanswered = append(unanswered, p)
		}
	}
	m.findRemoved(ctx, topics, unanswered)
	lags.Removed = m.removed
	if len(behind) > 0 {
		m.readRetentions(ctx, topics)
		m.readHeads(ctx, topics, behind)
	}
	for _, p := range behind {
		lags.Of[p.Partition] = m.lagOf(p.Partition, lags.Of[p.Partition].Records)
	}
	return lags, nil
}

// lagOf weighs the records that a partition is behind by its head and its topic's retention.
func (m *LagMeter) lagOf(p sinks.Partition, records int64) Lag {
	lag, h, r := Lag{Records: records}, m.heads[p], m.retentions[p.Topic]
	if !h.at.IsZero() {
		lag.Age = max(0, time.Since(h.at))
	}
	if r.millis > 0 {
		lag.Retention = float64(lag.Age.Milliseconds()) / r.millis
	}
	if r.bytes > 0 {
		lag.Retention = max(lag.Retention, h.recordBytes*float64(records)/r.bytes)
	}
	return lag
}

// findRemoved goes by the metadata, since a partition whose leader is down has no end either.
func (m *LagMeter) findRemoved(ctx context.Context, topics []string, unanswered []sinks.Position) {
	var details kadm.TopicDetails
	if len(unanswered) > 0 {
		details, _ = kadm.NewClient(m.source.client).ListTopics(ctx, topics...) // without them, the last finding stands
	}
	removed := map[sinks.Partition]bool{}
	for _, p := range unanswered {
		removed[p.Partition] = m.removed[p.Partition]
		if topic := details[p.Topic]; topic.Err == nil && len(topic.Partitions) > 0 {
			removed[p.Partition] = int(p.Number) >= len(topic.Partitions)
		}
	}
	m.removed = removed
}
