package sinks

import (
	"iter"
	"maps"
	"slices"
)

// Links is Rows.Prev, or a sink's own better knowledge of which rows repeat.
type Links []int32

// Before returns the last row before one that may have the same key, or NoRow.
// Rows that were never linked have no repeats.
func (l Links) Before(row int32) int32 {
	if len(l) == 0 {
		return NoRow
	}
	return l[row]
}

// Runs splits rows, in log order, wherever one cannot join the statement that another began.
func Runs(apply []int32, joins func(first, row int32) bool) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for rest := apply; len(rest) > 0; {
			n := 1
			for n < len(rest) && joins(rest[0], rest[n]) {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// DeletesKeepOrder reports whether some rows have deletes that must not overtake each other.
func (r *Rows) DeletesKeepOrder(some []int32) bool {
	if !r.Target.OrderedDeletes {
		return false
	}
	isDelete := func(row int32) bool { return r.Ops[row] == Delete }
	first := slices.IndexFunc(some, isDelete)
	return first >= 0 && slices.ContainsFunc(some[first+1:], isDelete)
}

// Rounds splits Independent rows into statements: each key's first record goes
// in the first round, its second in the next, and so on. Within a round, each
// kind has a statement of its own.
func Rounds(apply []int32, links Links, kind func(row int32) int32) [][]int32 {
	first := apply[0]
	if usual := kind(first); !slices.ContainsFunc(apply, func(row int32) bool { return kind(row) != usual || links.Before(row) >= first }) {
		return [][]int32{apply}
	}
	// written counts the records of a row that are applied, up to and with each index.
	written := make([]int32, apply[len(apply)-1]+1-first)
	byTurn := map[int64][]int32{}
	for row := first; len(apply) > 0; row++ {
		var round int32
		if prev := links.Before(row); prev >= first {
			round = written[prev-first]
		}
		written[row-first] = round
		if row == apply[0] {
			apply = apply[1:]
			written[row-first]++
			turn := int64(round)<<32 | int64(kind(row))
			byTurn[turn] = append(byTurn[turn], row)
		}
	}
	statements := make([][]int32, 0, len(byTurn))
	for _, turn := range slices.Sorted(maps.Keys(byTurn)) {
		statements = append(statements, byTurn[turn])
	}
	return statements
}
