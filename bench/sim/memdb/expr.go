package memdb

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An expr gives NULL for a condition that is unknown, as SQL does.
type expr func(*frame) Value

func constant(v Value) expr { return func(*frame) Value { return v } }

func (p *parser) expr() expr {
	return p.junction("OR", true, func() expr { return p.junction("AND", false, p.condition) })
}

// junction reads terms of which one decisive value settles all.
func (p *parser) junction(word string, decisive bool, term func() expr) expr {
	terms := []expr{term()}
	for p.take(word) {
		terms = append(terms, term())
	}
	return joined(decisive, terms...)
}

func joined(decisive bool, terms ...expr) expr {
	if len(terms) == 1 {
		return terms[0]
	}
	return func(f *frame) Value {
		var result Value = !decisive
		for _, term := range terms {
			if truth, known := term(f).(bool); !known {
				result = nil
			} else if truth == decisive {
				return decisive
			}
		}
		return result
	}
}

func not(e expr) expr { return unary(e, func(v Value) Value { return v == false }) }

func unary(e expr, apply func(Value) Value) expr {
	return func(f *frame) Value {
		if v := e(f); v != nil {
			return apply(v)
		}
		return nil
	}
}

func binary(left, right expr, apply func(a, b Value) Value) expr {
	return func(f *frame) Value {
		if a, b := left(f), right(f); a != nil && b != nil {
			return apply(a, b)
		}
		return nil
	}
}

// comparisons say whether each holds for less, equal and greater.
var comparisons = map[string][3]bool{"<": {0: true}, "=": {1: true}, ">": {2: true}, "<=": {true, true}, ">=": {1: true, 2: true}, "<>": {0: true, 2: true}}

func comparison(left expr, operator string, right expr) expr {
	holds := comparisons[operator]
	return binary(left, right, func(a, b Value) Value { return holds[compare(a, b)+1] })
}

func (p *parser) condition() expr {
	if p.take("NOT") {
		return not(p.condition())
	}
	left := p.sum()
	switch _, compares := comparisons[p.peek()]; {
	case compares:
		return comparison(left, p.next(), p.sum())
	case p.take("IS", "NULL"):
		return func(f *frame) Value { return left(f) == nil }
	case p.take("IS", "NOT", "NULL"):
		return func(f *frame) Value { return left(f) != nil }
	case p.take("LIKE"):
		return binary(left, p.sum(), like)
	case p.take("IN"):
		return p.in(left)
	case p.take("NOT", "IN"):
		return not(p.in(left))
	case p.take("BETWEEN"):
		from := comparison(left, ">=", p.sum())
		p.want("AND")
		return joined(false, from, comparison(left, "<=", p.sum()))
	}
	return left
}

// like takes every pattern as one of the form %text%.
func like(text, pattern Value) Value {
	return strings.Contains(text.(string), strings.Trim(pattern.(string), "%"))
}

func (p *parser) in(left expr) expr {
	return joined(true, bracketed(p, func() []expr { return list(p, func() expr { return comparison(left, "=", p.sum()) }) })...)
}

func (p *parser) sum() expr {
	e := p.operand()
	for p.peek() == "+" || p.peek() == "-" {
		sign := 1 - 2*count(p.next() == "-")
		e = binary(e, p.operand(), func(a, b Value) Value { return a.(int64) + sign*b.(int64) })
	}
	return e
}

func (p *parser) operand() expr {
	switch {
	case p.peek() == "-":
		return constant(int64(0))
	case p.take("NULL"):
		return constant(nil)
	case p.take("CASE"):
		return p.cases()
	case p.take("EXISTS"):
		q := bracketed(p, p.query)
		return func(f *frame) Value { return len(q.rows(f)) > 0 }
	case p.peek() == "(":
		return bracketed(p, p.inner)
	}
	word := p.next()
	if n, err := strconv.ParseInt(word, 10, 64); err == nil {
		return constant(n)
	} else if n, err := strconv.Atoi(strings.TrimPrefix(word, "$")); err == nil {
		return func(f *frame) Value { return f.args[n-1] }
	} else if strings.HasPrefix(word, "'") {
		return constant(strings.ReplaceAll(word[1:len(word)-1], "''", "'"))
	} else if p.peek() == "(" {
		return bracketed(p, func() expr { return p.call(strings.ToLower(word)) })
	}
	return p.reference(word, p.scope)
}

func (p *parser) inner() expr {
	if p.peek() != "SELECT" {
		return p.expr()
	}
	q := p.query()
	return func(f *frame) Value {
		if rows := q.rows(f); len(rows) > 0 {
			return rows[0][0]
		}
		return nil
	}
}

func (p *parser) cases() expr {
	if !p.take("WHEN") {
		otherwise := constant(nil)
		if p.take("ELSE") {
			otherwise = p.expr()
		}
		p.want("END")
		return otherwise
	}
	when := p.expr()
	p.want("THEN")
	then, otherwise := p.expr(), p.cases()
	return func(f *frame) Value {
		if when(f) == true {
			return then(f)
		}
		return otherwise(f)
	}
}

func (p *parser) reference(word string, s *scope) expr {
	if s == nil {
		p.fail()
	}
	for i, name := range s.names {
		if word == name || word == s.tables[i]+"."+name {
			return func(f *frame) Value { return f.row[i] }
		}
	}
	outer := p.reference(word, s.outer)
	return func(f *frame) Value { return outer(f.outer) }
}

// aggregates take the values that are not NULL, of which there is at least one.
var aggregates = map[string]func(Row) Value{
	"count": func(values Row) Value { return int64(len(values)) },
	"min":   func(values Row) Value { return slices.MinFunc(values, compare) },
	"max":   func(values Row) Value { return slices.MaxFunc(values, compare) },
	"sum": func(values Row) Value {
		var sum int64
		for _, v := range values {
			sum += v.(int64)
		}
		return sum
	},
}

func (p *parser) call(name string) expr {
	args := []expr{constant(true)}
	if !p.take("*") {
		args = list(p, p.expr)
	}
	switch {
	case name == "length":
		return unary(args[0], func(v Value) Value { return int64(utf8.RuneCountInString(v.(string))) })
	case name == "substr" && args[1](nil) == int64(1):
		return binary(args[0], args[2], func(v, n Value) Value { return v.([]byte)[:min(len(v.([]byte)), int(n.(int64)))] })
	case name == "coalesce" && len(args) == 2:
		return func(f *frame) Value {
			if v := args[0](f); v != nil {
				return v
			}
			return args[1](f)
		}
	case aggregates[name] == nil:
		p.fail()
	}
	p.scope.aggregates = true
	return func(f *frame) Value {
		var values Row
		member := *f
		for _, member.row = range f.group {
			if v := args[0](&member); v != nil {
				values = append(values, v)
			}
		}
		if len(values) == 0 && name != "count" {
			return nil
		}
		return aggregates[name](values)
	}
}
