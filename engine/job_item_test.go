package engine_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/sinks"
)

func TestFrozenLettersComeBackInOrder(t *testing.T) {
	for _, dialect := range dialects {
		d, ctx := openDatabase(t, dialect), t.Context()
		must(t, d.sink.Prepare(ctx))
		var jobs int64
		property.Check(t, func(t *rapid.T) {
			want, gap := make([]int64, rapid.SampledFrom([]int{0, 1, 4096, 4097, 9000}).Draw(t, "letters")), rapid.Int64Range(1, 1<<40).Draw(t, "gap")
			for i := range want {
				want[i] = 1 + int64(i) + int64(i/7)*gap
			}
			jobs++
			part := sinks.Part{JobID: jobs, Topic: topic}
			must(t, d.sink.Transact(ctx, func(tx sinks.Querier) error { return sinks.InsertSeqs(ctx, tx, part, slices.Clone(want)) }))
			backward, most := rapid.Bool().Draw(t, "backward"), rapid.IntRange(2000, 6000).Draw(t, "most")
			if backward {
				slices.Reverse(want)
			}
			for done := false; !done; {
				got, err := part.NextSeqs(ctx, d.sink, most, backward)
				if must(t, err); len(got) > len(want) || !slices.Equal(got, want[:len(got)]) || len(got) == 0 && len(want) > 0 {
					t.Fatalf("after seq %d come %d seqs, which are not the next of %d", part.LastSeq, len(got), len(want))
				}
				if want, done = want[len(got):], len(got) == 0; !done {
					part.LastSeq = got[len(got)-1]
				}
			}
		})
	}
}
