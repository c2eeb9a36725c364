package decode

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/policy"
	"cordon/sinks"
)

func TestFieldsFindTheirColumns(t *testing.T) {
	target := tableOf(1, named("id", bigint), named("user_id", bigint), named("ab", bigint), named("A_B", bigint),
		named("twice", sinks.Column{Kind: sinks.Int, Bits: 64, Generated: true}))
	d := newDecoder(t, target, Options{IgnoreFields: []string{"trace"}})
	for _, c := range [][2]string{
		{`{"id":1,"user_id":2}`, "1 2 _ _ _"},
		{`{"userId":2,"ID":1}`, "1 2 _ _ _"},
		{`{"id":1,"A_B":4,"ab":3}`, "1 _ 3 4 _"},
		{`{"id":1,"twice":"x","trace":{},"trace":2}`, "1 _ _ _ _"},
		{`{"id":1,"AB":3}`, `!no_column "AB"`},
		{`{"id":1,"Trace":3}`, `!no_column --ignore-fields`},
		{`{"id":1,"":null}`, `!no_column`},
		{`{"id":1,"ab":1,"ab":1}`, `!duplicate_field "ab"`},
		{`{"id":1,"user_id":null,"UserID":2}`, `!duplicate_field "user_id"`},
		{`{"id":1,"ab":"x","other":1}`, `!wrong_type`},
	} {
		wantOutcome(t, decoded(d, record("", c[0])), c[1])
	}
}

func TestUnknownFieldTreatments(t *testing.T) {
	decode := func(treatment UnknownFields, value string) *Batch {
		return decoded(newDecoder(t, tableOf(1, named("id", bigint)), Options{UnknownFields: treatment}), record("", value))
	}
	wantOutcome(t, decode(IgnoreUnknown, `{"new":1,"id":1}`), "1")
	for _, c := range []struct {
		treatment   UnknownFields
		value, code string
		kind        policy.Kind
	}{
		{DivertUnknown, `{"new":1,"id":1}`, "no_column", policy.Permanent},
		{WaitForColumn, `{"new":1,"id":1}`, "no_column", policy.Transient},
		// A new column would not cure these, so nothing waits for one.
		{WaitForColumn, `{"new":1,"id":"x"}`, "wrong_type", policy.Permanent},
		{WaitForColumn, `{"new":1}`, "no_primary_key", policy.Permanent},
		{WaitForColumn, `{"new":1,"id":1`, "not_json", policy.Permanent},
	} {
		if fault := decode(c.treatment, c.value).Faults[0]; fault == nil || fault.Code != c.code || fault.Kind != c.kind {
			t.Errorf("%s, %s: got %+v", c.treatment, c.value, fault)
		}
	}
}

func TestFieldIndexAgreesWithTheTable(t *testing.T) {
	name := rapid.StringMatching(`[aAéÉİ_]{0,3}`)
	property.Check(t, func(t *rapid.T) {
		table := new(sinks.Table)
		for _, name := range rapid.SliceOfNDistinct(name, 1, 6, rapid.ID).Draw(t, "columns") {
			table.Columns = append(table.Columns, named(name, bigint))
		}
		index := newFieldIndex(table, Options{})
		for _, fields := range rapid.SliceOfN(rapid.SliceOfN(name, 0, 4), 1, 4).Draw(t, "records") {
			for n, field := range fields {
				if want, _ := table.Find(field); index.find(n, []byte(field)) != want {
					t.Errorf("field %q is not column %d", field, want)
				}
			}
		}
	})
}

// If a field cost a pass over the table, this would take minutes and allocate for each.
func TestManyUnknownFieldsInAWideTable(t *testing.T) {
	columns := make([]sinks.Column, 1600)
	for i := range columns {
		columns[i] = named(fmt.Sprint("Column_", i), bigint)
	}
	var value strings.Builder
	value.WriteString(`{"x` + strings.Repeat("é", 1000) + `":1`)
	for i := range 200_000 {
		fmt.Fprintf(&value, `,"Field_%d":1`, i)
	}
	value.WriteString("}")
	d := newDecoder(t, tableOf(1, columns...), Options{})
	b := &Batch{Records: []sinks.Record{record(value.String(), value.String())}}
	if n := testing.AllocsPerRun(1, func() { d.Decode(b) }); n > 2*maxExtra {
		t.Errorf("%v allocations", n)
	}
	extra := b.Faults[0].Extra
	if len(extra) != maxExtra+1 || len(extra[0]) > maxFieldBytes || !utf8.ValidString(extra[0]) || !slices.Contains(extra, "") {
		t.Errorf("the fault lists %d fields, first %q", len(extra), extra[0])
	}
	if remembered := len(d.plan.fields.last); remembered > maxFields {
		t.Errorf("%d fields are remembered", remembered)
	}
}
