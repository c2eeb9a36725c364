package decode

import (
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"cordon/internal/property"
	"cordon/policy"
	"cordon/sinks"
)

func init() { property.Cases(2000) }

// failer is what testing.TB and rapid.T share.
type failer interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

var (
	bigint    = sinks.Column{Kind: sinks.Int, Bits: 64}
	double    = sinks.Column{Kind: sinks.Float, Bits: 64}
	numeric   = sinks.Column{Kind: sinks.Decimal}
	anyText   = sinks.Column{Kind: sinks.Text}
	document  = sinks.Column{Kind: sinks.JSON}
	date      = sinks.Column{Kind: sinks.Date}
	timeOfDay = sinks.Column{Kind: sinks.Time, Scale: 6}
	timestamp = sinks.Column{Kind: sinks.Timestamp, Scale: 6}
)

func decimalOf(precision, scale int) sinks.Column {
	return sinks.Column{Kind: sinks.Decimal, Precision: precision, Scale: scale}
}

func named(name string, c sinks.Column) sinks.Column {
	c.Name = name
	return c
}

// tableOf returns a target whose primary key is its first so many columns. Without one it is a history.
func tableOf(keys int, columns ...sinks.Column) *sinks.Target {
	target := &sinks.Target{Table: &sinks.Table{Name: "t", Columns: columns}, Semantics: policy.Append,
		Adds: make([]bool, len(columns)), State: sinks.NoColumn, Version: sinks.NoColumn}
	for i := range keys {
		target.Key, target.Semantics = append(target.Key, i), policy.Upsert
	}
	return target
}

// everyKind has a column of each kind, named by its first letters.
func everyKind() *sinks.Target {
	return tableOf(1, named("id", bigint), named("fl", double), named("bo", sinks.Column{Kind: sinks.Bool}), named("da", date),
		named("ti", timeOfDay), named("ts", timestamp), named("de", decimalOf(10, 2)), named("te", sinks.Column{Kind: sinks.Text, Length: 40}),
		named("uu", sinks.Column{Kind: sinks.UUID}), named("js", document), named("by", sinks.Column{Kind: sinks.Bytes}),
		named("größe", sinks.Column{Kind: sinks.Other}))
}

func newDecoder(t failer, target *sinks.Target, options Options) *Decoder {
	t.Helper()
	if options.NewFormat == nil {
		options.NewFormat = NewJSON
	}
	if options.MaxRecordBytes == 0 {
		options.MaxRecordBytes = 16 << 20
	}
	d, err := New(target, options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return d
}

// tombstone is the value that record makes nil.
const tombstone = "(tombstone)"

func record(key, value string) sinks.Record {
	if value == tombstone {
		return sinks.Record{Key: []byte(key)}
	}
	return sinks.Record{Key: []byte(key), Value: []byte(value)}
}

func decoded(d *Decoder, records ...sinks.Record) *Batch {
	b := &Batch{Records: records}
	d.Decode(b)
	return b
}

// cell spells a cell the way a person would read it.
func cell(b *Batch, row int32, column int) string {
	switch b.Rows.Presence(row, column) {
	case sinks.Absent:
		return "_"
	case sinks.Null:
		return "NULL"
	}
	switch n := b.Rows.Number(row, column); b.Rows.Target.Columns[column].Kind {
	case sinks.Int, sinks.Bool:
		return strconv.FormatInt(n, 10)
	case sinks.Float:
		return strconv.FormatFloat(math.Float64frombits(uint64(n)), 'g', -1, 64)
	case sinks.Date:
		return time.Unix(n*86400, 0).UTC().Format(time.DateOnly)
	case sinks.Time:
		return (time.Duration(n) * time.Microsecond).String()
	case sinks.Timestamp:
		return time.UnixMicro(n).UTC().Format("2006-01-02 15:04:05.999999")
	case sinks.UUID, sinks.Bytes:
		return hex.EncodeToString(b.Rows.Bytes(row, column))
	}
	return string(b.Rows.Bytes(row, column))
}

// outcome is a record's cells, or ! and its fault's code.
func outcome(b *Batch, row int32) string {
	var parts []string
	switch {
	case b.Faults[row] != nil:
		return "!" + b.Faults[row].Code
	case b.Rows.Ops[row] == sinks.Nothing:
		return "skip"
	case b.Rows.Ops[row] == sinks.Delete:
		parts = append(parts, "delete")
	}
	for column := range b.Rows.Target.Columns {
		parts = append(parts, cell(b, row, column))
	}
	return strings.Join(parts, " ")
}

// fitted decodes one JSON value into a column.
func fitted(t failer, c sinks.Column, value string) *Batch {
	t.Helper()
	return decoded(newDecoder(t, tableOf(0, named("v", c)), Options{}), record("", `{"v":`+value+`}`))
}

// wantOutcome compares the first record's outcome. After a fault's code, want may have a space and a part of its message.
func wantOutcome(t failer, b *Batch, want string) {
	t.Helper()
	got, message, part := outcome(b, 0), "", ""
	if b.Faults[0] != nil {
		message = b.Faults[0].Message
	}
	if strings.HasPrefix(want, "!") {
		want, part, _ = strings.Cut(want, " ")
	}
	if r := b.Records[0]; got != want || !strings.Contains(message, part) {
		t.Errorf("key %q and value %.200q give %.200s %s; want %.200s %s", r.Key, r.Value, got, message, want, part)
	}
}

// wantValues takes JSON values and their outcomes.
func wantValues(t *testing.T, c sinks.Column, cases map[string]string) {
	t.Helper()
	for value, want := range cases {
		wantOutcome(t, fitted(t, c, value), want)
	}
}

// wantTexts takes outcomes, each with the strings that give it.
func wantTexts(t *testing.T, c sinks.Column, cases map[string][]string) {
	t.Helper()
	for want, texts := range cases {
		for _, text := range texts {
			wantOutcome(t, fitted(t, c, `"`+text+`"`), want)
		}
	}
}
