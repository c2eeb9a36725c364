package decode

import (
	"strings"
	"testing"

	"cordon/policy"
	"cordon/sinks"
)

// wantKeyed takes a key, a value and their outcome.
func wantKeyed(t *testing.T, target *sinks.Target, options Options, cases [][3]string) {
	t.Helper()
	d := newDecoder(t, target, options)
	for _, c := range cases {
		wantOutcome(t, decoded(d, record(c[0], c[1])), c[2])
	}
}

func TestObjectKeys(t *testing.T) {
	target := tableOf(2, named("shop_id", bigint), named("sku", anyText), named("v", bigint))
	wantKeyed(t, target, Options{Tombstones: policy.DeleteRow}, [][3]string{
		{`{"shopId":1,"sku":"a\tb"}`, `{"v":3}`, "1 a\tb 3"},
		{` {"sku":"a","shop_id":"1"}`, `{"shop_id":1}`, "1 a _"},
		{`{"shop_id":1,"sku":"a"}`, tombstone, "delete 1 a _"},
		{`anything`, `{"shop_id":1,"sku":"a"}`, "1 a _"},
		// Half from each would be a row that neither names.
		{`{"shop_id":1,"sku":"a"}`, `{"shop_id":2}`, "!key_mismatch"},
		{`{"shop_id":"x","sku":"a"}`, tombstone, "!wrong_type"},
		{`{"shop_id":null,"sku":"a"}`, tombstone, "!tombstone_key"},
		{`{"shop_id":1}`, tombstone, "!tombstone_key --key-column"},
		{`{"shop_id":1,"shopId":2}`, tombstone, "!tombstone_key"},
		{`{"shop_id":1,"v":2}`, tombstone, "!tombstone_key"},
		{`{"shop_id":1,"sku":"a","other":2}`, tombstone, "!tombstone_key"},
		{`{"shop_id":1,"sku":"a"} [1,`, tombstone, "!tombstone_key"},
		{``, tombstone, "!tombstone_key"},
		{`1`, `{"sku":"a"}`, `!no_primary_key "shop_id"`},
	})
}

func TestKeyColumn(t *testing.T) {
	options := Options{KeyColumn: "ID", Tombstones: policy.DeleteRow}
	keyedBy := func(c sinks.Column) *sinks.Target { return tableOf(1, named("id", c)) }
	wantKeyed(t, keyedBy(bigint), options, [][3]string{
		{`7`, `{}`, "7"}, {`"7"`, `{}`, "7"}, {`{"id":7}`, `{}`, "7"}, {`07`, `{"id":7.0}`, "7"}, {``, `{"id":7}`, "7"}, {`7`, tombstone, "delete 7"},
		{`8`, `{"id":7}`, "!key_mismatch"}, {`x`, `{"id":7}`, "!key_mismatch"}, {`{"id":null}`, `{"id":7}`, "!key_mismatch"},
		{"\x00\x00\x00\x07", `{}`, "!wrong_type"}, {"\x00\x00\x00\xff", tombstone, "!wrong_type not text"}, {``, `{}`, "!no_primary_key"},
	})
	wantKeyed(t, keyedBy(anyText), options, [][3]string{
		{`a b`, `{}`, "a b"}, {`"a\"b"`, `{}`, `a"b`}, {`"a`, `{}`, `"a`}, {`"a" [1,`, `{}`, `"a" [1,`}, {`{"x":1}`, `{}`, `{"x":1}`},
		{`A`, `{"id":"a"}`, "!key_mismatch"}, {"a\x00", `{}`, "!nul_character"},
	})
	wantKeyed(t, keyedBy(sinks.Column{Kind: sinks.Bytes}), options, [][3]string{{"\xfb\xff", `{"id":"+/8="}`, "fbff"}})
	// The value's spelling is the one stored.
	wantKeyed(t, keyedBy(numeric), options, [][3]string{{`1.5`, `{"id":1.50}`, "1.50"}})
	wantKeyed(t, keyedBy(sinks.Column{Kind: sinks.Text, Loose: true}), options, [][3]string{{`ann`, `{"id":"Ann"}`, "Ann"}})
	// A key that is a part of the primary key proves no row.
	wantKeyed(t, tableOf(2, named("id", bigint), named("line", bigint)), options, [][3]string{
		{`7`, `{"line":1}`, "7 1"}, {`{"id":7}`, `{"line":1}`, "7 1"}, {`7`, tombstone, "!tombstone_key"},
	})
}

func TestKeyNeverWritesAGeneratedColumn(t *testing.T) {
	target := tableOf(1, named("id", sinks.Column{Kind: sinks.Int, Bits: 64, Generated: true}), named("v", bigint))
	target.Semantics = policy.Append
	wantKeyed(t, target, Options{}, [][3]string{{`{"id":7}`, `{"v":1}`, "_ 1"}})
}

func TestTombstoneTreatments(t *testing.T) {
	target := tableOf(1, named("id", bigint))
	wantKeyed(t, target, Options{KeyColumn: "id", Tombstones: policy.SkipTombstone}, [][3]string{{`x`, tombstone, "skip"}, {`7`, ``, "!not_json"}})
	wantKeyed(t, target, Options{KeyColumn: "id", Tombstones: policy.DivertTombstone}, [][3]string{{`7`, tombstone, "!tombstone --tombstones"}, {`x`, tombstone, "!tombstone"}})
}

func TestMistakenOptions(t *testing.T) {
	for flag, options := range map[string]Options{"--key-column": {KeyColumn: "other"}, "--tombstones": {Tombstones: policy.DeleteRow}} {
		options.NewFormat = NewJSON
		if _, err := New(tableOf(0, named("v", bigint)), options); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}
