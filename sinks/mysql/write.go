package mysql

import (
	"cmp"
	"slices"
	"strings"

	"cordon/policy"
	"cordon/sinks"
)

// A verb is the statement that writes a record.
type verb byte

const (
	insert verb = iota
	update
	insertOrUpdate
	remove
	removeAll
)

// A shape is what rows must have in common to share a statement.
type shape struct {
	verb verb
	// has is 1 for each column that they have a field for, as far as that matters to the verb.
	has string
	// misleads is set if the verb is insertOrUpdate, and that could refuse or store what an update would not.
	misleads bool
}

// A writer writes the rows of one table into a script.
type writer struct {
	*script
	*sinks.Target
	rows *sinks.Rows
	// table is in SQL, and index is the one that finds its rows.
	table, index string
	// kinds has, for each row that is planned, the index of its shape.
	kinds  []int32
	shapes []shape
	byName map[string]int32
	// latest is the name of the last row's shape: its verb, and then has.
	latest, scratch []byte
	latestKind      int32
	// omitted marks the columns that an insert cannot say DEFAULT for.
	omitted []bool
	// alike are columns that have one value in all rows, which an update need say only once.
	alike []int
	// firsts has, if the rows are collapsed, the first record of each that stands for several.
	firsts []int32
}

func newWriter(sc *script, rows *sinks.Rows) *writer {
	t := rows.Target
	w := &writer{script: sc, Target: t, rows: rows, table: t.SQLName, index: primary,
		kinds: make([]int32, rows.Len()), byName: map[string]int32{}, omitted: make([]bool, len(t.Columns))}
	for i := range t.Columns {
		// Numbers would be used up, and a default that reads other columns would come before them.
		w.omitted[i] = t.Columns[i].Identity || strings.Contains(t.Columns[i].Default, "`")
	}
	return w
}

// plan chooses a row's statement. The verb is for a row that is not a delete.
func (w *writer) plan(row int32, v verb) {
	switch w.rows.Ops[row] {
	case sinks.Delete:
		v = remove
	case sinks.Truncate:
		v = removeAll
	}
	name := w.scratch[:0]
	name = append(name, byte(v))
	for column := range w.Columns {
		var has byte
		if v < remove && (v != insert || w.omitted[column]) && !w.Columns[column].Generated {
			has = min(1, byte(w.rows.Presence(row, column)))
		}
		name = append(name, has)
	}
	w.scratch = name
	if string(name) != string(w.latest) {
		kind, known := w.byName[string(name)]
		if !known {
			s := shape{verb: v, has: string(name[1:])}
			s.misleads = v == insertOrUpdate && !w.proposesWell(s)
			kind = int32(len(w.shapes))
			w.shapes = append(w.shapes, s)
			w.byName[string(name)] = kind
		}
		w.latest, w.scratch, w.latestKind = name, w.latest, kind
	}
	w.kinds[row] = w.latestKind
}

func (w *writer) kindOf(row int32) int32  { return w.kinds[row] }
func (w *writer) shapeOf(row int32) shape { return w.shapes[w.kinds[row]] }

// writeEach queues the records up to the first that cordon itself refuses, and returns that refusal.
func (w *writer) writeEach(change *sinks.Change) error {
	apply, misfit := newFitter(w.rows).upToMisfit(change.Apply)
	if refusal := cmp.Or(w.writeRecords(apply, change.Singly || len(change.Apply) == 1), misfit); refusal != nil {
		return refusal
	}
	return nil
}

func (w *writer) writeRecords(apply []int32, singly bool) *sinks.Rejection {
	// most keeps look-ups in proportion when each settles only a few records.
	for most := len(apply); len(apply) > 0 && w.err == nil; {
		piece := w.fitting(w.rows, apply[:min(most, len(apply))])
		if singly && w.Coupling == sinks.Entangled && w.Semantics != policy.Append {
			piece = piece[:1]
		}
		n, refusal := w.writePiece(piece, singly)
		if refusal != nil {
			return refusal
		}
		apply = apply[n:]
		most = 4 * n
	}
	return nil
}

