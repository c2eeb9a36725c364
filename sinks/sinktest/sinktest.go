// Package sinktest is the conformance suite that every sink passes, and the
// fixtures for a sink's own tests.
package sinktest

import (
	"database/sql"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cordon/sinks"
)

// A Harness is what the suite needs to know about one kind of database.
type Harness struct {
	// New makes an empty database that lasts as long as the test.
	New func(t *testing.T) Database

	// Identity declares an integer primary key that the database numbers.
	Identity string
	// Bytes is the type of a binary column, and Hex a format that shows one in lower-case hexadecimal.
	Bytes, Hex string
	// Timestamp is a type of date and time that keeps microseconds.
	Timestamp string
	// Caseless is a text type that ignores case.
	Caseless string
	// Trigger returns the SQL that runs body for each row of table t at a moment, such as "AFTER INSERT".
	Trigger func(moment, body string) string
	// Raise returns a trigger's statement that fails if condition holds. Both arguments are SQL.
	Raise func(condition, message string) string
	// DropRow returns a trigger's statement that silently drops the row if condition holds. It is nil if none can.
	DropRow func(condition string) string
	// Upkeep lists maintenance of table t that leaves its definition alone.
	Upkeep []string

	// The rest is for a database that lacks some of what the others have.

	// Meddler replaces a trigger that updates other rows of table t, with one that changes a new row's column n.
	Meddler string
	// Immediate is set if no foreign key can be deferred, or join columns of different types.
	Immediate bool
	// LongText replaces text, for long values.
	LongText string
	// NoUUID is set if there is no such type.
	NoUUID bool
	// PadsFractions is set if decimals and times are shown with all the digits that their type has.
	PadsFractions bool
	// Only, if not nil, names the tests that apply. It is for the simulation's sink, which has little SQL.
	Only []string
}

// A Database is one that a Harness has made.
type Database struct {
	// SQL reaches it without a sink.
	SQL *sql.DB
	// Open returns a new sink for it.
	Open func() (sinks.Sink, error)
	// Dialect, if not nil, translates the SQL of tests.
	Dialect func(sql string) string
}

func (d Database) translate(sql string) string {
	if d.Dialect == nil {
		return sql
	}
	return d.Dialect(sql)
}

// Each method of a suite is a test.
type suite struct{ Harness }

// Run runs the conformance suite.
func Run(t *testing.T, h Harness) {
	for method, test := range reflect.ValueOf(suite{h}).Methods() {
		if name, ok := strings.CutPrefix(method.Name, "Test"); ok && (h.Only == nil || slices.Contains(h.Only, name)) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test.Call([]reflect.Value{reflect.ValueOf(t)})
			})
		}
	}
}
