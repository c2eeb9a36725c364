package postgres

import (
	"fmt"
	"slices"
	"strings"

	"cordon/sinks"
)

// rowsSQL is the query for the rows as they would be stored.
func (sc *screen) rowsSQL() string {
	from := "(" + sc.source(sc.columns, true) + ") u"
	either := func(inserted, updated string) string { return inserted }
	if sc.readsStored {
		from += " LEFT JOIN " + sc.SQLName + " AS t ON " + sc.sameRow()
		either = func(inserted, updated string) string {
			return fmt.Sprintf("CASE WHEN t.tableoid IS NULL THEN %s ELSE %s END", inserted, updated)
		}
	}
	outputs := []string{"u.n AS cordon_n", "'' AS cordon_from"}
	if sc.State != sinks.NoColumn {
		outputs[1] = sc.storedState() + " AS cordon_from"
		outputs = append(outputs, either(sc.legal("''"), sc.legal(sc.storedState()))+" AS cordon_legal")
	}
	fits := []string{"true"}
	for _, column := range sc.tested {
		c := &sc.Columns[column]
		if sc.unforeseeable(column) {
			continue // only the state can be, and its test has an output of its own
		}
		value := "(" + either(sc.inserted(column), sc.updated(column)) + ")"
		if sc.fallible(column) {
			// A cast cuts a value that storing it would refuse.
			fits = append(fits, fmt.Sprintf("%s::%s::text IS NOT DISTINCT FROM %[1]s::text", value, c.Declared))
		}
		// Other values were fitted to the column when they were decoded.
		outputs = append(outputs, sc.asColumn(column, value, sc.fallible(column) || c.Padded || sc.coverage(column) != inAll))
	}
	outputs = append(outputs, strings.Join(fits, " AND ")+" AS cordon_fits")
	return "SELECT " + strings.Join(outputs, ", ") + " FROM " + from
}

func (sc *screen) sql() string {
	outputs, stands := []string{"cordon_n", "cordon_from", sc.verdict() + " AS cordon_verdict"}, []string{"true"}
	for _, check := range sc.prerequisites {
		stands = append(stands, "("+check.Expr+")")
		for _, column := range check.Columns {
			outputs = appendNew(outputs, sc.name(column))
		}
	}
	// OFFSET keeps each verdict from being worked out twice.
	return fmt.Sprintf("%sSELECT cordon_n, cordon_verdict, cordon_from::text FROM (SELECT %s FROM (%s) r OFFSET 0) v WHERE CASE WHEN cordon_verdict IS NOT NULL THEN %s END",
		sc.touchedSQL(), strings.Join(outputs, ", "), sc.rowsSQL(), strings.Join(stands, " AND "))
}

// touchedSQL names the keys of the stored rows that the batch may change, if a test needs them.
func (sc *screen) touchedSQL() string {
	if len(sc.uniques) == 0 {
		return ""
	}
	keys, sent := make([]string, len(sc.Key)), sc.parameters(sc.columns)+1
	for i, column := range sc.Key {
		keys[i] = fmt.Sprintf("unnest($%d::%s[])::%s", sent+i+1, wireOf(&sc.Columns[column]).name, sc.Columns[column].Base)
	}
	return "WITH cordon_touched AS MATERIALIZED (SELECT " + strings.Join(keys, ", ") + ") "
}

// verdict is the index of the first test that a row fails, or NULL. A row that does not fit its columns fails in another way.
func (sc *screen) verdict() string {
	verdict := "NULL::int"
	for i, t := range slices.Backward(sc.tests) {
		failed := fmt.Sprintf("CASE WHEN cordon_fits THEN %d END", i)
		if t.orUnsure {
			verdict = fmt.Sprintf("CASE %s WHEN true THEN %s WHEN false THEN NULL ELSE %s END", t.fails, failed, verdict)
		} else {
			verdict = fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", t.fails, failed, verdict)
		}
	}
	return verdict
}
