package policy

import (
	"slices"
	"testing"
)

// A partition is what the ledger keeps from one owner to the next.
type partition struct {
	marker    CrashMarker
	next      int64
	convicted []int64
}

const logEnd, batchSize = 60, 10

// own runs one owner, as the partition loop would, and reports whether it reached the end.
// It dies where decoding or writing the offsets first to last is fatal.
func (p *partition) own(decoding, writing func(first, last int64) bool) bool {
	p.marker = p.marker.Claimed()
	var carefulUntil int64
	if p.marker.Careful(p.next) {
		carefulUntil = max(p.next+2*batchSize, p.marker.SuspectEnd, p.marker.Suspect+1)
	}
	for p.next < logEnd {
		first, last, careful := p.next, min(p.next+batchSize, logEnd)-1, p.next < carefulUntil
		if careful && p.marker.Alone(first) {
			last = first
		}
		_, convicted := rules.Convicted(p.marker, first)
		if !convicted {
			if careful {
				p.marker = p.marker.Marked(first, last)
			}
			if decoding(first, last) {
				return false
			}
			p.marker = p.marker.Survived()
		}
		if writing(first, last) {
			return false
		}
		if convicted {
			p.convicted = append(p.convicted, first)
		}
		p.next = last + 1
		p.marker = p.marker.Progressed(p.next, p.next < carefulUntil)
	}
	return true
}

func never(_, _ int64) bool { return false }

func at(offsets ...int64) func(first, last int64) bool {
	return func(first, last int64) bool {
		return slices.ContainsFunc(offsets, func(offset int64) bool { return first <= offset && offset <= last })
	}
}

func TestFatalRecordsAreConvicted(t *testing.T) {
	for _, c := range []struct {
		fatal  []int64
		deaths int
	}{
		// Two owners vanish, one dies on the marked batch, and three on the record alone.
		{[]int64{0}, 6},
		// The first owner made progress, so it does not count.
		{[]int64{17}, 7},
		{[]int64{3, 4}, 9},
		{[]int64{9, 10}, 10},
	} {
		p, deaths := new(partition), 0
		for deaths < 100 && !p.own(at(c.fatal...), never) {
			deaths++
		}
		if !slices.Equal(p.convicted, c.fatal) || deaths != c.deaths || p.marker != (CrashMarker{}) {
			t.Errorf("%v: %d deaths convict %v, and leave %+v", c.fatal, deaths, p.convicted, p.marker)
		}
	}
}

func TestInnocentKillsConvictNothing(t *testing.T) {
	for name, kill := range map[string]func(p *partition, n int){
		"always while writing": func(p *partition, _ int) { p.own(never, at(5)) },
		"while decoding one record, which survives in between": func(p *partition, n int) {
			if n%rules.MaxAttempts == 0 {
				p.own(never, at(5))
			} else {
				p.own(at(5), never)
			}
		},
		"while decoding, a record further each time": func(p *partition, n int) { p.own(at(int64(n)), never) },
	} {
		p := new(partition)
		for n := range 40 {
			kill(p, n)
		}
		if !p.own(never, never) || p.convicted != nil || p.marker.Deaths != 0 {
			t.Errorf("%s: convicted %v, with %+v", name, p.convicted, p.marker)
		}
	}
}

func TestConvictionOutlivesAKill(t *testing.T) {
	p := new(partition)
	for range 20 {
		p.own(at(0), at(0))
	}
	f, convicted := rules.Convicted(p.marker.Claimed(), 0)
	if !convicted || f.Class != Crash || f.Kind != Permanent || p.marker.Deaths != rules.MaxAttempts {
		t.Errorf("got %+v with %+v", f, p.marker)
	}
}
