package sinks

import (
	"database/sql/driver"
	"unsafe"
)

// Borrow returns a text without copying it, for a driver that makes its own copy before it returns.
func Borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Arguments are the values of one statement, for a sink that calls its driver
// itself. database/sql would copy and convert each of them again.
type Arguments struct {
	Values []driver.NamedValue
	// spelt holds the texts that are not in the rows.
	spelt []byte
}

// Reset starts on another statement.
func (a *Arguments) Reset() { a.Values, a.spelt = a.Values[:0], a.spelt[:0] }

// Add adds the next value.
func (a *Arguments) Add(value driver.Value) {
	a.Values = append(a.Values, driver.NamedValue{Ordinal: len(a.Values) + 1, Value: value})
}

// Cell returns a cell as a value that is valid until Reset. An absent one is NULL, and a decimal is text.
func (a *Arguments) Cell(rows *Rows, row int32, column int) driver.Value {
	if rows.Presence(row, column) != Present {
		return nil
	}
	switch rows.Target.Columns[column].Kind {
	case Int, Bool:
		return rows.Number(row, column)
	case Float:
		return rows.Float(row, column)
	case Date, Time, Timestamp, UUID:
		start := len(a.spelt)
		a.spelt = rows.AppendSpelt(a.spelt, row, column)
		return Borrow(a.spelt[start:])
	case Decimal:
		return Borrow(TrimFraction(rows.Bytes(row, column)))
	case Bytes:
		if value := rows.Bytes(row, column); len(value) > 0 {
			return value
		}
		return []byte{} // a nil slice would be NULL
	default:
		return Borrow(rows.Bytes(row, column))
	}
}
