package postgres

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"cordon/sinks"
)

// PostgreSQL counts time from 2000-01-01.
const (
	epochDays   = 10957
	epochMicros = epochDays * 86400 * 1_000_000
)

// A wireType is the type in which a column's values are sent.
type wireType struct {
	name string
	oid  uint32
}

var (
	wireBool = wireType{"bool", pgtype.BoolOID}
	wireInt4 = wireType{"int4", pgtype.Int4OID}
	wireText = wireType{"text", pgtype.TextOID}
)

func wireOf(c *sinks.Column) wireType {
	switch c.Kind {
	case sinks.Int:
		switch c.Bits {
		case 16:
			return wireType{"int2", pgtype.Int2OID}
		case 32:
			return wireInt4
		}
		return wireType{"int8", pgtype.Int8OID}
	case sinks.Float:
		if c.Bits == 32 {
			return wireType{"float4", pgtype.Float4OID}
		}
		return wireType{"float8", pgtype.Float8OID}
	case sinks.Bool:
		return wireBool
	case sinks.Date:
		return wireType{"date", pgtype.DateOID}
	case sinks.Time:
		return wireType{"time", pgtype.TimeOID}
	case sinks.Timestamp:
		if c.Zoned {
			return wireType{"timestamptz", pgtype.TimestamptzOID}
		}
		return wireType{"timestamp", pgtype.TimestampOID}
	case sinks.Decimal:
		return wireType{"numeric", pgtype.NumericOID}
	case sinks.UUID:
		return wireType{"uuid", pgtype.UUIDOID}
	case sinks.Bytes:
		return wireType{"bytea", pgtype.ByteaOID}
	default:
		return wireText
	}
}

var be = binary.BigEndian

// nullLength, which is -1, is the length of a NULL.
const nullLength = math.MaxUint32

// params builds a statement's parameters, in binary, in one reused buffer.
type params struct {
	buf []byte
	// ends has the end of each parameter in buf, or -1 for NULL.
	ends   []int
	values [][]byte
	// ascii escapes all other characters in text, for a database that may not have them.
	ascii bool
}

// reset leaves buf non-nil, since a nil slice of it would be NULL, not empty.
func (p *params) reset() { p.buf, p.ends = slices.Grow(p.buf[:0], 1), p.ends[:0] }

func (p *params) done() [][]byte {
	p.values = p.values[:0]
	start := 0
	for _, end := range p.ends {
		if end < 0 {
			p.values = append(p.values, nil)
			continue
		}
		p.values = append(p.values, p.buf[start:end])
		start = end
	}
	return p.values
}

func (p *params) end() { p.ends = append(p.ends, len(p.buf)) }

func (p *params) text(s string) {
	p.buf = append(p.buf, s...)
	p.end()
}

func (p *params) int8(n int64) {
	p.buf = be.AppendUint64(p.buf, uint64(n))
	p.end()
}

// A parameter for one row is a plain value, and for more an array.
func (p *params) header(wire wireType, n int) {
	const dimensions, mayHaveNulls, lowerBound = 1, 1, 1
	for _, word := range [...]uint32{dimensions, mayHaveNulls, wire.oid, uint32(n), lowerBound} {
		p.buf = be.AppendUint32(p.buf, word)
	}
}

// column adds the cells of some rows. Absent ones go as NULL.
func (p *params) column(rows *sinks.Rows, column int, some []int32) {
	c := &rows.Target.Columns[column]
	if len(some) == 1 {
		if rows.Presence(some[0], column) != sinks.Present {
			p.ends = append(p.ends, -1)
			return
		}
		p.buf = p.appendValue(p.buf, c, rows, some[0], column)
		p.end()
		return
	}
	p.array(rows, column, some)
}

func (p *params) array(rows *sinks.Rows, column int, some []int32) {
	c := &rows.Target.Columns[column]
	p.header(wireOf(c), len(some))
	buf := p.buf
	for _, row := range some {
		buf = be.AppendUint32(buf, nullLength)
		if rows.Presence(row, column) == sinks.Present {
			start := len(buf)
			buf = p.appendValue(buf, c, rows, row, column)
			be.PutUint32(buf[start-4:], uint32(len(buf)-start))
		}
	}
	p.buf = buf
	p.end()
}

