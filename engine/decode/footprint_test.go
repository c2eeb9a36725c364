package decode

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"cordon/policy"
	"cordon/sinks"
)

func TestFootprints(t *testing.T) {
	target := tableOf(1, named("id", bigint), named("v", bigint), named("twice", sinks.Column{Kind: sinks.Int, Bits: 64, Generated: true}))
	d := newDecoder(t, target, Options{Tombstones: policy.DeleteRow, MaxRecordBytes: 40})
	// Row IDs are stored, so the bytes behind one are spelt out here.
	row := policy.RowID([]byte{0, 0, 0, 0, 0, 0, 0, 7})
	for _, c := range []struct {
		key, value    string
		row           policy.ID
		columns       []string
		whole, delete bool
	}{
		{key: `k`, value: `{"v":null,"id":7}`, row: row, columns: []string{"id", "v"}, whole: true},
		{key: ``, value: `{"id":"7.0"}`, row: row, columns: []string{"id"}},
		{key: `k`, value: `{"v":"x","new":1,"id":7}`, row: row, columns: []string{"id", "v", "new"}, whole: true},
		{key: `k`, value: `{"id":7,"id":8}`, columns: []string{"id"}},
		{key: `k`, value: `{"id":7,"v":1`},
		{key: ``, value: `?`},
		{key: `{"id":7}`, value: `{"id":8,"v":1`, row: row},
		{key: `{"id":7}`, value: `{"id":8,"v":"longer than the most that is decoded"}`, row: row},
		{key: `{"id":7}`, value: tombstone, row: row, delete: true},
		{key: `k`, value: tombstone},
	} {
		b := decoded(d, record(c.key, c.value))
		want := policy.Write{Footprint: policy.Footprint{Key: c.row, Row: c.row, Columns: c.columns}, Whole: c.whole, Delete: c.delete, Proven: true}
		if c.key != "" {
			want.Key = policy.KeyID([]byte(c.key))
		}
		if diff := cmp.Diff(want, b.Write(0, b.Identify(0))); diff != "" {
			t.Errorf("key %s, value %s:\n%s", c.key, c.value, diff)
		}
	}
}

func TestLooseKeyProvesNoRow(t *testing.T) {
	d := newDecoder(t, tableOf(1, named("id", sinks.Column{Kind: sinks.Text, Loose: true})), Options{})
	b := decoded(d, record("", `{"id":"Ann"}`), record("", `{"id":"ann"}`))
	if w := b.Write(0, b.Identify(0)); w.Proven || w.Row != b.Identify(1).Row {
		t.Errorf("got %+v", w)
	}
}
