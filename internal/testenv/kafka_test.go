package testenv

import (
	"context"
	"errors"
	"iter"
	"net"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func numbered(topic string, n int) iter.Seq[*kgo.Record] {
	return func(yield func(*kgo.Record) bool) {
		for i := range n {
			if !yield(&kgo.Record{Topic: topic, Key: []byte(strconv.Itoa(i))}) {
				return
			}
		}
	}
}

func newClient(t *testing.T, addr string, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(addr))...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func assertOffsets(t *testing.T, addr, topic string, want int64) {
	t.Helper()
	ends, err := kadm.NewClient(newClient(t, addr)).ListEndOffsets(t.Context(), topic)
	check(t, err)
	check(t, ends.Error())
	var got int64
	ends.Each(func(o kadm.ListedOffset) { got += o.Offset })
	if got != want {
		t.Errorf("the end offsets of %s add up to %d, want %d", topic, got, want)
	}
}

func TestKafkaRestarts(t *testing.T) {
	ctx := t.Context()
	k, err := startProxiedKafka(1)
	check(t, err)
	t.Cleanup(k.Close)
	check(t, CreateTopic(ctx, k.Addr(), "orders", 3, map[string]string{"cleanup.policy": "compact"}))
	check(t, Produce(ctx, k.Addr(), numbered("orders", 1000)))

	check(t, k.Stop())
	if k.Pid() != 0 {
		t.Errorf("a stopped broker has pid %d", k.Pid())
	}
	check(t, k.Start())
	assertOffsets(t, k.Addr(), "orders", 1000)

	producer := newClient(t, k.Addr(), kgo.TransactionalID("test"))
	check(t, producer.BeginTransaction())
	check(t, producer.ProduceSync(ctx, &kgo.Record{Topic: "orders", Key: []byte("in a transaction")}).FirstErr())
	check(t, producer.EndTransaction(ctx, kgo.TryCommit))

	proxy := k.Proxies[0]
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		if addr != proxy.Addr() {
			t.Errorf("the proxy's client was sent to %s", addr)
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	}
	consumer := newClient(t, proxy.Addr(), kgo.Dialer(dial), kgo.ConsumerGroup("test"), kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	for seen := 0; seen < 1001; {
		fetches := consumer.PollFetches(ctx)
		check(t, fetches.Err())
		seen += fetches.NumRecords()
	}
}

func TestTopicHelpersOnFakeBroker(t *testing.T) {
	ctx := t.Context()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	check(t, err)
	t.Cleanup(cluster.Close)
	addr := cluster.ListenAddrs()[0]

	check(t, CreateTopic(ctx, addr, "orders", 3, nil))
	check(t, Produce(ctx, addr, numbered("orders", 1000)))
	assertOffsets(t, addr, "orders", 1000)

	if err := CreateTopic(ctx, addr, "orders", 3, nil); !errors.Is(err, kerr.TopicAlreadyExists) {
		t.Errorf("creating a topic twice: got %v", err)
	}
	if err := Produce(ctx, addr, numbered("missing", 1)); !errors.Is(err, kerr.UnknownTopicOrPartition) {
		t.Errorf("producing to a missing topic: got %v", err)
	}
}
