package policy

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"
)

var (
	key, row      = KeyID([]byte("abc")), RowID([]byte("abc"))
	upserting     = Rules{Semantics: Upsert, OnDivert: Continue}
	upsertHolding = Rules{Semantics: Upsert, OnDivert: Hold}
	gapsAccepted  = Rules{Semantics: Delta, OnDivert: Continue}
)

func TestIDsAreAStoredFormat(t *testing.T) {
	const tail = "7816bf8f01cfea414140de5dae2223" // of the SHA-256 of abc
	if hex.EncodeToString(key[:]) != "6b"+tail || hex.EncodeToString(row[:]) != "72"+tail || KeyID([]byte{}).Known() {
		t.Errorf("got %x and %x", key, row)
	}
}

func TestDefaults(t *testing.T) {
	for semantics, want := range map[Semantics]string{
		Upsert: "continue delete", Patch: "hold delete", Delta: "hold divert", StateMachine: "hold divert", Append: "hold skip",
	} {
		if got := string(semantics.DefaultOnDivert()) + " " + string(semantics.DefaultTombstones()); got != want {
			t.Errorf("%s: got %s, want %s", semantics, got, want)
		}
	}
}

func TestSlots(t *testing.T) {
	letter := func(key, row ID, status Status) Letter {
		return NewLetter(1, Footprint{Key: key, Row: row}, 0).With(status)
	}
	overtaken := letter(key, row, Diverted)
	overtaken.Overtaken = true
	for _, c := range []struct {
		name   string
		rules  Rules
		letter Letter
		want   string
	}{
		{"a diverted head holds its key", rules, letter(key, row, Diverted), "q:key w:row"},
		{"so does a parked one", rules, letter(key, ID{}, Parked), "q:key"},
		{"a closed letter is nowhere", rules, letter(key, row, Applied), ""},
		{"without key or row it holds nothing", rules, letter(ID{}, ID{}, Retrying), "d:"},
		{"upsert lets later records by", upserting, letter(key, row, Diverted), "w:row c:row"},
		{"but not while it is retrying", upserting, letter(key, row, Retrying), "q:key w:row c:row d:"},
		{"nor past a held letter", upserting, letter(key, row, Held), "q:key w:row c:row"},
		{"an unknown row is watched by its key", upserting, letter(key, ID{}, Diverted), "w:key"},
		{"an overtaken letter can still be superseded", upserting, overtaken, "c:row"},
		{"nothing is superseded under hold", upsertHolding, letter(key, row, Diverted), "q:key w:row"},
		{"with gaps, the key overtakes too", gapsAccepted, letter(key, row, Diverted), "w:row w:key"},
		{"a row that is the key is watched once", gapsAccepted, letter(row, row, Diverted), "w:row"},
	} {
		var got []string
		for _, slot := range c.rules.Slots(nil, c.letter) {
			got = append(got, string(rune(slot.Use))+":"+map[ID]string{key: "key", row: "row"}[slot.ID])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestSlotGroups(t *testing.T) {
	group := func(columns ...string) uint64 {
		return upserting.Slots(nil, Letter{Footprint: Footprint{Key: key, Row: row, Columns: columns}, Status: Diverted, Overtaken: true})[0].Group
	}
	if ab := group("a", "b"); ab != group("a", "b") || ab == group("ab") || ab == group() {
		t.Error("letters are not grouped by their columns")
	}
	if got, want := rules.Slots(nil, Letter{}.Released(start)), []Slot{{Shelf{Use: Due}, uint64(start.UnixMilli())}}; !slices.Equal(got, want) {
		t.Errorf("a released letter is at %v, want %v", got, want)
	}
}

func TestCoversAndMayPass(t *testing.T) {
	abc := Write{Footprint: Footprint{Row: row, Columns: []string{"a", "b", "c"}}, Proven: true}
	whole, unproven := abc, abc
	whole.Whole, unproven.Proven = true, false
	deletion := Write{Footprint: Footprint{Row: row}, Delete: true, Proven: true}
	for _, c := range []struct {
		name    string
		write   Write
		row     ID
		columns []string
		want    bool
	}{
		{"the same columns", abc, row, []string{"a", "b", "c"}, true},
		{"fewer, in another order", abc, row, []string{"c", "a"}, true},
		{"one more", whole, row, []string{"a", "d"}, false},
		{"any columns, by a part", abc, row, nil, false},
		{"any columns, by the whole row", whole, row, nil, true},
		{"anything, by a delete", deletion, row, []string{"d"}, true},
		{"another row", deletion, RowID(nil), nil, false},
		{"two unknown rows", Write{Delete: true, Proven: true}, ID{}, nil, false},
		{"rows that only look equal", unproven, row, []string{"a"}, false},
	} {
		l := Letter{Footprint: Footprint{Key: key, Row: c.row, Columns: c.columns}, Status: Retrying}
		if c.write.Covers(l) != c.want || upserting.MayPass(c.write, l) != c.want {
			t.Errorf("%s: want %v", c.name, c.want)
		}
		if upsertHolding.MayPass(c.write, l) || gapsAccepted.MayPass(c.write, l) || upserting.MayPass(c.write, l.With(Held)) {
			t.Errorf("%s: it passes a queue that must hold", c.name)
		}
	}
}

func TestOnlyOvertakenStateIsStale(t *testing.T) {
	untraceable, traceable := NewLetter(1, Footprint{}, 0), NewLetter(1, Footprint{Key: key}, 0)
	for semantics, want := range map[Semantics]bool{Upsert: true, Patch: true, Delta: false, StateMachine: false, Append: false} {
		if r := (Rules{Semantics: semantics}); r.Stale(untraceable) != want || r.Stale(traceable) {
			t.Errorf("%s: want %v", semantics, want)
		}
	}
}
