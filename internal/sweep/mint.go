package sweep

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"cordon/sinks"
)

// A cell is a value of a column, as sinks.Rows holds it.
type cell struct {
	number int64
	bytes  []byte
}

func cellAt(rows *sinks.Rows, row int32, column int) cell {
	if rows.Target.Columns[column].Kind.Numeric() {
		return cell{number: rows.Number(row, column)}
	}
	return cell{bytes: rows.Bytes(row, column)}
}

func (c cell) put(rows *sinks.Rows, row int32, column int) {
	if rows.Target.Columns[column].Kind.Numeric() {
		rows.SetNumber(row, column, c.number)
	} else {
		rows.SetBytes(row, column, c.bytes)
	}
}

func (c cell) compare(other cell) int {
	return cmp.Or(cmp.Compare(c.number, other.number), bytes.Compare(c.bytes, other.bytes))
}

// whole returns a whole number as a cell of a column of numbers.
func whole(c *sinks.Column, n int64) cell {
	switch c.Kind {
	case sinks.Float:
		return cell{number: int64(math.Float64bits(float64(n)))}
	case sinks.Decimal:
		return cell{bytes: strconv.AppendInt(nil, n, 10)}
	}
	return cell{number: n}
}

// values returns what the first record of each row has in a column or, if none has it, a value of its kind.
func (s *sample) values(column int) (all []cell) {
	for _, i := range s.first {
		if s.Rows.Presence(i, column) == sinks.Present {
			all = append(all, cellAt(&s.Rows, i, column))
		}
	}
	switch c := &s.Rows.Target.Columns[column]; {
	case len(all) > 0:
		return all
	case len(c.Labels) > 0:
		return []cell{{bytes: []byte(c.Labels[0])}}
	case c.Kind == sinks.UUID:
		return []cell{{bytes: make([]byte, 16)}}
	case c.Kind == sinks.JSON, c.Element != nil:
		return []cell{{bytes: []byte("{}")}}
	case c.Kind == sinks.Timestamp:
		return []cell{{number: 1e15}} // MySQL's start after 1970
	case c.Kind.Numeric():
		return []cell{whole(c, 1)}
	}
	return []cell{{bytes: []byte("1")}}
}

// A mint makes different values of a column, which look like the sample's. It
// makes them rise if those do, and otherwise scatters them, as an index would feel it.
type mint struct {
	*sinks.Column
	column int
	// supply is how many it can make: a power of two, or 0 for a kind that it cannot.
	supply    int64
	scattered bool
	// variety is how many different ones the sample has.
	variety int
	// A number is base and so many steps. Bytes are the pattern, with width of them replaced from at.
	base, step int64
	pattern    []byte
	at, width  int
}

// plenty is a supply that no run uses up.
const plenty = 1 << 24

func newMint(s *sample, column int) *mint {
	m := &mint{Column: &s.Rows.Target.Columns[column], column: column, step: 1}
	values := s.values(column)
	m.scattered = !rise(values)
	slices.SortFunc(values, cell.compare)
	values = slices.CompactFunc(values, func(a, b cell) bool { return a.compare(b) == 0 })
	m.variety = len(values)
	m.base = values[0].number
	m.pattern = values[len(values)/2].bytes
	most := int64(1) << 32
	switch m.Kind {
	case sinks.Int, sinks.Float, sinks.Decimal:
		largest := largest(m.Column)
		most = min(most, largest)
		if m.Kind != sinks.Int || m.base < 1 || m.base > largest-most {
			m.base = 1
		}
	case sinks.Timestamp:
		most, m.step = 1<<28, int64(math.Pow10(6-m.Scale))
	case sinks.Date:
		most = 1 << 20
	case sinks.UUID:
		m.width = 4
		if !m.scattered {
			m.at = len(m.pattern) - m.width
		}
	case sinks.Text, sinks.Bytes:
		most = m.cut(values[0].bytes, values[len(values)-1].bytes)
	default:
		most = 0
	}
	if most > 1 && m.Labels == nil {
		m.supply = 1 << (bits.Len64(uint64(most)) - 1)
	}
	return m
}

// rise reports whether values mostly do, over a quarter of their length.
func rise(values []cell) bool {
	rising := 0
	apart := max(1, len(values)/4)
	for i := apart; i < len(values); i++ {
		if values[i-apart].compare(values[i]) < 0 {
			rising++
		}
	}
	return rising*5 >= (len(values)-apart)*4
}

// largest is a whole number that a column of numbers surely takes.
func largest(c *sinks.Column) int64 {
	switch {
	case c.Kind == sinks.Decimal && c.Precision > 0:
		return int64(math.Pow10(min(15, c.Precision-c.Scale))) - 1
	case c.Kind == sinks.Int && c.Most > 0:
		return c.Most
	case c.Kind == sinks.Int:
		return math.MaxInt64 >> (64 - c.Bits)
	case c.Bits == 32:
		return 1 << 24
	}
	return 1 << 50
}

// cut puts hexadecimal digits after what the lowest and the highest value start
// with, and keeps the rest, so that a CHECK on the form holds. It returns the supply.
func (m *mint) cut(lowest, highest []byte) int64 {
	room := math.MaxInt
	if m.Length > 0 {
		room = m.Length
	} else if m.Most > 0 {
		room = int(m.Most)
	}
	m.width = min(8, room)
	for m.at < min(len(lowest), len(highest), room-m.width) && lowest[m.at] == highest[m.at] && lowest[m.at] < 0x80 {
		m.at++
	}
	// A binary key has no words to keep. A text gives up the word that varies, as far as the digits reach.
	end := m.at
	for end < min(len(m.pattern), m.at+m.width) && (m.Kind == sinks.Bytes || isAlphanumeric(m.pattern[end])) {
		end++
	}
	m.pattern = slices.Concat(m.pattern[:m.at], make([]byte, m.width), m.pattern[end:])
	if len(m.pattern) > room {
		m.pattern = m.pattern[:m.at+m.width]
	}
	return 1 << (4 * m.width)
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// put gives a row the nth value. buffer is for reuse.
func (m *mint) put(rows *sinks.Rows, row int32, n int64, buffer *[]byte) {
	if m.scattered {
		n *= 0x9e3779b1 // odd, so no two meet
	}
	n &= m.supply - 1
	value := (*buffer)[:0]
	value = append(value, m.pattern...)
	switch m.Kind {
	case sinks.Decimal:
		value = strconv.AppendInt(value[:0], m.base+n, 10)
	case sinks.UUID:
		binary.BigEndian.PutUint32(value[m.at:], uint32(n))
	case sinks.Text, sinks.Bytes:
		for i := m.at + m.width - 1; i >= m.at; i, n = i-1, n>>4 {
			value[i] = "0123456789abcdef"[n&15]
		}
	default:
		whole(m.Column, m.base+n*m.step).put(rows, row, m.column)
		return
	}
	rows.SetBytes(row, m.column, value)
	*buffer = value
}

// bestMint returns that of the column which tells rows apart best, or nil if none can.
func bestMint(s *sample, columns []int) (best *mint) {
	for _, column := range columns {
		m := newMint(s, column)
		if m.supply == 0 || m.Generated {
			continue
		}
		if best == nil || min(m.supply, plenty) > min(best.supply, plenty) || min(m.supply, plenty) == min(best.supply, plenty) && m.variety > best.variety {
			best = m
		}
	}
	return best
}
