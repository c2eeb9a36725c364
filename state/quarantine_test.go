package state

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/policy"
)

// A history drives a quarantine and a model alike. Keys and rows are few, so that shelves are shared.
type history struct {
	files              vfs.FS
	store              *Store
	q                  *Quarantine
	rules              policy.Rules
	committed, pending model
	stamp, lastSeq     int64
}

var (
	someID = rapid.SampledFrom([]policy.ID{{}, keyID(1), keyID(2), policy.RowID([]byte("1")), policy.RowID([]byte("2"))})
	status = rapid.SampledFrom([]policy.Status{policy.Retrying, policy.Held, policy.Diverted, policy.Parked, policy.Applied, policy.Superseded})
	moment = rapid.SampledFrom([]time.Time{{}, time.UnixMilli(1).UTC(), time.UnixMilli(2).UTC(), time.Unix(1_800_000_000, 123).UTC()})
)

func (h *history) change(t *rapid.T, l policy.Letter) {
	l.Status, l.Overtaken = status.Draw(t, "status"), l.Overtaken || rapid.Bool().Draw(t, "overtaken")
	l.Attempts, l.Waited = rapid.IntRange(0, 300).Draw(t, "attempts"), time.Duration(rapid.Int64Min(0).Draw(t, "waited"))
	l.FirstFailure, l.LastFailure, l.RetryAt = moment.Draw(t, "first"), moment.Draw(t, "last"), moment.Draw(t, "retry")
	h.pending.replace(h.q, l)
}

func (h *history) add(t *rapid.T) {
	h.lastSeq++
	columns := rapid.SampledFrom([][]string{nil, {}, {""}, {"id"}, {"id", "größe"}}).Draw(t, "columns")
	h.change(t, policy.NewLetter(h.lastSeq, policy.Footprint{Key: someID.Draw(t, "key"), Row: someID.Draw(t, "row"), Columns: columns}, h.lastSeq*1000))
}

func (h *history) replace(t *rapid.T) {
	if len(h.pending) == 0 {
		h.add(t)
		return
	}
	h.change(t, h.pending[rapid.SampledFrom(slices.Sorted(maps.Keys(h.pending))).Draw(t, "seq")])
}

// seek reads every shelf, so that fronts are kept which later steps must keep right.
func (h *history) seek(t *rapid.T) {
	shelves := h.pending.shelves(h.rules)
	for shelf, places := range h.committed.shelves(h.rules) {
		shelves[shelf] = append(shelves[shelf], places[:0]...)
	}
	seq, nth := rapid.Int64Range(0, h.lastSeq+1).Draw(t, "seq"), rapid.IntRange(0, 9).Draw(t, "nth")
	for shelf, places := range shelves {
		starts := []Place{{Seq: seq}, {}}
		if len(places) > 0 {
			at := places[nth%len(places)]
			starts = append(starts, at.NextGroup(), at, at.Next())
		}
		for _, from := range starts {
			i := slices.IndexFunc(places, func(p Place) bool { return p.Group > from.Group || p.Group == from.Group && p.Seq >= from.Seq })
			if got, ok := h.q.Seek(shelf, from); ok != (i >= 0) || ok && got != places[i] {
				t.Fatalf("from %v on %v, Seek found %v, %v", from, places, got, ok)
			}
		}
	}
	h.pending.verifyLetter(t, h.q, seq)
}

func (h *history) commit(t *rapid.T) {
	h.stamp++
	check(t, h.q.Commit(h.stamp))
	h.committed = maps.Clone(h.pending)
}

func (h *history) discard(*rapid.T) {
	h.q.Discard()
	h.pending = maps.Clone(h.committed)
}

func (h *history) load(t *rapid.T, wantRebuilt bool) {
	if rebuilt := h.committed.load(t, h.q, h.stamp); rebuilt != wantRebuilt {
		t.Fatalf("rebuilt: %v, want %v", rebuilt, wantRebuilt)
	}
	h.pending = maps.Clone(h.committed)
	h.committed.verify(t, h.q)
}

