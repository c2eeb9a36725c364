package sinktest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/sinks"
)

// CheckRepeats is for a sink that collapses: a batch must be refused if any of its records is, even
// one whose version is never written. numbers are declarations to try for column n, and texts for v.
func (db *DB) CheckRepeats(t *testing.T, numbers, texts []string) {
	const stored = "INSERT INTO t (id, n, state) VALUES (0, 20, 'new'), (1, NULL, 'paid')"
	db.Exec("CREATE TABLE parent (id integer PRIMARY KEY); INSERT INTO parent VALUES (1)")
	property.Check(t, func(t *rapid.T) {
		db.Exec("DROP TABLE IF EXISTS t", fmt.Sprintf(`CREATE TABLE t (id integer PRIMARY KEY, n %s, v %s, p integer, state text, most integer DEFAULT 50,
			FOREIGN KEY (p) REFERENCES parent (id) %s)`, oneOf(t, "n", numbers...), oneOf(t, "v", texts...), oneOf(t, "check", "", ", CHECK (n <= most)")), stored)
		route := db.Route(oneOf(t, "meaning", Delta, Delta, Upsert, Machine))
		records := make([]string, rapid.IntRange(12, 30).Draw(t, "records"))
		for i := range records {
			records[i] = fmt.Sprintf(`{"id":%d,"n":%d,"v":"::%d","p":1,"state":"%s"}`, rapid.IntRange(0, 2).Draw(t, "id"), rapid.IntRange(0, 3).Draw(t, "n"), i,
				map[bool]string{true: "new", false: "paid"}[i < 8])
		}
		// A fault in the middle, which a later record would undo.
		at := rapid.IntRange(0, len(records)-2).Draw(t, "at")
		switch fault := oneOf(t, "fault", "", "-90", "990", "32760", "0.5", `"v":"bad"`, `"p":2`, `"state":"sent"`); {
		case strings.Contains(fault, ":"):
			name, _, _ := strings.Cut(fault, ":")
			records[at] = regexp.MustCompile(name+`:[^,}]*`).ReplaceAllString(records[at], fault)
		case fault != "":
			records[at] = `{"id":0,"n":` + fault + `,"v":"::1","p":1,"state":"paid"}`
			records[at+1] = `{"id":0,"n":` + strings.TrimPrefix("-"+fault, "--") + `,"v":"::1","p":1,"state":"paid"}`
		}
		records = slices.DeleteFunc(records, func(record string) bool { return route.Decode(record).Faults[0] != nil })

		var good []string
		for _, record := range records {
			if db.Commit(route.Change(record)) == nil {
				good = append(good, record)
			}
		}
		want := db.Text("SELECT * FROM t ORDER BY 1")
		db.Exec("DELETE FROM t", stored)
		if _, refused := errors.AsType[*sinks.Rejection](db.Commit(route.Change(records...))); refused != (len(good) < len(records)) {
			t.Fatalf("the batch is refused: %v, but %d of its %d records are good", refused, len(good), len(records))
		} else if refused {
			route.Write(good...)
		}
		if got := db.Text("SELECT * FROM t ORDER BY 1"); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
