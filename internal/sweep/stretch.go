package sweep

import (
	"bytes"
	"fmt"
	"slices"

	"cordon/policy"
	"cordon/sinks"
)

// A stretcher knows how to turn a sample's decoded rows into others.
// It works on columns and not on bytes, so it serves every format.
type stretcher struct {
	*sample
	// key is nil if the database numbers the rows, or they have no key. unique are for the other UNIQUEs.
	key    *mint
	unique []*mint
	// version is nil without --version-column.
	version *mint
	// needed are the values that a row must start with, where a record is only a change to it.
	needed []setting
	// deltas are the columns that are added to.
	deltas []int
}

// A setting is a value for a column.
type setting struct {
	column int
	cell
}

func newStretcher(s *sample, unique [][]string) (*stretcher, error) {
	t, x := s.Rows.Target, &stretcher{sample: s}
	absent := func(column int) bool { return s.Rows.Presence(s.writes[0], column) == sinks.Absent }
	if len(t.Key) > 0 && !slices.ContainsFunc(t.Key, absent) {
		x.key = bestMint(s, t.Key)
		if x.key == nil {
			return nil, fmt.Errorf("cannot make up primary keys of type %s; cordon bench needs a number, a text, a UUID, bytes or a time in the key", t.Columns[t.Key[0]].Declared)
		}
	}
	for _, names := range unique {
		var columns []int
		for _, name := range names {
			if column, found := t.Find(name); found {
				columns = append(columns, column)
			}
		}
		varies := func(m *mint) bool { return m != nil && slices.Contains(columns, m.column) }
		// The other parts of the key must stay as they are, or a row would not be found again.
		if m := bestMint(s, slices.DeleteFunc(slices.Clone(columns), t.InKey)); m != nil && !varies(x.key) && !slices.ContainsFunc(x.unique, varies) {
			x.unique = append(x.unique, m)
		}
	}
	if t.Version != sinks.NoColumn {
		x.version = newMint(s, t.Version)
		x.version.scattered = false
	}
	for column := range t.Columns {
		c := &t.Columns[column]
		if c.Required() && t.Semantics != policy.Upsert && t.Semantics != policy.Append {
			x.needed = append(x.needed, setting{column, s.values(column)[0]})
		}
		if t.Adds[column] {
			x.deltas = append(x.deltas, column)
		}
	}
	return x, nil
}

// putStep replaces a number with the smallest step up or down. A decimal keeps its count of digits after the point, which a sink may care about.
func putStep(rows *sinks.Rows, row int32, column int, sign int64, buffer *[]byte) {
	c := &rows.Target.Columns[column]
	if c.Kind != sinks.Decimal || rows.Presence(row, column) != sinks.Present {
		whole(c, sign).put(rows, row, column)
		return
	}
	_, fraction, _ := bytes.Cut(rows.Bytes(row, column), []byte("."))
	step := (*buffer)[:0]
	if sign < 0 {
		step = append(step, '-')
	}
	if len(fraction) > 0 {
		step = append(step, "0."...)
	}
	for range len(fraction) - 1 {
		step = append(step, '0')
	}
	step = append(step, '1')
	rows.SetBytes(row, column, step)
	*buffer = step
}

// A spoiler changes a decoded row so that the database may refuse it.
type spoiler func(rows *sinks.Rows, row int32, buffer *[]byte)

// spoilers returns guesses at what the table's constraints refuse: a negative number, an empty text, or the first row's unique value.
func (x *stretcher) spoilers() (all []spoiler) {
	t := x.Rows.Target
	for column := range t.Columns {
		c := &t.Columns[column]
		switch {
		case t.InKey(column) || column == t.Version || column == t.State || x.Rows.Presence(x.writes[0], column) != sinks.Present:
		case c.Kind == sinks.Int, c.Kind == sinks.Float, c.Kind == sinks.Decimal:
			all = append(all, func(rows *sinks.Rows, row int32, buffer *[]byte) { putStep(rows, row, column, -1, buffer) })
		case c.Kind == sinks.Text && c.Labels == nil:
			all = append(all, func(rows *sinks.Rows, row int32, _ *[]byte) { rows.SetString(row, column, "") })
		}
	}
	for _, m := range x.unique {
		all = append(all, func(rows *sinks.Rows, row int32, buffer *[]byte) { m.put(rows, row, 0, buffer) })
	}
	return all
}

// anyMove lets a row start in each of a machine's states, and move between any two.
// A sample begins in the middle of its rows' lives, and the scratch table has none of them.
func anyMove(m policy.Machine) (free policy.Machine) {
	for _, move := range m.Moves() {
		free.Initial = append(free.Initial, move.From, move.To)
	}
	slices.Sort(free.Initial)
	free.Initial = slices.DeleteFunc(slices.Compact(free.Initial), func(state string) bool { return state == "" })
	for _, from := range free.Initial {
		for _, to := range free.Initial {
			if from != to {
				free.Transitions = append(free.Transitions, policy.Transition{From: from, To: to})
			}
		}
	}
	return free
}
