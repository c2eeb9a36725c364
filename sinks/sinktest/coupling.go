package sinktest

import (
	"slices"
	"testing"

	"cordon/policy"
)

// These tests are about rows that affect each other, where one statement for
// all of them would not do what a statement for each does.

func (s suite) TestChildDoesNotPassAheadOfItsParent(t *testing.T) {
	db := s.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, parent integer REFERENCES t (id))")
	route := db.Route(Upsert)
	WantFailure(t, route.Refused(0, `{"id":2,"parent":1}`, `{"id":1,"parent":null}`), policy.Early, policy.MissingReference)
	route.Write(`{"id":1,"parent":null}`, `{"id":2,"parent":1}`)
	WantFailure(t, route.Refused(0, `-{"id":1}`, `-{"id":2}`), policy.Early, policy.MissingReference)
}

func (s suite) TestDeferredViolationIsNotHealedByALaterRecord(t *testing.T) {
	db := s.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, parent integer REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED)")
	rejection := db.Route(Upsert).Refused(1, `{"id":3}`, `{"id":2,"parent":1}`, `{"id":1}`)
	WantFailure(t, rejection, policy.Early, policy.MissingReference)
}

func (s suite) TestDeferredViolationInAnotherTableIsTheRecords(t *testing.T) {
	if s.Immediate {
		t.Skip("the database defers no constraint")
	}
	db := s.Start(t, PlainTable, "CREATE TABLE log (id integer REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED)",
		s.Trigger("BEFORE INSERT", "INSERT INTO log VALUES (abs(NEW.id))"))
	route := db.Route(Upsert)
	route.Write(`{"id":1}`, `{"id":2}`)
	WantFailure(t, route.Refused(0, `{"id":-3}`, `{"id":3}`), policy.Early, policy.MissingReference)
}

func (s suite) TestSecondUniqueIsJudgedInLogOrder(t *testing.T) {
	db := s.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, v text UNIQUE, n integer); INSERT INTO t VALUES (1, 'a', 0)")
	route := db.Route(Patch)
	WantFailure(t, route.Refused(0, `{"id":2,"v":"a"}`, `{"id":1,"v":"b","n":1}`), policy.Permanent, policy.Constraint)
	route.Refused(0, `{"id":2,"v":"a"}`, `-{"id":1}`)
	route.Write(`{"id":1,"v":"b"}`, `{"id":2,"v":"a"}`, `-{"id":1}`, `{"id":3,"v":"b"}`)
	db.WantTable("2|a|NULL; 3|b|NULL")
}

func (s suite) TestReferredValueIsNotPutBackByALaterRecord(t *testing.T) {
	db := s.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, v text UNIQUE); CREATE TABLE child (v text REFERENCES t (v))",
		"INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO child VALUES ('a')")
	route := db.Route(Upsert)
	WantFailure(t, route.Refused(0, `{"id":1,"v":"c"}`, `{"id":3,"v":"a"}`), policy.Early, policy.MissingReference)
	route.Write(`{"id":1,"v":"a"}`, `{"id":2,"v":"c"}`, `{"id":3,"v":"b"}`)
	db.WantTable("1|a; 2|c; 3|b")
}

func (s suite) TestCascadeDoesNotClearTheWayForAnEarlierDelete(t *testing.T) {
	db := s.Start(t, PlainTable, `CREATE TABLE message (sender integer REFERENCES t (id) ON DELETE CASCADE,
		recipient integer REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED)`, "INSERT INTO t (id) VALUES (1), (2); INSERT INTO message VALUES (1, 2)")
	route := db.Route(Upsert)
	route.Refused(0, `-{"id":2}`, `-{"id":1}`)
	// Writes and deletes in turn tempt a sink to sort them.
	others := slices.Repeat([]string{`{"id":3}`, `-{"id":4}`}, 8)
	route.Refused(1, slices.Concat([]string{`{"id":2}`, `-{"id":2}`, `-{"id":1}`}, others)...)
	route.Write(slices.Concat([]string{`{"id":1}`, `-{"id":1}`, `-{"id":2}`}, others)...)
	db.WantTable("3|NULL")
}

func (s suite) TestTriggersSeeOneRecordAtATime(t *testing.T) {
	schema := PlainTable + "; CREATE TABLE log (entry text); "
	s.Tell(t, Story{Name: "AFTER sees no later row", Meaning: Append, Records: "{\"id\":1}\n{\"id\":2}", Query: "SELECT * FROM log", Want: "1; 2",
		Schema: schema + s.Trigger("AFTER INSERT", "INSERT INTO log SELECT count(*) FROM t"),
	}, Story{Name: "an update fires no insert trigger", Meaning: Upsert, Query: "SELECT * FROM log", Want: "insert a; update b; update c",
		Schema: schema + s.Trigger("BEFORE INSERT", "INSERT INTO log VALUES ('insert ' || NEW.v)") + "; " +
			s.Trigger("AFTER UPDATE", "INSERT INTO log VALUES ('update ' || NEW.v)"), Records: `
		{"id":1,"v":"a"}
		{"id":1,"v":"b"}
		{"id":1,"v":"c"}`,
	})
}

func (s suite) TestBeforeTriggerMayDropARow(t *testing.T) {
	if s.DropRow == nil {
		t.Skip("the database's triggers cannot")
	}
	const records = `
		{"id":1,"v":"a"}
		{"id":2,"v":"drop"}
		{"id":1,"v":"drop"}`
	drop := s.DropRow("NEW.v = 'drop'")
	s.Tell(t,
		Story{Name: "insert", Schema: PlainTable + "; " + s.Trigger("BEFORE INSERT", drop), Meaning: Upsert, Records: records, Want: "1|drop"},
		Story{Name: "update", Schema: PlainTable + "; " + s.Trigger("BEFORE UPDATE", drop), Meaning: Upsert, Records: records, Want: "1|a; 2|drop"},
	)
}
