package mysql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cordon/sinks"
)

// source writes some records as the table u. Column i is ci, and n is the record's index.
func (w *writer) source(some []int32, columns []int) {
	columns = slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return slices.Contains(w.alike, column) })
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = "c" + strconv.Itoa(column)
	}
	w.values(some, names, func(buf []byte, row int32) []byte {
		for _, column := range columns {
			buf = appendCell(append(buf, ','), w.rows, row, column)
		}
		return buf
	})
}

// values writes the table u. For each row, cells appends a comma and a value for each name.
func (w *writer) values(some []int32, names []string, cells func(buf []byte, row int32) []byte) {
	list := "u(" + strings.Join(append([]string{"n"}, names...), ",") + ")"
	before := "(VALUES "
	open := "ROW("
	after := ") " + list
	if w.mariaDB {
		before = "(WITH " + list + " AS (VALUES "
		open = "("
		after = ") SELECT * FROM u) u"
	}
	w.add(before)
	for i, row := range some {
		w.add(comma(i), open)
		w.number(row)
		w.buf = append(cells(w.buf, row), ')')
	}
	w.add(after)
}

// given is a record's value.
func (w *writer) given(column int) string {
	if slices.Contains(w.alike, column) {
		return string(appendCell(nil, w.rows, 0, column))
	}
	return "u.c" + strconv.Itoa(column)
}

// typed is a record's value, such that it compares as the column's own do.
func (w *writer) typed(column int) string {
	c, value := &w.Columns[column], w.given(column)
	switch {
	case c.Kind == sinks.Date:
		return "CAST(" + value + " AS date)"
	case c.Kind == sinks.Time:
		return fmt.Sprintf("CAST(%s AS time(%d))", value, c.Scale)
	case c.Kind == sinks.Timestamp:
		return fmt.Sprintf("CAST(%s AS datetime(%d))", value, c.Scale)
	case c.Kind == sinks.UUID, c.Kind == sinks.Other && strings.HasPrefix(c.Base, "inet"):
		return "CAST(" + value + " AS " + c.Base + ")"
	case c.Kind != sinks.Text:
		return value
	case c.Charset != "":
		return "CONVERT(" + value + " USING " + c.Charset + ") COLLATE " + c.Collation
	}
	return value + strings.TrimPrefix(exactText, "CHARACTER SET utf8mb4") // the ledger's
}

// asDeclared gives a number its column's type, which decides how arithmetic rounds and where it overflows.
func asDeclared(c *sinks.Column, value string) string {
	switch {
	case c.Kind == sinks.Decimal && c.Precision > 0:
		return fmt.Sprintf("CAST(%s AS decimal(%d,%d))", value, c.Precision, c.Scale)
	case c.Unsigned:
		return "CAST(" + value + " AS unsigned)"
	case c.Kind == sinks.Int:
		return "CAST(" + value + " AS signed)"
	}
	return value
}

// survives is the test that typed has not made a question mark of a character that the column lacks, or "" if it cannot.
func (w *writer) survives(column int) string {
	if c := &w.Columns[column]; c.Kind != sinks.Text || c.Charset == "" || strings.HasPrefix(c.Charset, "utf8") {
		return ""
	}
	return fmt.Sprintf("CAST(CONVERT(%s USING utf8mb4) AS binary) = CAST(%s AS binary)", w.typed(column), w.given(column))
}

// sameRow joins the stored rows as t. Left to itself, the server would scan a small table, and wait for other partitions' rows.
func (w *writer) sameRow() string {
	var terms []string
	for _, column := range w.Key {
		terms = append(terms, "t."+w.name(column)+" = "+w.typed(column))
		if survives := w.survives(column); survives != "" {
			terms = append(terms, survives)
		}
	}
	return w.table + " t FORCE INDEX (" + w.index + ") ON " + strings.Join(terms, " AND ")
}
