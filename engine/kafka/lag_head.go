package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"cordon/sinks"
)

// A head is what the producer's batch at an offset tells.
type head struct {
	offset      int64
	at          time.Time
	recordBytes float64
}

// readHeads keeps a partition's last head if the new one cannot be had.
func (m *LagMeter) readHeads(ctx context.Context, topics []string, behind []sinks.Position) {
	var details kadm.TopicDetails
	if slices.ContainsFunc(behind, m.moved) {
		details, _ = kadm.NewClient(m.source.client).ListTopics(ctx, topics...)
	}
	heads := make([]head, len(behind))
	var readers errgroup.Group
	readers.SetLimit(4)
	for i, p := range behind {
		heads[i] = m.heads[p.Partition]
		if topic, known := details[p.Topic]; known && m.moved(p) {
			readers.Go(func() error {
				heads[i] = cmp.Or(m.source.head(ctx, topic, p), heads[i])
				return nil
			})
		}
	}
	_ = readers.Wait() // none fails
	m.heads = map[sinks.Partition]head{}
	for i, p := range behind {
		m.heads[p.Partition] = heads[i]
	}
}

func (m *LagMeter) moved(p sinks.Position) bool {
	h := m.heads[p.Partition]
	return h == head{} || h.offset != p.Next
}

// head asks for one byte, which gets the first batch whole. Only its header is read, so nothing is decompressed.
func (s *Source) head(ctx context.Context, topic kadm.TopicDetail, p sinks.Position) head {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition = p.Number
	partition.FetchOffset = p.Next
	partition.PartitionMaxBytes = 1
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes = 1
	request.Topics = []kmsg.FetchRequestTopic{{Topic: p.Topic, TopicID: topic.ID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, s.client.Broker(int(topic.Partitions[p.Number].Leader)))
	if err != nil || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return head{}
	}
	var batch kmsg.RecordBatch
	if batch.UnsafeReadFrom(response.Topics[0].Partitions[0].RecordBatches) != nil || batch.Magic != 2 {
		return head{}
	}
	h := head{offset: p.Next, recordBytes: float64(batch.Length) / float64(max(1, batch.NumRecords))}
	if batch.MaxTimestamp > 0 {
		h.at = time.UnixMilli(batch.MaxTimestamp)
	}
	return h
}
