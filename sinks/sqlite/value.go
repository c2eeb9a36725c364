package sqlite

import (
	"database/sql/driver"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"cordon/policy"
	"cordon/sinks"
)

// cell returns a cell as SQLite should store it. The value is valid until the next statement is started.
func (b *binding) cell(row int32, column int) driver.Value {
	if b.Columns[column].Kind == sinks.Decimal && b.rows.Presence(row, column) == sinks.Present {
		return number(b.rows.Bytes(row, column))
	}
	return b.args.Cell(b.rows, row, column)
}

// number returns a plain decimal as an integer if it is one, or else as the nearest float.
func number(decimal []byte) driver.Value {
	text := sinks.Borrow(sinks.TrimFraction(decimal))
	if !strings.Contains(text, ".") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	}
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

// add returns stored plus delta. SQLite's own + would turn 0.1 + 0.2 into
// 0.30000000000000004, and an integer that overflows into a float.
func add(c *sinks.Column, stored, delta driver.Value) (driver.Value, error) {
	if stored == nil {
		return delta, nil
	}
	x, xIsInt := stored.(int64)
	y, yIsInt := delta.(int64)
	if xIsInt && yIsInt && c.Kind == sinks.Int && (x+y > x) == (y > 0) {
		return x + y, nil
	}
	if sum, ok := addSmall(c, stored, delta); ok {
		return sum, nil
	}
	// A float prints as the shortest decimal that gives it, which is the one that was stored.
	sum, ok := new(big.Rat).SetString(fmt.Sprint(stored))
	if !ok {
		return nil, badSum(c, "the stored value is not a number")
	}
	addend, _ := new(big.Rat).SetString(fmt.Sprint(delta))
	digits, _ := sum.Add(sum, addend).FloatPrec()
	text := sum.FloatString(digits)
	if c.Kind == sinks.Float {
		if f, _ := sum.Float64(); !math.IsInf(f, 0) {
			return f, nil
		}
	} else if c.Kind == sinks.Decimal && c.HoldsDecimal([]byte(text)) {
		return number([]byte(text)), nil
	}
	return nil, badSum(c, "the sum does not fit "+c.Declared)
}

// addSmall adds decimals as whole numbers of their smallest unit, if a float holds each of them exactly.
func addSmall(c *sinks.Column, stored, delta driver.Value) (driver.Value, bool) {
	const usualScale = 6
	precision, scale := min(c.Precision, doubleDigits), c.Scale
	if c.Precision == 0 {
		precision, scale = doubleDigits, usualScale
	}
	if c.Kind != sinks.Decimal || scale > precision {
		return nil, false
	}
	one, limit := math.Pow10(scale), math.Pow10(precision)
	var sum float64
	for _, value := range [...]driver.Value{stored, delta} {
		f, ok := value.(float64)
		if n, whole := value.(int64); whole {
			f, ok = float64(n), true
		}
		units := math.Round(f * one)
		sum += units
		if !ok || units/one != f || math.Abs(units) >= limit || math.Abs(sum) >= limit {
			return nil, false
		}
	}
	sum /= one
	if sum == math.Trunc(sum) {
		return int64(sum), true
	}
	return sum, true
}

func badSum(c *sinks.Column, why string) error {
	return refuse(policy.Failure{Class: policy.Schema, Code: "out_of_range", Subject: c.Name,
		Message: fmt.Sprintf("cannot add to column %q: %s", c.Name, why)})
}
