package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cordon/policy"
	"cordon/sinks"
)

// tests are the constraints that can be tried on a row as it would be stored.
type tests struct {
	*writer
	// writes are the records that they are chosen for.
	writes []int32
	// verdict has a WHEN for each failure, which gives its index.
	verdict  string
	failures []policy.Failure
	// columns are those that they look at, and partial those of them that some record lacks.
	columns, partial []int
	readsStored      bool
}

func (w *writer) newTests(writes []int32) *tests {
	ts := &tests{writer: w, writes: writes}
	for column := range w.Columns {
		if w.Adds[column] { // a sum that is out of range fails before any constraint
			ts.test(overflows(&w.Columns[column], sumName(column)), policy.Failure{}, column)
			ts.readsStored = true
		}
	}
	for _, check := range w.Prerequisites {
		if ts.foresees(check) {
			ts.test("("+check.Expr+") IS NOT TRUE", policy.Failure{}, check.Columns...)
		}
	}
	withoutVerdict := len(ts.failures)
	ts.testRules()
	if len(ts.failures) == withoutVerdict {
		return &tests{}
	}
	slices.Sort(ts.columns)
	ts.columns = slices.Compact(ts.columns)
	for _, column := range ts.columns {
		if w.Semantics != policy.Append && ts.lacks(column, sinks.Null) {
			ts.partial = append(ts.partial, column)
			ts.readsStored = true
		}
	}
	return ts
}

func (ts *tests) testRules() {
	for column := range ts.Columns {
		if c := &ts.Columns[column]; c.Required() && ts.lacks(column, sinks.Present) {
			ts.test(ts.name(column)+" <=> NULL", nullRefused(c.Name), column)
		}
	}
	for _, check := range ts.Checks {
		if !ts.foresees(check) {
			return // past it, a row could be blamed on the wrong one
		}
		ts.test("NOT ("+check.Expr+")", checkRefused(check.Name, ts.mariaDB), check.Columns...)
	}
}

// test adds the next test. One without a failure finds the rows that only writing can judge.
func (ts *tests) test(fails string, failure policy.Failure, columns ...int) {
	ts.verdict += fmt.Sprintf(" WHEN %s THEN %d", fails, len(ts.failures))
	ts.failures = append(ts.failures, failure)
	ts.columns = append(ts.columns, columns...)
}

func (ts *tests) lacks(column int, least sinks.Presence) bool {
	return slices.ContainsFunc(ts.writes, func(row int32) bool { return ts.rows.Presence(row, column) < least })
}

// foresees reports whether a check means in a query what it does in a write. A question mark may stand for a 4-byte character.
func (ts *tests) foresees(check sinks.Check) bool {
	return !strings.Contains(check.Expr, "?") && !slices.ContainsFunc(check.Columns, func(column int) bool {
		c, mayBeAbsent := &ts.Columns[column], ts.lacks(column, sinks.Null)
		return !foreseeable(c, mayBeAbsent) || mayBeAbsent && ts.stampsItself(c)
	})
}

// stampsItself reports whether a column has ON UPDATE current_timestamp.
func (w *writer) stampsItself(c *sinks.Column) bool {
	_, rest, _ := strings.Cut(w.Fingerprint, "\n  "+quote(c.Name)+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Contains(line, " ON UPDATE ")
}

func sumName(column int) string { return fmt.Sprint("cordon_sum", column) }

var constant = regexp.MustCompile(`^(|-?[\d.]+|'[^'?\\]*')$`)

// foreseeable reports whether an expression takes a record's value as it would the stored one.
func foreseeable(c *sinks.Column, mayBeAbsent bool) bool {
	switch {
	case c.Generated, strings.HasSuffix(c.Declared, " zerofill"), mayBeAbsent && (c.Identity || !constant.MatchString(c.Default)):
		return false
	case c.Kind == sinks.Float:
		return c.Declared == "double"
	}
	return c.Kind != sinks.JSON && c.Kind != sinks.Other && !slices.Contains([]string{"enum", "set", "bit", "year"}, c.Base)
}

func overflows(c *sinks.Column, value string) string {
	least, most := "-1e38", "1e38"
	switch {
	case c.Kind == sinks.Int && c.Unsigned:
		most = strconv.FormatInt(c.Most, 10)
	case c.Kind == sinks.Int:
		least = strconv.FormatInt(-1<<(c.Bits-1), 10)
		most = strconv.FormatUint(1<<(c.Bits-1)-1, 10)
	case c.Kind == sinks.Decimal && c.Precision == 0:
		most = "18446744073709551615"
	case c.Kind == sinks.Decimal:
		most = "0" + strings.Repeat("9", c.Precision-c.Scale) + "." + strings.Repeat("9", c.Scale)
		least = "-" + most
	}
	if c.Unsigned {
		least = "0"
	}
	return fmt.Sprintf("%s NOT BETWEEN %s AND %s", value, least, most)
}

func (ts *tests) run(writes []int32) (found []sinks.Rejection) {
	ts.add("SELECT cordon_n, CASE", ts.verdict, " END FROM (SELECT u.n AS cordon_n")
	for _, column := range ts.columns {
		value := ts.asStored(column)
		ts.add(", ", asDeclared(&ts.Columns[column], value), " AS ", ts.name(column))
		if ts.Adds[column] {
			ts.add(", ", value, " AS ", sumName(column))
		}
	}
	ts.add(" FROM ")
	ts.sendRecords(writes)
	if ts.readsStored {
		ts.add(" LEFT JOIN ", ts.sameRow())
	}
	ts.add(") r WHERE CASE", ts.verdict, " END IS NOT NULL")
	var row int32
	var test int
	ts.query([]any{&row, &test}, func() {
		for column := range ts.Columns {
			if mayNotFit(ts.rows, row, column) { // that would fail first
				return
			}
		}
		if failure := ts.failures[test]; failure.Class != "" {
			found = append(found, sinks.Rejection{Row: row, Failure: failure})
		}
	})
	return found
}

// sendRecords gives an absent field its column's default. hi says if column i keeps its stored value.
func (ts *tests) sendRecords(writes []int32) {
	columns := slices.Clone(ts.columns)
	if ts.readsStored {
		columns = slices.Compact(slices.Sorted(slices.Values(append(columns, ts.Key...))))
	}
	var names []string
	for _, column := range columns {
		names = append(names, fmt.Sprint("c", column))
	}
	for _, column := range ts.partial {
		names = append(names, fmt.Sprint("h", column))
	}
	ts.values(writes, names, func(buf []byte, row int32) []byte {
		for _, column := range columns {
			if fallback := ts.Columns[column].Default; ts.rows.Presence(row, column) == sinks.Absent && constant.MatchString(fallback) && fallback != "" {
				buf = append(append(buf, ','), fallback...)
			} else {
				buf = appendCell(append(buf, ','), ts.rows, row, column)
			}
		}
		for _, column := range ts.partial {
			buf = strconv.AppendBool(append(buf, ','), ts.rows.Presence(row, column) == sinks.Absent && !ts.Resets(column))
		}
		return buf
	})
}

func (ts *tests) asStored(column int) string {
	value, stored := ts.typed(column), "t."+ts.name(column)
	if ts.Adds[column] { // as a decimal, the sum does not break the query
		value = fmt.Sprintf("COALESCE(CAST(0 AS decimal) + %s, 0) + %s", stored, value)
	}
	if slices.Contains(ts.partial, column) {
		value = fmt.Sprintf("IF(u.h%d AND t.%s IS NOT NULL, %s, %s)", column, ts.name(ts.Key[0]), stored, value)
	}
	return value
}
