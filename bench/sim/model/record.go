package model

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Fields are a record's, or a row's, by column. The table is
//
//	id PRIMARY KEY, n, v NOT NULL CHECK (v >= 0), u [UNIQUE], s [, x]
//
// where n is unique to a record, and s is a state that goes round 1, 2, 3. Under append there is no primary key.
type Fields [6]int64

// The columns.
const (
	ID = iota
	N
	V
	U
	S
	X
)

// Columns has their names.
var Columns = [len(Fields{})]string{"id", "n", "v", "u", "s", "x"}

// What a field can be besides a number.
const (
	Absent = math.MinInt64 + iota
	Null
	// Word is of the wrong type.
	Word
)

// Cap is the most that v may be while the table is Capped.
const Cap = 50

// A Kind is what a record's value is.
type Kind uint8

// The kinds.
const (
	Object Kind = iota
	Tombstone
	Garbage
	// Lethal kills the process that decodes it.
	Lethal
	// Marker ends a producer's transaction.
	Marker
)

// A Record has ID and N whatever its kind, though only an Object says so.
type Record struct {
	Kind   Kind
	Offset int64
	Sent   time.Time
	// Event is the id in its header. A resend has that of an earlier record.
	Event int64
	// Key is "" for none. One that is a JSON object proves the row.
	Key string
	Fields
}

// Value returns the record's text, which is "" for a tombstone.
func (r Record) Value() string {
	switch r.Kind {
	case Object:
		return r.Fields.String()
	case Garbage:
		return fmt.Sprint("garbage ", r.Fields[N])
	case Lethal:
		return fmt.Sprint("lethal ", r.Fields[N])
	}
	return ""
}

func (r Record) String() string {
	if r.Kind == Marker {
		return "marker"
	}
	return "key " + cmp.Or(r.Key, "none") + " " + cmp.Or(r.Value(), "tombstone") + either(r.Event != 0, fmt.Sprint(" event ", r.Event), "")
}

func (f Fields) String() string {
	text := make([]byte, 0, 64)
	for column, value := range f {
		if value == Absent {
			continue
		}
		switch text = append(append(append(text, `,"`...), Columns[column]...), `":`...); value {
		case Null:
			text = append(text, "null"...)
		case Word:
			text = append(text, `"word"`...)
		default:
			text = strconv.AppendInt(text, value, 10)
		}
	}
	return "{" + string(text[1:]) + "}"
}

// row returns the row that a record proves, or 0.
func (m *Model) row(r Record) int64 {
	if m.Semantics != "append" && (r.Kind == Object || strings.HasPrefix(r.Key, "{")) {
		return r.Fields[ID]
	}
	return 0
}

// key returns the Kafka key or else the row, or "".
func (m *Model) key(r Record) string {
	if r.Key == "" && m.row(r) != 0 {
		return "row " + strconv.FormatInt(m.row(r), 10)
	}
	return r.Key
}
