package sqlite

import "cordon/sinks"

// valuesAtOnce is about where a longer statement stops being cheaper.
const valuesAtOnce = 256

// A binding is the arguments of one statement.
type binding struct {
	*sinks.Target
	rows *sinks.Rows
	// given are the columns that the statement sets, and reset those that it gives their defaults.
	given, reset []int
	args         sinks.Arguments
}

// clear starts on another statement.
func (b *binding) clear() {
	b.given, b.reset = b.given[:0], b.reset[:0]
	b.args.Reset()
}

func (b *binding) bindCells(row int32, columns []int) {
	for _, column := range columns {
		b.args.Add(b.cell(row, column))
	}
}

// choose lists the columns that a record gives, and those that it resets if its row is stored.
func (b *binding) choose(row int32) {
	for column := range b.Columns {
		if b.rows.Presence(row, column) != sinks.Absent {
			b.given = append(b.given, column)
		} else if b.Resets(column) {
			b.reset = append(b.reset, column)
		}
	}
}

// bindRun binds the first of some writes, and as many of the next as can share its statement. It returns how many.
func (b *binding) bindRun(some []int32) int {
	b.clear()
	b.choose(some[0])
	n := 1
	for n < len(some) && len(b.given) > 0 && (n+1)*len(b.given) <= valuesAtOnce && b.sameFields(some[0], some[n]) {
		n++
	}
	for _, row := range some[:n] {
		b.bindCells(row, b.given)
	}
	return n
}

func (b *binding) sameFields(one, other int32) bool {
	for column := range b.Columns {
		if (b.rows.Presence(one, column) == sinks.Absent) != (b.rows.Presence(other, column) == sinks.Absent) {
			return false
		}
	}
	return b.rows.Ops[one] == b.rows.Ops[other]
}
