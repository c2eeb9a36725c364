// Package checker judges a fault run by its topics and its tables alone. It shares no code with cordon.
package checker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

// MarkCount is how many marks a Row has.
const MarkCount = 4

// A Row is what a table has of a key, or a history of one write. What no record has set is zero.
type Row struct {
	Key int64 `json:"id"`
	// Serial is unique among all records.
	Serial int64 `json:"serial"`
	Amount int64 `json:"amount"`
	// Times is 1 in every record, so deltas count themselves.
	Times int64  `json:"times"`
	State string `json:"state"`
	// A patch sets one of the marks, and must leave the others alone.
	Mark0 int64 `json:"mark_0"`
	Mark1 int64 `json:"mark_1"`
	Mark2 int64 `json:"mark_2"`
	Mark3 int64 `json:"mark_3"`
}

// A Record is what a producer meant, which for a poisoned one is what it says once it is repaired.
type Record struct {
	Row
	Poisoned bool
}

// parse sees through each kind of poison: bytes before the JSON, a field that fails a CHECK, and a state that no move leads to.
func parse(value []byte) (Record, error) {
	var fields struct {
		Row
		Sound int `json:"sound"`
	}
	start := max(0, bytes.IndexByte(value, '{'))
	err := json.Unmarshal(value[start:], &fields)
	var illegal bool
	fields.State, illegal = strings.CutPrefix(fields.State, "un")
	return Record{Row: fields.Row, Poisoned: start > 0 || fields.Sound != 1 || illegal}, err
}

// Semantics is what a record means to its row.
type Semantics string

// They are spelled as --semantics takes them.
const (
	Append       Semantics = "append"
	Upsert       Semantics = "upsert"
	Patch        Semantics = "patch"
	Delta        Semantics = "delta"
	StateMachine Semantics = "state-machine"
)

// apply returns what a record makes of a stored row. Every move that a producer means is legal.
func (s Semantics) apply(stored, record Row) Row {
	row := record
	switch s {
	case Delta:
		row.Amount += stored.Amount
		row.Times += stored.Times
	case Patch:
		row.Mark0 = cmp.Or(record.Mark0, stored.Mark0)
		row.Mark1 = cmp.Or(record.Mark1, stored.Mark1)
		row.Mark2 = cmp.Or(record.Mark2, stored.Mark2)
		row.Mark3 = cmp.Or(record.Mark3, stored.Mark3)
	}
	return row
}
