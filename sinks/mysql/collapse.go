package mysql

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"cordon/policy"
	"cordon/sinks"
)

// errDoubtful rolls back a collapsed batch that may hold a bad record. Writing each one tells.
var errDoubtful = errors.New("a version of a row may be refused")

var collapsedPool = sync.Pool{New: func() any { return new(sinks.Collapsed) }}

// writeCollapsed writes each row once, however often it repeats. Where it cannot, it writes each record.
func (w *writer) writeCollapsed(change *sinks.Change) error {
	c, _ := collapsedPool.Get().(*sinks.Collapsed)
	defer func() {
		c.Target, c.Ops = nil, nil
		collapsedPool.Put(c)
	}()
	if change.Singly || w.Semantics == policy.Append || !c.Collapse(w.rows, change.Apply) || !w.plainKeys(change.Apply) || !w.surelyFit(change.Apply) {
		return w.writeEach(change)
	}
	once := newWriter(w.script, &c.Rows)
	versions, ok := once.newVersionTests(c.Last[0])
	if !ok {
		return w.writeEach(change)
	}
	once.firsts = make([]int32, c.Len())
	for i, last := range c.Last {
		once.firsts[last] = c.First[i]
	}
	slices.Sort(c.Last)
	if once.writeRecords(c.Last, false) != nil || !versions.pass(c.Earlier) {
		return errDoubtful
	}
	return nil
}

// surelyFit reports whether the columns take all values of some records, without the server being asked.
func (w *writer) surelyFit(some []int32) bool {
	for column := range w.Columns {
		c := &w.Columns[column]
		if c.Kind != sinks.Text && c.Kind != sinks.Float && c.Kind != sinks.JSON && c.Kind != sinks.UUID {
			continue
		}
		// The server judges a document's depth, and its numbers.
		if slices.ContainsFunc(some, func(row int32) bool {
			return mayNotFit(w.rows, row, column) || c.Kind == sinks.JSON && w.rows.Presence(row, column) == sinks.Present
		}) {
			return false
		}
	}
	_, misfit := newFitter(w.rows).upToMisfit(some)
	return misfit == nil
}

// versionTests find a version of a row that was never written, and would have been refused.
type versionTests struct {
	*writer
	// fails are conditions on the bare names of the columns in looked.
	fails  []string
	looked []int
	// like is any record. All have the same fields.
	like int32
}

// newVersionTests is false if only writing a version can tell whether it is good.
func (w *writer) newVersionTests(like int32) (*versionTests, bool) {
	ts := &versionTests{writer: w, like: like}
	varies := func(column int) bool { return !ts.absent(column) && !w.InKey(column) }
	for column := range w.Columns {
		if ts.absent(column) && w.omitted[column] { // a new row would take its default from the first version
			return nil, false
		}
		if varies(column) && w.Adds[column] {
			ts.fails = append(ts.fails, overflows(&w.Columns[column], w.name(column)))
			ts.looked = append(ts.looked, column)
		}
	}
	for _, check := range w.Checks {
		if !slices.ContainsFunc(check.Columns, varies) {
			continue
		} else if strings.Contains(check.Expr, "?") { // it may stand for a 4-byte character
			return nil, false
		}
		ts.fails = append(ts.fails, "NOT ("+check.Expr+")")
		ts.looked = append(ts.looked, check.Columns...)
	}
	ts.looked = slices.Compact(slices.Sorted(slices.Values(ts.looked)))
	return ts, !slices.ContainsFunc(ts.looked, func(column int) bool { return !ts.absent(column) && !foreseeable(&w.Columns[column], false) })
}

func (ts *versionTests) absent(column int) bool {
	return ts.rows.Presence(ts.like, column) == sinks.Absent
}

// pass runs once the last versions are stored, and so locked. An error is left in the script.
func (ts *versionTests) pass(earlier []int32) bool {
	readsStored := slices.ContainsFunc(ts.looked, func(column int) bool { return ts.Adds[column] || ts.absent(column) })
	sent := slices.DeleteFunc(slices.Clone(ts.looked), ts.absent)
	if readsStored {
		sent = slices.Compact(slices.Sorted(slices.Values(append(sent, ts.Key...))))
	}
	var doubtful bool
	for len(ts.fails) > 0 && len(earlier) > 0 && !doubtful && ts.err == nil {
		piece := ts.fitting(ts.rows, earlier)
		earlier = earlier[len(piece):]
		ts.blame(unwritten)
		ts.add("SET @cordon_doubtful = EXISTS (SELECT 1 FROM (SELECT ")
		for i, column := range ts.looked {
			ts.add(comma(i), ts.version(column), " AS ", ts.name(column))
		}
		ts.add(" FROM ")
		ts.source(piece, sent)
		if readsStored {
			ts.add(" STRAIGHT_JOIN ", ts.sameRow())
		}
		ts.add(") r WHERE ", strings.Join(ts.fails, " OR "), ")")
		ts.end()
		// What is an error in a write, such as a division by zero, is a warning here.
		ts.add("SELECT @cordon_doubtful OR @@warning_count")
		ts.query([]any{&doubtful}, func() {})
	}
	return !doubtful
}

// version is a column as a record would have left it.
func (ts *versionTests) version(column int) string {
	stored := "t." + ts.name(column)
	value := ts.typed(column)
	if ts.absent(column) {
		return stored
	} else if ts.Adds[column] {
		value = "CAST(0 AS decimal) + " + stored + " + " + value
	}
	return asDeclared(&ts.Columns[column], value)
}
