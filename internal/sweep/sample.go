package sweep

import (
	"context"
	"maps"
	"slices"

	"cordon/engine/decode"
	"cordon/internal/capacity"
	"cordon/internal/depth"
	"cordon/policy"
	"cordon/sinks"
)

// A sample is decoded records, and the rows that they go to.
type sample struct {
	decode.Batch
	// rank numbers each record's row, by first appearance. A record that is skipped has noRank.
	rank []int32
	// first has, for each rank, the first record of that row.
	first []int32
	// writes are the records that write a row.
	writes []int32
}

const noRank = -1

// interleave deals the partitions' records out in turn, as they arrived.
func interleave(partitions [][]sinks.Record) (all []sinks.Record) {
	for i, more := 0, true; more; i++ {
		more = false
		for _, records := range partitions {
			if i < len(records) {
				all, more = append(all, records[i]), true
			}
		}
	}
	return all
}

func decodeSample(ctx context.Context, decoder *decode.Decoder, records []sinks.Record) (*sample, error) {
	if err := decoder.Fetch(ctx, records); err != nil {
		return nil, err
	}
	s := &sample{Batch: decode.Batch{Records: records}, rank: make([]int32, len(records))}
	decoder.Decode(&s.Batch)
	ranks := map[policy.ID]int32{}
	for i := range int32(len(records)) {
		s.rank[i] = noRank
		if s.Rows.Ops[i] == sinks.Nothing {
			continue
		}
		if s.Rows.Ops[i] == sinks.Write {
			s.writes = append(s.writes, i)
		}
		row := s.Identify(i).Row
		rank, known := ranks[row]
		if !known || !row.Known() || s.Rows.Target.Semantics == policy.Append {
			rank = int32(len(s.first))
			s.first = append(s.first, i)
		}
		s.rank[i], ranks[row] = rank, rank
	}
	return s, nil
}

// without returns the records but for those that have failed.
func (s *sample) without(failures map[int32]policy.Failure) (kept []sinks.Record) {
	for i, record := range s.Records {
		if _, failed := failures[int32(i)]; !failed {
			kept = append(kept, record)
		}
	}
	return kept
}

func (s *sample) faults() map[int32]policy.Failure {
	failures := map[int32]policy.Failure{}
	for i, fault := range s.Faults {
		if fault != nil {
			failures[int32(i)] = fault.Failure
		}
	}
	return failures
}

// describe leaves out the largest batch, which the engine decides.
func (s *sample) describe() capacity.Records {
	r := capacity.Records{Sampled: len(s.Records)}
	var rows []int32
	var keys []policy.ID
	counts := map[policy.ID]int{}
	for i, rank := range s.rank {
		r.Bytes += float64(s.Records[i].Size()) / float64(r.Sampled)
		if rank == noRank {
			continue
		}
		rows = append(rows, rank)
		if key := s.Identify(int32(i)).Key; key.Known() {
			r.Followers += float64(counts[key]) / float64(r.Sampled)
			keys, counts[key] = append(keys, key), counts[key]+1
		}
	}
	r.Repeats = 1 - float64(len(s.first))/float64(len(rows))
	r.Rows = population(rows)
	r.Keys = population(keys)
	if hottest := slices.Max(append(slices.Collect(maps.Values(counts)), 0)); hottest >= telling {
		r.HottestKey = float64(hottest) / float64(r.Sampled)
	}
	return r
}

// telling is the least count that is more than chance.
const telling = 10

// population estimates how many values a series keeps coming back to, from those
// that its first third and its last have in common. It is 0 if new ones keep coming.
func population[T comparable](series []T) int64 {
	third := len(series) / 3
	early := setOf(series[:third])
	late := setOf(series[len(series)-third:])
	all := setOf(series)
	both := 0
	for value := range late {
		if early[value] {
			both++
		}
	}
	if third < telling || both < min(telling, len(late)) || both*50 < len(late) {
		return 0
	}
	return int64(max(len(all), len(early)*len(late)/both))
}

func setOf[T comparable](values []T) map[T]bool {
	set := map[T]bool{}
	for _, value := range values {
		set[value] = true
	}
	return set
}

// commonest returns the cause that most failures have.
func commonest(failures []policy.Failure) string {
	counts := map[string]int64{}
	for _, f := range failures {
		counts[f.Cause()]++
	}
	return depth.Commonest(counts)
}