// writePiece returns how many of the records it has queued.
func (w *writer) writePiece(piece []int32, singly bool) (int, *sinks.Rejection) {
	if w.planBlindly(piece, singly) {
		w.queue(piece, nil, singly)
		return len(piece), nil
	}
	links := w.link(piece)
	n, refusal := w.planByStored(piece, links, singly)
	if n > 0 {
		w.queue(piece[:n], links, singly)
	}
	return n, refusal
}

// planBlindly plans records without knowing which rows are stored, and reports whether that is right for them.
func (w *writer) planBlindly(piece []int32, singly bool) bool {
	v := insertOrUpdate
	if w.Semantics == policy.Append || w.rows.Ops[piece[0]] == sinks.Truncate {
		v = insert
	} else if singly || w.Triggers || w.Judged() { // a single record's error must be the one that its own statement gives
		return false
	}
	for _, row := range piece {
		w.plan(row, v)
		if w.shapeOf(row).misleads {
			return false
		}
	}
	return true
}

// planUpdate plans a record whose row is stored and locked. An insert that finds the row is cheaper than a join, if it can be prepared.
func (w *writer) planUpdate(row int32, singly bool) {
	if !singly && w.Coupling == sinks.Independent {
		w.plan(row, insertOrUpdate)
		if !w.shapeOf(row).misleads {
			return
		}
	}
	w.plan(row, update)
}

// proposesWell reports whether the row that ON DUPLICATE KEY tries to insert, and checks, is as good as the one that it would store.
func (w *writer) proposesWell(s shape) bool {
	// A row's history keeps only one version from each statement.
	if strings.Contains(w.Fingerprint, keepsHistory) {
		return false
	}
	absent := func(column int) bool { return s.has[column] == 0 }
	computes := slices.ContainsFunc(w.Columns, func(c sinks.Column) bool { return c.Generated })
	for column := range w.Columns {
		switch c := &w.Columns[column]; {
		case c.Identity && !w.InKey(column), c.Unique && w.Coupling == sinks.Entangled:
			return false
		case absent(column) && (w.AbsenceMatters(column, absent) || w.omitted[column]):
			return false
		case !absent(column) && w.Adds[column] && (c.Unsigned || c.Most != 0 || computes || w.Checked(column)):
			return false
		}
	}
	return true
}

// queue splits planned rows into statements. links is nil if they were planned blindly.
func (w *writer) queue(piece []int32, links sinks.Links, singly bool) {
	// The server takes an insert's rows one at a time, so only the other statements must keep out repeats.
	runs := slices.Collect(sinks.Runs(piece, func(first, row int32) bool {
		s := w.shapeOf(row)
		return !singly && w.kinds[row] == w.kinds[first] &&
			(s.verb == insert || s.verb == insertOrUpdate || links.Before(row) < first && w.commutes(s))
	}))
	const fewRuns = 8
	if len(runs) > fewRuns && !singly && w.maySort(piece) {
		if links == nil {
			links = w.link(piece)
		}
		w.blame(sinks.NoRow)
		for _, some := range sinks.Rounds(piece, links, w.kindOf) {
			w.statement(some)
		}
		return
	}
	for _, run := range runs {
		if singly {
			w.blame(run[0])
		} else {
			w.blame(sinks.NoRow)
		}
		w.statement(run)
	}
}

// maySort reports whether records of different rows may overtake each other.
func (w *writer) maySort(piece []int32) bool {
	return w.Coupling == sinks.Independent && w.Semantics != policy.Append && !w.Numbered() && !w.rows.DeletesKeepOrder(piece)
}

// commutes reports whether updates or deletes of different rows may be made in whatever order the server likes.
func (w *writer) commutes(s shape) bool {
	if w.Coupling == sinks.Ordered && s.verb == update {
		return !slices.ContainsFunc(w.assigned(s), func(column int) bool { return w.Columns[column].Unique })
	}
	return w.Coupling != sinks.Entangled && (s.verb != remove || !w.OrderedDeletes)
}
