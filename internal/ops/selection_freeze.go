package ops

import (
	"cmp"
	"context"
	"slices"

	"cordon/sinks"
)

// A span is the lowest and the highest seq of so many letters.
type span struct{ first, last, count int64 }

func (s span) plus(t span) span {
	return span{min(cmp.Or(s.first, t.first), t.first), max(s.last, t.last), s.count + t.count}
}

func (s span) hasGaps() bool { return s.count <= s.last-s.first }

// addSpan adds letters to a partition's part.
func (d *draft) addSpan(topic string, number int32, found span) {
	i := d.part(topic, number)
	if i == len(d.spans) {
		d.spans = append(d.spans, span{})
	}
	d.spans[i] = d.spans[i].plus(found)
	d.parts[i].Expected += found.count
	d.Count += found.count
}

// freeze lists, for each of a draft's parts, the letters that it selects now.
func (s *Service) freeze(ctx context.Context, d *draft) ([][]int64, error) {
	seqs := make([][]int64, len(d.spans))
	if !slices.ContainsFunc(d.spans, span.hasGaps) { // as after a flood, when another pass would be slowest
		for i, span := range d.spans {
			for seq := span.first; seq <= span.last; seq++ {
				seqs[i] = append(seqs[i], seq)
			}
		}
		return seqs, nil
	}
	found, err := sinks.SeqsByPartition(ctx, s.sink(), *d.frozen)
	for i, part := range d.parts {
		seqs[i] = found[sinks.Partition{Topic: part.Topic, Number: part.Number}]
	}
	return seqs, err
}
