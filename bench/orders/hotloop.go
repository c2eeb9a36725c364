package orders

import (
	"runtime"
	"testing"

	"cordon/engine/decode"
	"cordon/policy"
	"cordon/sinks"
)

// Decoding is cordon's default for an upsert.
var Decoding = decode.Options{NewFormat: decode.NewJSON, Tombstones: policy.DeleteRow, UnknownFields: decode.DivertUnknown, MaxRecordBytes: 16 << 20}

// Target is CreateTable as PostgreSQL describes it, for benchmarks that have no database.
func Target() *sinks.Target {
	table := &sinks.Table{Name: "orders", SQLName: "orders", Key: []int{0}, Screenable: true, Columns: []sinks.Column{
		{Name: "id", Kind: sinks.Int, Bits: 64, NotNull: true},
		{Name: "customer_id", Kind: sinks.Int, Bits: 32, NotNull: true},
		{Name: "status", Kind: sinks.Text, Base: "text", NotNull: true},
		{Name: "amount", Kind: sinks.Decimal, Precision: 12, Scale: 2, NotNull: true},
		{Name: "currency", Kind: sinks.Text, Base: "text", NotNull: true},
		{Name: "created_at", Kind: sinks.Timestamp, Zoned: true, Scale: 6, NotNull: true},
		{Name: "note", Kind: sinks.Text, Base: "text"},
	}}
	return &sinks.Target{Table: table, Semantics: policy.Upsert, Adds: make([]bool, len(table.Columns)), State: sinks.NoColumn}
}

// Records returns so many orders as records.
func Records(n int) []sinks.Record {
	records := make([]sinks.Record, n)
	for i := range records {
		order := New(500_000 + int64(i))
		records[i] = sinks.Record{Key: order.Key(), Value: order.JSON(), Offset: int64(i)}
	}
	return records
}

// PerRecord times a function that handles so many records, and reports its cost for one.
func PerRecord(b *testing.B, records int, batch func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		batch()
	}
	runtime.ReadMemStats(&after)
	all := float64(b.N * records)
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/all, "ns/record")
	b.ReportMetric(float64(after.Mallocs-before.Mallocs)/all, "allocs/record")
}
