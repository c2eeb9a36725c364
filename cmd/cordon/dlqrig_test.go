package main

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/internal/deadletter"
	"cordon/internal/testenv"
	"cordon/sinks"
)

// deadLetterTopic makes a topic that is named after the rig's, with as many partitions.
func (r *rig) deadLetterTopic(suffix string, configs map[string]string) string {
	r.t.Helper()
	must(r.t, testenv.CreateTopic(r.t.Context(), r.kafka.Addr(), r.name+suffix, r.partitions, configs))
	return r.name + suffix
}

func (r *rig) deleteDeadLetterTopic(topic string) {
	r.t.Helper()
	_, err := r.admin.DeleteTopic(r.t.Context(), topic)
	must(r.t, err)
	r.until("the topic to be gone", func() bool {
		topics, err := r.admin.ListTopics(r.t.Context())
		return err == nil && !topics.Has(topic)
	})
}

// deadLetters waits until a topic has so many records, and returns all that it has, by partition and offset.
func (r *rig) deadLetters(topic string, atLeast int) (records []*kgo.Record) {
	r.t.Helper()
	var count int
	r.until("records in "+topic, func() bool {
		ends, err := r.admin.ListEndOffsets(r.t.Context(), topic)
		count = 0
		for _, end := range ends[topic] {
			count += int(end.Offset)
		}
		return err == nil && ends.Error() == nil && count >= atLeast
	})
	client, err := kgo.NewClient(kgo.SeedBrokers(r.kafka.Addr()), kgo.ConsumeTopics(topic))
	must(r.t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	for len(records) < count {
		fetches := client.PollFetches(ctx)
		must(r.t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

// lastHeader returns the value of the last header of a name.
func lastHeader(record *kgo.Record, name string) (value string) {
	for _, h := range record.Headers {
		if h.Key == name {
			value = string(h.Value)
		}
	}
	return value
}

// givenUp returns what another tool would write to a dead-letter topic for a record that has been produced.
func givenUp(style deadletter.Style, topic string, original *kgo.Record) *kgo.Record {
	l := sinks.Letter{Partition: sinks.Partition{Pipeline: "former", Topic: original.Topic, Number: original.Partition},
		Record: sinks.Record{Offset: original.Offset, Timestamp: original.Timestamp}}
	record := &kgo.Record{Topic: topic, Partition: original.Partition, Key: bytes.Clone(original.Key), Value: bytes.Clone(original.Value),
		Headers: slices.Clone(original.Headers)}
	for _, h := range style.Record(&l).Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader(h))
	}
	return record
}

// serveClaimed is serve, but also waits until every partition has a position, which an import needs.
func (r *rig) serveClaimed(overrides ...string) *desk {
	r.t.Helper()
	d := r.serve(overrides...)
	r.until("every partition to be claimed", func() bool {
		return strings.Count(d.try("cordon verify --json").stdout, `"partition"`) == int(r.partitions)
	})
	return d
}

// importing is the command line that imports a topic.
const importing = "cordon letters import --yes --from %s"
