package mysql_test

import (
	"fmt"
	"slices"
	"testing"

	"cordon/sinks/sinktest"
)

func TestRepeatsAreWrittenOnce(t *testing.T) {
	t.Parallel()
	db, _ := start(t, `CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
		CREATE TABLE t (id int PRIMARY KEY, n decimal(6,2) CHECK (n >= 0), state varchar(9), p int, FOREIGN KEY (p) REFERENCES parent (id));
		INSERT INTO t VALUES (1, 0, 'new', 1)`)
	records := slices.Repeat([]string{`{"id":1,"n":0.07,"p":1}`, `{"id":2,"n":"10","p":1}`, `{"id":1,"n":-0.02,"p":1}`}, 10)
	moves := slices.Concat(slices.Repeat([]string{`{"id":1,"state":"paid"}`}, 10), []string{`{"id":1,"state":"sent"}`})
	// One update is the position's. A join updates its temporary table too.
	if updates := counted(t, db, "Handler_update", db.Route(sinktest.Delta).Change(records...)); updates != 2 {
		t.Errorf("deltas take %d updates", updates)
	}
	if updates := counted(t, db, "Handler_update", db.Route(sinktest.Machine).Change(moves...)); updates != 2 {
		t.Errorf("moves take %d updates", updates)
	}
	db.WantTable("1|0.50|sent|1; 2|100.00|NULL|1")
	db.Route(sinktest.Machine).Refused(0, moves...)
}

func TestCollapsingIsInvisible(t *testing.T) {
	t.Parallel()
	db, _ := start(t)
	db.CheckRepeats(t, []string{"smallint", "decimal(4,1)", "int unsigned", "bigint unsigned", "bigint CHECK (n >= 0)", "int CHECK (n <> 7)", "double"},
		[]string{"text", "varchar(9) CHECK (v <> 'BAD')", "varchar(9) CHARACTER SET latin1"})
}

func TestVersionThatIsNeverWrittenIsStillRefused(t *testing.T) {
	t.Parallel()
	db, _ := start(t)
	for _, c := range []struct{ declared, good, bad string }{
		{"int CHECK (10 / v > 0)", "1", "0"},
		{"int unsigned CHECK (v - 5 < 100)", "5", "4"},
		{"bigint CHECK (v * 2 > 0)", "1", "9000000000000000000"},
		{"tinyint unsigned", "1", "-1"},
		{"float CHECK (v <= 0.1)", "0", "0.1"},
		{"int COMMENT 'a' CHECK (v > 0)", "1", "0"},
		{"varchar(9) CHECK (v > 0)", `"1"`, `"1a"`},
		{"varchar(9) CHECK (v <> 'BAD')", `"a"`, `"bad"`},
		{"varchar(9) CHARACTER SET latin1", `"a"`, `"ж"`},
		{"set('a','b')", `"a"`, `"c"`},
		{"enum('b','a') CHECK (v + 0 < 2)", `"b"`, `"a"`},
		{"json", "[]", nested(101)},
	} {
		db.Exec("DROP TABLE IF EXISTS t", "CREATE TABLE t (id int PRIMARY KEY, v "+c.declared+")")
		records := slices.Repeat([]string{`{"id":1,"v":` + c.good + `}`}, 20)
		route := db.Route(sinktest.Upsert)
		route.Write(records...)
		records[10] = `{"id":1,"v":` + c.bad + `}`
		if db.Commit(route.Change(records...)) == nil {
			t.Errorf("%s: %s is let through", c.declared, c.bad)
		}
	}
}

func TestRepeatsThatTheTableCanTellAreAllWritten(t *testing.T) {
	t.Parallel()
	records := make([]string, 21)
	for i := range records {
		records[i] = fmt.Sprintf(`{"id":1,"v":%d}`, i%20)
	}
	stories := []struct{ schema, query, want string }{
		{`CREATE TABLE t (id int PRIMARY KEY, v int, changed datetime ON UPDATE current_timestamp); INSERT INTO t VALUES (1, 0, NULL)`,
			"SELECT count(changed) FROM t", "1"},
		{`CREATE TABLE t (id int PRIMARY KEY, v int, KEY (v)); INSERT INTO t VALUES (1, 0);
			CREATE TABLE child (v int, FOREIGN KEY (v) REFERENCES t (v) ON UPDATE SET NULL); INSERT INTO child VALUES (0)`, "SELECT * FROM child", "NULL"},
		{"CREATE TABLE t (id int PRIMARY KEY, v int) WITH SYSTEM VERSIONING", "SELECT count(*) FROM t FOR SYSTEM_TIME ALL", "21"},
	}
	if !server.MariaDB {
		stories = stories[:1]
	}
	for _, story := range stories {
		db, _ := start(t, story.schema)
		db.Route(sinktest.Upsert).Write(records...)
		db.Want(story.query, story.want)
	}
	db, _ := start(t, "CREATE TABLE t (id int PRIMARY KEY, v int, first int DEFAULT (v + 1))")
	db.Route(sinktest.Upsert).Write(records[1:]...)
	db.WantTable("1|0|2")
}

func TestRepeatsWithAValueThatOnlyTheServerRefuses(t *testing.T) {
	values := map[string]string{"varchar(9) CHARACTER SET swe7": "@"}
	if server.MariaDB {
		values["uuid"] = "00000000-0000-8000-0100-000000000000"
	}
	for declared, value := range values {
		db, _ := start(t, "CREATE TABLE t (id integer PRIMARY KEY, v "+declared+") ENGINE InnoDB")
		later := slices.Repeat([]string{`{"id":1,"v":null}`}, 10)
		db.Route(sinktest.Upsert).Refused(0, append([]string{`{"id":1,"v":"` + value + `"}`}, later...)...)
	}
}
