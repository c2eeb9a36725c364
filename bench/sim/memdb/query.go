package memdb

import (
	"slices"
	"strconv"
)

// A query is a SELECT.
type query struct {
	from          func(*frame) []Row
	outputs       []expr
	names         []string
	where, having expr
	grouped       bool
	groupBy       []expr
	orderBy       []expr
	// descending is by term of orderBy.
	descending    []bool
	limit, offset int
}

func (p *parser) query() *query {
	p.want("SELECT")
	p.scope = &scope{outer: p.scope}
	defer func() { p.scope = p.scope.outer }()
	// The outputs come first, but name what follows them.
	q, outputs := &query{limit: -1}, p.at
	p.skipTo("FROM")
	p.want("FROM")
	q.from = p.joins()
	rest := p.at
	p.at = outputs
	p.outputs(q)
	p.at = rest
	q.where = p.clause("WHERE")
	if p.take("GROUP", "BY") {
		q.groupBy = list(p, func() expr { return p.term(q) })
	}
	q.having = p.clause("HAVING")
	if p.take("ORDER", "BY") {
		q.orderBy = list(p, func() expr {
			term := p.term(q)
			q.descending = append(q.descending, p.take("DESC"))
			return term
		})
	}
	if p.take("LIMIT") {
		q.limit = int(p.sum()(nil).(int64))
	}
	if p.take("OFFSET") {
		q.offset = int(p.sum()(nil).(int64))
	}
	q.grouped = p.scope.aggregates || q.groupBy != nil
	return q
}

func (p *parser) outputs(q *query) {
	if p.take("*") {
		for _, name := range p.scope.names {
			q.outputs, q.names = append(q.outputs, p.reference(name, p.scope)), append(q.names, name)
		}
	} else {
		q.outputs = list(p, func() expr {
			e := p.expr()
			if p.take("AS") {
				p.next()
			}
			q.names = append(q.names, p.tokens[p.at-1])
			return e
		})
	}
	p.want("FROM")
}

// clause reads a condition that may be left out.
func (p *parser) clause(word string) expr {
	if p.take(word) {
		return p.expr()
	}
	return constant(true)
}

// term reads an expression, or the number of an output.
func (p *parser) term(q *query) expr {
	if n, err := strconv.Atoi(p.peek()); err == nil {
		p.next()
		return q.outputs[n-1]
	}
	return p.expr()
}

func (p *parser) joins() func(*frame) []Row {
	left := p.source()
	outer := p.take("LEFT")
	if !p.take("JOIN") {
		return left
	}
	split := len(p.scope.names)
	right := p.source()
	on, width := p.clause("ON"), len(p.scope.names)
	return func(f *frame) (rows []Row) {
		others := right(f)
		f.row = make(Row, width)
		for _, row := range left(f) {
			copy(f.row, row)
			before := len(rows)
			for _, other := range others {
				if copy(f.row[split:], other); on(f) == true {
					rows = append(rows, slices.Clone(f.row))
				}
			}
			if outer && len(rows) == before {
				rows = append(rows, slices.Concat(row, make(Row, width-split)))
			}
		}
		return rows
	}
}

func (p *parser) source() func(*frame) []Row {
	if p.peek() == "(" {
		q := bracketed(p, p.query)
		p.scope.add(p.alias(""), q.names)
		return q.rows
	}
	s := p.table()
	p.scope.add(p.alias(s.Name), s.names())
	return func(f *frame) []Row { return f.db.tables[s.Name].rows }
}

// alias goes by the habit of writing keywords in capitals.
func (p *parser) alias(otherwise string) string {
	if word := p.peek(); word >= "a" {
		return p.next()
	}
	return otherwise
}

func (q *query) rows(outer *frame) []Row {
	f := &frame{db: outer.db, args: outer.args, outer: outer}
	all := q.from(f)
	found := make([]Row, 0, len(all))
	for _, f.row = range all {
		if q.where(f) == true {
			found = append(found, f.row)
		}
	}
	// A group stands for its first row.
	var groups [][]Row
	if q.grouped {
		groups = q.groups(f, found)
	} else {
		groups = slices.AppendSeq(make([][]Row, 0, len(found)), slices.Chunk(found, 1))
	}
	if other := *f; q.orderBy != nil {
		slices.SortStableFunc(groups, func(a, b []Row) int { return differ(q.orderBy, q.descending, f.on(a), other.on(b)) })
	}
	groups = groups[min(q.offset, len(groups)):]
	if q.limit >= 0 {
		groups = groups[:min(q.limit, len(groups))]
	}
	rows, cells := make([]Row, len(groups)), make(Row, 0, len(groups)*len(q.outputs))
	for i, group := range groups {
		f.on(group)
		for _, output := range q.outputs {
			cells = append(cells, output(f))
		}
		rows[i], cells = cells, cells[len(cells):]
	}
	return rows
}

func (f *frame) on(group []Row) *frame {
	if f.group = group; len(group) > 0 {
		f.row = group[0]
	}
	return f
}

func differ(terms []expr, descending []bool, a, b *frame) int {
	for i, term := range terms {
		if order := compare(term(a), term(b)); order != 0 && descending != nil && descending[i] {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

func (q *query) groups(f *frame, members []Row) (groups [][]Row) {
	if q.groupBy == nil {
		return [][]Row{members}
	}
	other := *f
	for _, other.row = range members {
		i := slices.IndexFunc(groups, func(group []Row) bool { return differ(q.groupBy, nil, f.on(group), &other) == 0 })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], other.row)
	}
	return slices.DeleteFunc(groups, func(group []Row) bool { return q.having(f.on(group)) != true })
}
