package postgres_test

import (
	"fmt"
	"slices"
	"testing"

	"cordon/policy"
	"cordon/sinks"
	"cordon/sinks/sinktest"
)

// versionsWritten counts the versions on the one page of t.
const versionsWritten = "SELECT max((ctid::text::point)[1]) FROM t"

func TestRepeatsAreWrittenOnce(t *testing.T) {
	db := harness.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, n numeric(6,2) CHECK (n >= 0), state text)")
	records := slices.Repeat([]string{`{"id":1,"n":0.07}`, `{"id":2,"n":"10"}`, `{"id":1,"n":-0.02}`}, 10)
	db.Route(sinktest.Delta).Write(records...)
	db.WantTable("1|0.50|NULL; 2|100.00|NULL")
	db.Want(versionsWritten, "2")

	moves := slices.Concat([]string{`{"id":1,"state":"new"}`}, slices.Repeat([]string{`{"id":1,"state":"paid"}`}, 10), []string{`{"id":1,"state":"sent"}`})
	db.Route(sinktest.Machine).Write(moves...)
	db.WantTable("1|0.50|sent; 2|100.00|NULL")
	db.Want(versionsWritten, "3")
	db.Route(sinktest.Machine).Refused(0, moves[1:]...)
}

func TestRepeatsOfSeveralScalesAreWrittenOnce(t *testing.T) {
	db := harness.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, n numeric CHECK (n >= 0))")
	records := slices.Repeat([]string{`{"id":1,"n":5.5}`, `{"id":2,"n":1}`, `{"id":1,"n":-0.25}`, `{"id":1,"n":2}`}, 10)
	db.Route(sinktest.Delta).Write(records...)
	db.WantTable("1|72.50; 2|10")
	db.Want(versionsWritten, "2")
}

func TestRepeatsUnderAWholeRowCheck(t *testing.T) {
	db := harness.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, n integer, CHECK (t IS NOT NULL))")
	db.Route(sinktest.Delta).Write(slices.Repeat([]string{`{"id":1,"n":1}`}, 20)...)
	db.WantTable("1|20")
}

func TestCollapsingIsInvisible(t *testing.T) {
	harness.Start(t, "CREATE DOMAIN word AS text CHECK (VALUE <> 'bad')").CheckRepeats(t,
		[]string{"smallint", "numeric(4,1)", "numeric", "bigint CHECK (n >= 0)", "integer CHECK (n <> 7)", "double precision"},
		[]string{"text", "word", "text CHECK (v <> 'bad')", "inet"})
}

func TestRowsThatAreNotNewAfterAll(t *testing.T) {
	for name, c := range map[string]struct {
		meaning sinks.Meaning
		want    string
	}{"upsert": {sinktest.Upsert, "1000|1000"}, "delta": {sinktest.Delta, "1000|1005"}} {
		t.Run(name, func(t *testing.T) {
			db := harness.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, n integer, u integer UNIQUE); INSERT INTO t VALUES (700, 5, 700)")
			records := make([]string, 1000)
			for i := range records {
				records[i] = fmt.Sprintf(`{"id":%d,"n":1,"u":%[1]d}`, i)
			}
			db.Route(c.meaning).Write(records...)
			db.Want("SELECT count(*), sum(n) FROM t", c.want)
		})
	}
}

func TestScreenForeseesUniqueAndForeignKeys(t *testing.T) {
	const schema = `CREATE TABLE parent (id integer PRIMARY KEY); INSERT INTO parent VALUES (1);
		CREATE TABLE t (id integer PRIMARY KEY, u text UNIQUE, p bigint REFERENCES parent); INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1)`
	records := []string{
		`{"id":3,"u":"a","p":1}`, // its rival is not in the batch
		`{"id":4,"u":"c","p":9}`,
		`{"id":2,"u":"x","p":1}`, `{"id":5,"u":"b","p":9}`, // frees b, or as an append does not
		`{"id":6,"u":"d","p":1}`, `{"id":7,"u":"d","p":9}`, // fails on d first
		`{"id":8,"u":null,"p":null}`,
	}
	for _, c := range []struct {
		meaning           sinks.Meaning
		screened, refused []int32
	}{{sinktest.Upsert, []int32{0, 1}, []int32{0, 1, 3, 5}}, {sinktest.Append, []int32{0, 1, 2, 3}, []int32{0, 1, 2, 3, 5}}} {
		db := harness.Start(t, schema)
		route := db.Route(c.meaning)
		sinktest.WantFailure(t, route.Refused(0, records[1]), policy.Early, policy.MissingReference)
		if screened, refused := route.WantScreenToAgree(records...); !slices.Equal(screened, c.screened) || !slices.Equal(refused, c.refused) {
			t.Errorf("%s: %v are screened out and %v refused, want %v and %v", c.meaning.Semantics, screened, refused, c.screened, c.refused)
		}
	}
}

func TestFurtherRejectionsIncludeDeferredOnes(t *testing.T) {
	db := harness.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, n integer CHECK (n >= 0), u integer UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO t VALUES (0, 0, 0)")
	first := db.Route(sinktest.Upsert).Refused(0, `{"id":1,"n":-1}`, `{"id":2,"u":0}`, `{"id":3}`, `{"id":4,"n":-1}`)
	if len(first.Further) != 1 || first.Further[0].Row != 1 || first.Further[0].Failure.Code != "23505" {
		t.Errorf("the further rejections are %+v, want that of row 1 by its UNIQUE", first.Further)
	}
	db.WantTable("0|0|0")
}

// The plan for an empty table reads all of it, for each row of the batch that fills it.
func TestALongBatchOutgrowsItsPlan(t *testing.T) {
	db := harness.Start(t, `CREATE TABLE t (id integer PRIMARY KEY, n bigint, v text);
		CREATE FUNCTION scans() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := pg_stat_get_xact_numscans(TG_RELID); RETURN NEW; END';
		CREATE TRIGGER scans BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION scans()`, "VACUUM ANALYZE t")
	records := make([]string, 3000)
	for i := range records {
		records[i] = fmt.Sprintf(`{"id":%d,"v":"%0100d"}`, i, i)
	}
	db.Route(sinktest.Upsert).Write(records...)
	db.Want("SELECT max(n) - min(n) FROM t WHERE id > 300", "0")
}

// The server checks a foreign key again when a transaction updates a row for the second time.
func TestOrphanIsNotBlamedForItsSecondUpdate(t *testing.T) {
	t.Parallel()
	db := harness.Start(t, `CREATE TABLE parent (id integer PRIMARY KEY); CREATE TABLE t (id integer PRIMARY KEY, p integer, n integer);
		INSERT INTO t VALUES (1, 7, 0); ALTER TABLE t ADD FOREIGN KEY (p) REFERENCES parent NOT VALID`)
	route := db.Route(sinktest.Patch)
	if f := route.Refused(1, `{"id":1,"n":1}`, `{"id":1,"n":2}`).Failure; f.Kind != policy.Transient {
		t.Errorf("got %+v, want the record to be tried in a transaction of its own", f)
	}
	route.Write(`{"id":1,"n":1}`)
	route.Write(`{"id":1,"n":2}`)
	sinktest.WantFailure(t, route.Refused(0, `{"id":1,"p":8}`), policy.Early, policy.MissingReference)
}