func (h *history) reopen(t *rapid.T) {
	h.q.Discard()
	check(t, h.store.Close())
	h.store = mustOpen(t, h.files)
	h.q = h.store.Quarantine("p", h.rules)
	h.load(t, false)
}

func TestQuarantineAgreesWithAModel(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		h := &history{files: vfs.NewMem(), committed: model{}, stamp: 1,
			rules: rapid.SampledFrom([]policy.Rules{holding, continuing, {Semantics: policy.Patch, OnDivert: policy.Continue}}).Draw(t, "rules")}
		h.store = mustOpen(t, h.files)
		defer func() {
			h.q.Discard()
			check(t, h.store.Close())
		}()
		neighbour, others := h.store.Quarantine("neighbour", h.rules), divertedRange(1, 3)
		others.load(t, neighbour, 1)
		h.q = h.store.Quarantine("p", h.rules)
		h.load(t, true)
		t.Repeat(map[string]func(*rapid.T){
			"add": h.add, "replace": h.replace, "seek": h.seek, "commit": h.commit, "discard": h.discard, "reopen": h.reopen,
			"busy": func(t *rapid.T) {
				for range 4 {
					h.add(t)
					h.seek(t)
					h.replace(t)
					h.seek(t)
				}
			},
			"load": func(t *rapid.T) { h.load(t, false) },
			"sweep": func(t *rapid.T) {
				h.discard(t)
				check(t, h.q.sweep())
				h.load(t, false)
			},
			"rebuild": func(t *rapid.T) { h.stamp++; h.load(t, true) },
			"":        func(t *rapid.T) { check(t, h.q.Err()) },
		})
		h.commit(t)
		h.committed.verify(t, h.q)
		neighbour = h.store.Quarantine("neighbour", h.rules)
		if others.load(t, neighbour, 1) {
			t.Fatalf("another partition's state was lost")
		}
		others.verify(t, neighbour)
	})
}

func TestFilterGrowsAndFrontsAreBounded(t *testing.T) {
	const letters = 3 * maxFrontPlaces / frontOverhead
	q, m := openForTest(t, vfs.NewMem()).Quarantine("p", holding), model{}
	m.load(t, q, 1)
	for seq := int64(1); seq <= letters; seq++ {
		if m.replace(q, diverted(seq)); seq%512 == 0 {
			check(t, q.Commit(seq))
		}
	}
	m.verify(t, q)
	if len(q.fronts) > maxFrontPlaces/frontOverhead+1 {
		t.Errorf("%d fronts are kept", len(q.fronts))
	}
	falseHits := 0
	for key := range int64(letters) {
		if q.filter.mayHave(queueOf(-key)) {
			falseHits++
		}
	}
	if falseHits > letters/100 {
		t.Errorf("%d of %d clean keys would be looked up in Pebble", falseHits, letters)
	}
}

func TestFilterForgetsClosedLetters(t *testing.T) {
	q, m := openForTest(t, vfs.NewMem()).Quarantine("p", holding), model{}
	m.load(t, q, 1)
	for seq := int64(1); seq <= 5000; seq++ {
		m.replace(q, diverted(seq))
		m.replace(q, diverted(seq).With(policy.Applied))
		check(t, q.Commit(seq))
	}
	if len(q.filter.buckets) != minBuckets || q.filter.crowded() {
		t.Errorf("with no letter open, the filter has %d shelves in %d buckets", q.filter.added, len(q.filter.buckets))
	}
	if m.verify(t, q); q.closed.count >= minSweep {
		t.Errorf("%d closed letters have not been swept", q.closed.count)
	}
	if huge := newFilter(1 << 40); len(huge.buckets) != maxBuckets {
		t.Errorf("a filter has %d buckets", len(huge.buckets))
	}
}

func TestCleanKeyAllocatesNothing(t *testing.T) {
	q, clean := openForTest(t, vfs.NewMem()).Quarantine("p", holding), queueOf(-1)
	divertedRange(1, 10).load(t, q, 1)
	if n := testing.AllocsPerRun(10, func() { q.First(clean); q.Discard() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
