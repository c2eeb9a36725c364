package sinktest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/sinks"
)

func oneOf[V any](t *rapid.T, label string, values ...V) V {
	return rapid.SampledFrom(values).Draw(t, label)
}

func (s suite) drawSchema(t *rapid.T) string {
	key := oneOf(t, "key", "integer", "integer", "numeric", "double precision")
	columns := []string{
		"id " + key + " PRIMARY KEY",
		"n integer " + oneOf(t, "n", "", "CHECK (n >= 0)", "NOT NULL DEFAULT 1 CHECK (n < 6)"),
		"v text " + oneOf(t, "v", "", "DEFAULT 'd'", "NOT NULL"),
		"state text " + oneOf(t, "state", "", "DEFAULT 'new'"),
		"seq integer",
		"other integer " + oneOf(t, "other", "", "", "UNIQUE", "UNIQUE", "REFERENCES parent (id)", "REFERENCES t (id) ON DELETE CASCADE",
			"REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED"),
	}
	if last := &columns[len(columns)-1]; s.Immediate && strings.Contains(*last, "REFERENCES t") {
		*last = strings.Replace(*last, "integer", key, 1)
	}
	if rapid.IntRange(0, 3).Draw(t, "check") == 3 {
		columns = append(columns, "CHECK (v <> 'c' OR n > 0)")
	}
	trigger := oneOf(t, "trigger", "", "", "", "", cmp.Or(s.Meddler, s.Trigger("AFTER INSERT", "UPDATE t SET n = n + 1 WHERE id = NEW.other")))
	return "CREATE TABLE t (" + strings.Join(columns, ", ") + "); " + trigger
}

// drawRecords draws from few values, so that records meet. Like a real topic's, they often share a shape.
func drawRecords(t *rapid.T, route *Route) []string {
	uniform := rapid.Bool().Draw(t, "uniform")
	record := rapid.Custom(func(t *rapid.T) string {
		text := fmt.Sprintf(`{"id":%d`, rapid.IntRange(0, 3).Draw(t, "id"))
		if rapid.IntRange(0, 7).Draw(t, "op") == 7 {
			return "-" + text + "}"
		}
		field := func(name string, values ...string) {
			if uniform || rapid.Bool().Draw(t, "has "+name) {
				text += fmt.Sprintf(",%q:%s", name, oneOf(t, name, values...))
			}
		}
		text += fmt.Sprintf(`,"seq":%d`, rapid.IntRange(0, 9).Draw(t, "seq"))
		field("n", "1", "2", "-1", "4", "null")
		field("v", `"a"`, `"b"`, `"c"`, "null")
		field("state", `"new"`, `"new"`, `"paid"`, `"sent"`)
		field("other", "null", "0", "1", "2", "3")
		return text + "}"
	})
	return slices.DeleteFunc(rapid.SliceOfN(record, 8, 20).Draw(t, "records"), func(record string) bool {
		batch := route.Decode(record)
		return batch.Faults[0] != nil || route.Semantics == Append.Semantics && batch.Rows.Ops[0] == sinks.Delete
	})
}

// TestBatchingIsInvisible takes records committed one at a time as the truth.
func (s suite) TestBatchingIsInvisible(t *testing.T) {
	db := s.Start(t, "CREATE TABLE parent (id integer PRIMARY KEY); INSERT INTO parent VALUES (0), (1), (2)")
	property.Check(t, func(t *rapid.T) {
		db.t = t
		db.Exec("DROP TABLE IF EXISTS t", s.drawSchema(t))
		route := db.Route(oneOf(t, "meaning", Delta, Patch, Machine, Upsert, Append,
			versioned(Upsert), versioned(Machine), resetting(Upsert), resetting(Delta)))
		records := drawRecords(t, route)
		split := rapid.IntRange(0, len(records)/2).Draw(t, "stored")
		stored, records := records[:split], records[split:]

		_, refused := route.WantScreenToAgree(stored...)
		stored = without(stored, refused)
		_, refused = route.WantScreenToAgree(records...)
		want := db.Text("SELECT * FROM t ORDER BY 1")

		db.Exec("DELETE FROM t")
		route.Write(stored...)
		if len(refused) > 0 {
			route.Refused(refused[0], records...)
			// With one bad record alone, no other can hide that it was let through.
			db.Refused(route.Change(without(records, refused[:len(refused)-1])...))
		}
		route.Write(without(records, refused)...)
		db.WantTable(want)
	})
}

func without(records []string, rows []int32) []string {
	var rest []string
	for i, record := range records {
		if !slices.Contains(rows, int32(i)) {
			rest = append(rest, record)
		}
	}
	return rest
}
