package postgres_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"cordon/policy"
	"cordon/sinks/sinktest"
)

func TestTypesRoundTrip(t *testing.T) {
	t.Parallel()
	const text = sinktest.AsText
	var decimals []any
	for whole := range 10 {
		for fraction := 1; fraction < 10; fraction++ {
			digits := "1" + "002030405"[:whole] + "." + "000050060"[:fraction]
			decimals = append(decimals, digits, "-"+digits, "0."+"000050060"[:fraction])
		}
	}
	decimals = append(decimals, strings.Repeat("9", 16383)+"."+strings.Repeat("7", 16383))
	harness.WantValues(t, "numeric", text, sinktest.Verbatim(decimals...)...)
	harness.WantValues(t, "numeric(3,-2)", text, "12350", "12400", "-49", "0")
	harness.WantValues(t, "numeric(2,4)", text, "0.00994", "0.0099")
	harness.WantValues(t, "real", text, "0.1", "0.1", fmt.Sprint(math.MaxFloat32), "3.4028235e+38", `"NaN"`, "NaN", `"-Infinity"`, "-Infinity", "-0.0", "-0")
	harness.WantValues(t, "timestamptz(0)", text, `"1999-12-31T23:59:59.5+01:00"`, "1999-12-31 22:59:59+00", `"2024-03-01T00:00:00.5Z"`, "2024-03-01 00:00:01+00")
	harness.WantValues(t, "char(3)", "concat(v)", `"a"`, "a  ", `"abc  "`, "abc")
	harness.WantValues(t, "jsonb", text, `{"b":1.10,"a":"é"}`, `{"a": "é", "b": 1.10}`)
	harness.WantValues(t, "integer[]", text, `"{1,NULL}"`, "{1,NULL}", `"{{1},{2}}"`, "{{1},{2}}")
	harness.WantValues(t, "interval", text, `"P1DT2H"`, "1 day 02:00:00")
	harness.WantValues(t, "inet", text, `"192.0.2.1/24"`, "192.0.2.1/24")
}

func TestUnusualTables(t *testing.T) {
	t.Parallel()
	const thrice = `
		{"id":1,"n":1}
		{"id":2,"n":2}
		{"id":1,"n":4}`
	harness.Tell(t, sinktest.Story{Name: "a serial column counts in log order", Meaning: sinktest.Upsert, Want: "1|2; 2|3",
		Schema: "CREATE TABLE t (id integer PRIMARY KEY, n serial)", Records: `
		{"id":1}
		-{"id":1}
		{"id":1}
		{"id":1}
		{"id":2}`,
	}, sinktest.Story{Name: "an identity beside the key", Meaning: sinktest.Upsert, Want: "1|1; 2|9; 3|2",
		Schema: "CREATE TABLE t (id integer PRIMARY KEY, n integer GENERATED ALWAYS AS IDENTITY)", Records: `
		{"id":1}
		{"id":2,"n":9}
		{"id":1,"n":7}
		{"id":3}`,
	}, sinktest.Story{Name: "domains and an enum", Meaning: sinktest.Machine, Want: "1|paid|5; 2|new|6", Schema: `
		CREATE TYPE step AS ENUM ('new', 'paid', 'sent'); CREATE DOMAIN stage AS step; CREATE DOMAIN positive AS integer DEFAULT 5 CHECK (VALUE > 0);
		CREATE TABLE t (id positive PRIMARY KEY, state stage, n positive)`, Records: `
		{"id":1,"state":"new"}
		{"id":2,"state":"new","n":6}
		{"id":1,"state":"paid"}`,
	}, sinktest.Story{Name: "a delta to a domain", Meaning: sinktest.Delta, Want: "1|1; 2|2", Records: `{"id":1,"n":-4}` + "\n" + `{"id":2,"n":2}`,
		Schema: "CREATE DOMAIN positive AS integer CHECK (VALUE > 0); CREATE TABLE t (id integer PRIMARY KEY, n positive); INSERT INTO t VALUES (1, 5)",
	}, sinktest.Story{Name: "a deferrable key", Meaning: sinktest.Upsert, Records: thrice, Want: "1|4; 2|2",
		Schema: "CREATE TABLE t (id integer PRIMARY KEY DEFERRABLE, n integer)",
	}, sinktest.Story{Name: "partitions", Meaning: sinktest.Delta, Records: thrice, Want: "1|5; 2|2", Schema: `
		CREATE TABLE t (id integer PRIMARY KEY, n integer) PARTITION BY LIST (id);
		CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE rest PARTITION OF t DEFAULT`,
	}, sinktest.Story{Name: "a row in an heir", Meaning: sinktest.Upsert, Records: thrice, Want: "1|4; 2|2",
		Schema: "CREATE TABLE t (id integer PRIMARY KEY, n integer); CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (1, 0)",
	}, sinktest.Story{Name: "a dropped column", Meaning: sinktest.Upsert, Records: thrice, Want: "1|4; 2|2",
		Schema: "CREATE TABLE t (gone text, id integer PRIMARY KEY, n integer CHECK (n > 0)); ALTER TABLE t DROP gone",
	}, sinktest.Story{Name: "a CHECK that reads the table", Meaning: sinktest.Append, Want: "1; 2", Records: `{"id":1}` + "\n" + `{"id":2}`, Schema: `
		CREATE TABLE t (id integer); CREATE FUNCTION size() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM t';
		ALTER TABLE t ADD CHECK (id = size() + 1)`,
	})
}

func TestBeforeTriggerMayRerouteARow(t *testing.T) {
	t.Parallel()
	db := harness.Start(t, sinktest.PlainTable, "CREATE TABLE other (LIKE t)", harness.Trigger("BEFORE INSERT", "INSERT INTO other VALUES (NEW.*); RETURN NULL"))
	db.Route(sinktest.Upsert).Write(`{"id":1}`, `{"id":2}`)
	db.Want("SELECT (SELECT count(*) FROM t), count(*) FROM other", "0|2")
}

func TestDeferredUniqueViolationDoesNotHeal(t *testing.T) {
	t.Parallel()
	for _, timing := range []string{"IMMEDIATE", "DEFERRED"} {
		db := harness.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, v text UNIQUE DEFERRABLE INITIALLY "+timing+"); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
		rejection := db.Route(sinktest.Upsert).Refused(1, `{"id":3,"v":"c"}`, `{"id":1,"v":"b"}`, `{"id":2,"v":"a"}`)
		sinktest.WantFailure(t, rejection, policy.Permanent, policy.Constraint)
	}
}

func TestDeferrableConstraintTreatsABatchsFirstRecordLikeTheRest(t *testing.T) {
	t.Parallel()
	harness.Tell(t, sinktest.Story{Name: "checked after the record", Meaning: sinktest.Append, Records: `{"id":1}` + "\n" + `{"id":2}`, Query: "TABLE log", Want: "1; 2",
		Schema: sinktest.PlainTable + "; CREATE TABLE log (id integer REFERENCES t DEFERRABLE); " + harness.Trigger("BEFORE INSERT", "INSERT INTO log VALUES (NEW.id)")})
}
