package checker

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Key 1 has poison in its middle, and key 2 at its end.
var log = []Record{
	{row(1, 1, 10, 1), false},
	{row(2, 2, 200, 1), false},
	{row(1, 3, 3000, 1), true},
	{row(1, 4, 40000, 1), false},
	{row(2, 5, 500000, 1), true},
}

func row(key, serial, amount, times int64) Row {
	return Row{Key: key, Serial: serial, Amount: amount, Times: times}
}

func expect(t *testing.T, name string, got, want Verdict) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Verdict{}, "Examples")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
	if wrong := want.Lost + want.Doubled + want.Reordered + want.Corrupt + want.Diverted; got.Holds() != (wrong == 0) {
		t.Errorf("%s: Holds is %t", name, got.Holds())
	}
}

func TestHistories(t *testing.T) {
	for _, c := range []struct {
		name      string
		serials   []int64
		semantics Semantics
		want      Verdict
	}{
		{"whole", []int64{1, 2, 3, 4, 5}, Append, Verdict{}},
		{"keys pass each other", []int64{2, 5, 1, 3, 4}, Append, Verdict{}},
		{"lost", []int64{2, 3, 4, 5}, Append, Verdict{Lost: 1}},
		{"poison lost", []int64{1, 2, 4, 5}, Append, Verdict{Lost: 1}},
		{"doubled", []int64{1, 2, 3, 4, 4, 5}, Append, Verdict{Doubled: 1}},
		{"one lost and one doubled", []int64{1, 1, 2, 3, 5}, Append, Verdict{Lost: 1, Doubled: 1}},
		{"a letter overtaken", []int64{1, 2, 4, 3, 5}, Append, Verdict{Reordered: 1}},
		{"poison superseded", []int64{1, 2, 4, 5}, Upsert, Verdict{}},
		{"a key's last poison lost", []int64{1, 2, 3, 4}, Upsert, Verdict{Lost: 1}},
		{"a good upsert lost", []int64{2, 3, 4, 5}, Upsert, Verdict{Lost: 1}},
		{"a replay over newer state", []int64{1, 2, 4, 5, 3}, Upsert, Verdict{Reordered: 1}},
	} {
		var history []Row
		for _, serial := range c.serials {
			history = append(history, log[serial-1].Row)
		}
		var v Verdict
		v.judgeHistory(log, history, c.semantics)
		expect(t, c.name, v, c.want)
	}

	var v Verdict
	v.judgeHistory(log[:1], []Row{row(1, 1, 11, 1), row(1, 9, 10, 1)}, Append)
	expect(t, "wrong values", v, Verdict{Corrupt: 2, Lost: 1})
}

func TestRows(t *testing.T) {
	sum, last := row(2, 5, 500200, 2), row(2, 5, 500000, 1)
	for _, c := range []struct {
		name      string
		rows      []Row
		semantics Semantics
		want      Verdict
	}{
		{"sums", []Row{row(1, 4, 43010, 3), sum}, Delta, Verdict{}},
		{"a delta lost", []Row{row(1, 4, 43000, 2), sum}, Delta, Verdict{Lost: 1}},
		{"two deltas doubled", []Row{row(1, 4, 86010, 5), sum}, Delta, Verdict{Doubled: 2}},
		{"one lost and one doubled", []Row{row(1, 4, 40020, 3), sum}, Delta, Verdict{Corrupt: 1}},
		{"deltas reordered", []Row{row(1, 3, 43010, 3), sum}, Delta, Verdict{Reordered: 1}},
		{"a row lost", []Row{sum}, Delta, Verdict{Lost: 3}},
		{"upserts", []Row{row(1, 4, 40000, 1), last}, Upsert, Verdict{}},
		{"a replay over newer state", []Row{row(1, 3, 3000, 1), last}, Upsert, Verdict{Reordered: 1}},
		{"a row from nowhere", []Row{row(1, 4, 40000, 1), last, row(3, 6, 1, 1)}, Upsert, Verdict{Corrupt: 1}},
	} {
		var v Verdict
		v.judgeRows(log, c.rows, c.semantics)
		expect(t, c.name, v, c.want)
	}
}

func TestPatches(t *testing.T) {
	patches := []Record{
		{Row: Row{Serial: 1, Times: 1, Mark0: 1}},
		{Row: Row{Serial: 2, Times: 1, Mark0: 2}},
		{Row: Row{Serial: 3, Times: 1, Mark3: 3}},
	}
	for _, c := range []struct {
		name string
		row  Row
		want Verdict
	}{
		{"in order", Row{Serial: 3, Times: 1, Mark0: 2, Mark3: 3}, Verdict{}},
		{"an earlier one lost or late", Row{Serial: 3, Times: 1, Mark0: 1, Mark3: 3}, Verdict{Corrupt: 1}},
		{"an absent field cleared", Row{Serial: 3, Times: 1, Mark3: 3}, Verdict{Corrupt: 1}},
		{"the last one overtaken", Row{Serial: 2, Times: 1, Mark0: 2, Mark3: 3}, Verdict{Reordered: 1}},
	} {
		var v Verdict
		v.judgeRows(patches, []Row{c.row}, Patch)
		expect(t, c.name, v, c.want)
	}
}

func TestMoves(t *testing.T) {
	opened, paid := Row{Serial: 1, Times: 1, State: "new"}, Row{Serial: 2, Times: 1, State: "paid"}
	illegal := Row{Serial: 2, Times: 1, State: "unpaid"}
	moves := []Record{{opened, true}, {paid, true}}
	for _, c := range []struct {
		name    string
		history []Row
		want    Verdict
	}{
		{"in order", []Row{opened, paid}, Verdict{}},
		{"a state skipped", []Row{paid}, Verdict{Lost: 1}},
		{"a move repeated, which is legal", []Row{opened, paid, paid}, Verdict{Doubled: 1}},
		{"an illegal move let in", []Row{opened, illegal}, Verdict{Corrupt: 2, Lost: 1}},
	} {
		var v Verdict
		v.judgeHistory(moves, c.history, StateMachine)
		v.judgeRows(moves, c.history[len(c.history)-1:], StateMachine)
		expect(t, c.name, v, c.want)
	}
}

func TestOnlyPoisonIsDiverted(t *testing.T) {
	var v Verdict
	v.judgeDiverted(log, map[int64]bool{3: true, 4: true, 5: true})
	expect(t, "one good record", v, Verdict{Records: 5, Poisoned: 2, Diverted: 1})
}

func TestParse(t *testing.T) {
	const fields = `{"id":1,"serial":2,"amount":3,"times":1,"mark_2":2,`
	meant := Row{Key: 1, Serial: 2, Amount: 3, Times: 1, State: "paid", Mark2: 2}
	for value, poisoned := range map[string]bool{
		fields + `"sound":1,"state":"paid"}`:       false,
		fields + `"sound":0,"state":"paid"}`:       true,
		fields + `"sound":1,"state":"unpaid"}`:     true,
		"!" + fields + `"sound":1,"state":"paid"}`: true,
	} {
		if got, err := parse([]byte(value)); err != nil || got != (Record{meant, poisoned}) {
			t.Errorf("%s is %+v, %v", value, got, err)
		}
	}
}
