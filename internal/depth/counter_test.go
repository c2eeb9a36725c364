package depth

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"cordon/internal/depth/depthtest"
	"cordon/internal/property"
	"cordon/policy"
	"cordon/sinks"
)

func init() { property.Cases(40) }

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func letter(seq int64, key int, status policy.Status) sinks.Letter {
	l := sinks.Letter{Letter: policy.Letter{Seq: seq, Status: status}, CreatedAt: time.Unix(1e9+seq, 0).UTC()}
	if key > 0 {
		l.Key = policy.KeyID(fmt.Append(nil, key))
	}
	if status != policy.Held {
		l.Failure = policy.Failure{Class: policy.Schema, Code: "wrong_type", Subject: fmt.Sprint("column", seq%2)}
	}
	return l
}

func depthOf(open []sinks.Letter) Depth {
	d := Depth{}
	keys := map[policy.ID]bool{}
	for _, l := range open {
		d.Add(Depth{Letters: map[Group]int64{{l.Status, l.Failure.Class, Cause(l.Failure)}: 1}, Oldest: l.CreatedAt, OldestCause: Cause(l.Failure)})
		if l.Key.Known() {
			keys[l.Key] = true
		}
	}
	d.Keys = int64(len(keys))
	return d
}

// A fuse fails every query after so many.
type fuse struct {
	sinks.Querier
	left int
}

func (f *fuse) Query(ctx context.Context, query sinks.Query, each func(sinks.Scanner) error) error {
	if f.left--; f.left < 0 {
		return errors.New("blown")
	}
	return f.Querier.Query(ctx, query, each)
}

func TestCountsAreRightWhateverIsObserved(t *testing.T) {
	ledger, runs := depthtest.New(t), 0
	property.Check(t, func(t *rapid.T) {
		runs++
		p := sinks.Position{Partition: sinks.Partition{Pipeline: fmt.Sprint(runs), Topic: "t"}}
		sink := &fuse{Querier: ledger}
		c := NewCounter(sink)
		var open []sinks.Letter
		write := func(t *rapid.T, made, changed []sinks.Letter) {
			commit, err := ledger.Write(&p, made, changed)
			must(t, err)
			if rapid.IntRange(0, 3).Draw(t, "unobserved") > 0 {
				c.Observe(commit)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"make": func(t *rapid.T) {
				gap := rapid.SampledFrom([]int64{1, 1, ChunkSize - p.Letters%ChunkSize, ChunkSize}).Draw(t, "gap")
				status := rapid.SampledFrom([]policy.Status{policy.Diverted, policy.Held, policy.Retrying}).Draw(t, "status")
				open = append(open, letter(p.Letters+gap, rapid.IntRange(0, 4).Draw(t, "key"), status))
				write(t, open[len(open)-1:], nil)
			},
			"change": func(t *rapid.T) {
				if len(open) == 0 {
					return
				}
				i := rapid.IntRange(0, len(open)-1).Draw(t, "letter")
				open[i].Status = rapid.SampledFrom([]policy.Status{policy.Applied, policy.Parked}).Draw(t, "status")
				write(t, nil, open[i:i+1])
				open = slices.DeleteFunc(open, func(l sinks.Letter) bool { return !l.Status.Open() })
			},
			"count for a while": func(t *rapid.T) {
				sink.left = rapid.IntRange(0, 5).Draw(t, "queries")
				_ = c.Count(t.Context(), []sinks.Position{p})
			},
			"count": func(t *rapid.T) {
				if sink.left = 1e6; c.unfinished {
					must(t, c.Count(t.Context(), []sinks.Position{p}))
				}
				must(t, c.Count(t.Context(), []sinks.Position{p}))
				if diff := cmp.Diff(depthOf(open), c.Depths()[p.Partition]); diff != "" {
					t.Fatal(diff)
				}
			},
		})
	})
}

func TestOnlyWhatHasChangedIsRead(t *testing.T) {
	const perChunk = 3
	ledger := depthtest.New(t)
	p := sinks.Position{Partition: sinks.Partition{Pipeline: "p", Topic: "t"}}
	var letters []sinks.Letter
	for i := range 10 {
		letters = append(letters, letter(int64(i+1)*ChunkSize, i+1, policy.Diverted))
	}
	_, err := ledger.Write(&p, letters, nil)
	must(t, err)
	c := NewCounter(ledger)
	closeLetter := func(i int) {
		letters[i].Status = policy.Applied
		commit, err := ledger.Write(&p, nil, letters[i:i+1])
		must(t, err)
		commit.Changed, commit.Closed = nil, []sinks.Closure{{Seq: letters[i].Seq}}
		c.Observe(commit)
	}
	expect := func(what string, queries, keys int64) {
		t.Helper()
		ledger.Queries.Store(0)
		must(t, c.Count(t.Context(), []sinks.Position{p}))
		if got, d := ledger.Queries.Load(), c.Depths()[p.Partition]; got != queries || d.Keys != keys {
			t.Errorf("%s: %d queries found %d keys, want %d and %d", what, got, d.Keys, queries, keys)
		}
	}
	closeLetter(0)
	expect("at the start, down to the oldest open letter", 9*perChunk, 9)
	expect("idle", 0, 9)
	closeLetter(5)
	expect("after one has closed", 1, 8)

	must(t, sinks.Exec(t.Context(), ledger, sinks.Query{SQL: "UPDATE cordon_letters SET status = 'diverted', closed_at = NULL"}))
	p.Stamp, p.Open.Letters = 1, 10
	expect("after a restore", 8*perChunk, 8)
	expect("once that does not add up", 10*perChunk, 10)

	must(t, c.Count(t.Context(), nil))
	if len(c.Depths()) > 0 {
		t.Error("a partition that has left is still counted")
	}
}

func TestManyKeys(t *testing.T) {
	for _, c := range []struct{ letters, keys, slack int64 }{{5000, 4000, 0}, {100_000, 100_000, 0}, {300_000, 100_000, 5000}} {
		var sample []uint64
		for i := range c.letters {
			id := policy.KeyID(fmt.Append(nil, i%c.keys))
			sample = append(sample, binary.BigEndian.Uint64(id[1:]))
		}
		if got := distinct(c.letters, sample); got < c.keys-c.slack || got > c.keys+c.slack {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestCauseLeavesOutAnOddSubject(t *testing.T) {
	for subject, want := range map[string]string{"größe <b>": "/größe <b>", "a\nb": "", "a\u202eb": "", strings.Repeat("x", 129): ""} {
		if got := Cause(policy.Failure{Class: policy.UnknownField, Code: "no_column", Subject: subject}); got != "unknown_field/no_column"+want {
			t.Errorf("%q gives %q", subject, got)
		}
	}
}
