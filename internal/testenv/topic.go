package testenv

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// CreateTopic makes a topic with one replica, and returns when every partition
// has a leader that answers.
func CreateTopic(ctx context.Context, addr, topic string, partitions int32, configs map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client, err := probeClient(addr)
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)

	values := make(map[string]*string, len(configs))
	for name, value := range configs {
		values[name] = &value
	}
	if _, err := admin.CreateTopic(ctx, partitions, 1, values, topic); err != nil {
		return fmt.Errorf("create topic %s: %w", topic, err)
	}
	// Metadata names a leader before that broker has opened the log, so ask the leader itself.
	err = poll(ctx, func(ctx context.Context) error {
		ends, err := admin.ListEndOffsets(ctx, topic)
		if err != nil {
			return err
		}
		if n := len(ends[topic]); n < int(partitions) {
			return fmt.Errorf("only %d of %d partitions answer", n, partitions)
		}
		return ends.Error()
	})
	if err != nil {
		return fmt.Errorf("wait for the leaders of topic %s: %w", topic, err)
	}
	return nil
}

// Produce writes records in order and returns when all are acknowledged, or at
// the first failure. The client owns each record, and its bytes, from the moment
// it is yielded until Produce returns, and fills in its partition and offset.
// A record's own Partition counts only with kgo.ManualPartitioner.
func Produce(ctx context.Context, addr string, records iter.Seq[*kgo.Record], opts ...kgo.Opt) error {
	defaults := []kgo.Opt{kgo.SeedBrokers(addr), kgo.MetadataMinAge(100 * time.Millisecond)}
	client, err := kgo.NewClient(append(defaults, opts...)...)
	if err != nil {
		return err
	}
	defer client.Close()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	acknowledged := func(r *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("produce to %s: %w", r.Topic, err))
		}
	}
	for r := range records {
		if ctx.Err() != nil {
			break
		}
		client.Produce(ctx, r, acknowledged)
	}
	_ = client.Flush(ctx) // Fails only when ctx ends, and the cause says more.
	return context.Cause(ctx)
}

// probeClient retries quickly and caches next to nothing, so that it sees a
// change in the broker as soon as it happens.
func probeClient(addr string) (*kgo.Client, error) {
	return kgo.NewClient(
		kgo.SeedBrokers(addr),
		kgo.MetadataMinAge(10*time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 25 * time.Millisecond }),
	)
}