// given adds whether each of some rows has a field for a column.
func (p *params) given(rows *sinks.Rows, column int, some []int32) {
	p.header(wireBool, len(some))
	for _, row := range some {
		p.buf = append(be.AppendUint32(p.buf, 1), min(1, byte(rows.Presence(row, column))))
	}
	p.end()
}

// numbers adds the rows' own indexes.
func (p *params) numbers(some []int32) {
	if len(some) > 1 {
		p.header(wireInt4, len(some))
	}
	for _, row := range some {
		if len(some) > 1 {
			p.buf = be.AppendUint32(p.buf, 4)
		}
		p.buf = be.AppendUint32(p.buf, uint32(row))
	}
	p.end()
}

func (p *params) appendValue(buf []byte, c *sinks.Column, rows *sinks.Rows, row int32, column int) []byte {
	if !c.Kind.Numeric() {
		value := rows.Bytes(row, column)
		switch {
		case c.Kind == sinks.Decimal:
			return appendNumeric(buf, value)
		case c.Kind == sinks.Text && p.ascii && !rows.Target.InKey(column): // a key must be found again
			return appendASCII(buf, value)
		}
		return append(buf, value...)
	}
	n := rows.Number(row, column)
	switch {
	case c.Kind == sinks.Timestamp:
		return be.AppendUint64(buf, uint64(n-epochMicros))
	case c.Kind == sinks.Date:
		return be.AppendUint32(buf, uint32(n-epochDays))
	case c.Kind == sinks.Bool:
		return append(buf, byte(n))
	case c.Kind == sinks.Float && c.Bits == 32:
		return be.AppendUint32(buf, math.Float32bits(float32(math.Float64frombits(uint64(n)))))
	case c.Bits == 32:
		return be.AppendUint32(buf, uint32(n))
	case c.Bits == 16:
		return be.AppendUint16(buf, uint16(n))
	}
	return be.AppendUint64(buf, uint64(n))
}

// unboundedSigns has the signs that stand for a whole value.
var unboundedSigns = map[string]uint64{"NaN": 0xc000, "Infinity": 0xd000, "-Infinity": 0xf000}

// appendNumeric writes a plain decimal as a count of digits, a weight, a sign,
// a scale, and the digits in base 10,000. The server strips zeros at both ends.
func appendNumeric(buf, text []byte) []byte {
	var sign uint16
	if text[len(text)-1] > '9' {
		return be.AppendUint64(buf, unboundedSigns[string(text)]<<16)
	}
	if text[0] == '-' {
		sign, text = 0x4000, text[1:]
	}
	whole, fraction := text, text[:0]
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		whole, fraction = text[:point], text[point+1:]
	}
	wholeGroups, fractionGroups := (len(whole)+3)/4, (len(fraction)+3)/4
	for _, word := range [...]uint16{uint16(wholeGroups + fractionGroups), uint16(wholeGroups - 1), sign, uint16(len(fraction))} {
		buf = be.AppendUint16(buf, word)
	}
	var group uint16
	for i, digit := range whole {
		group = group*10 + uint16(digit-'0')
		if (len(whole)-i)%4 == 1 {
			buf, group = be.AppendUint16(buf, group), 0
		}
	}
	for i := range fractionGroups * 4 {
		group *= 10
		if i < len(fraction) {
			group += uint16(fraction[i] - '0')
		}
		if i%4 == 3 {
			buf, group = be.AppendUint16(buf, group), 0
		}
	}
	return buf
}

// appendASCII escapes as JSON does, so that the ledger's JSON keeps its meaning.
func appendASCII(buf, text []byte) []byte {
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			buf = append(buf, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			buf = fmt.Appendf(buf, `\u%04x`, unit)
		}
	}
	return buf
}
