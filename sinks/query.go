package sinks

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A Query is a statement on the ledger.
type Query struct {
	SQL  string
	Args []any
}

// Prepend returns the query with some SQL before it, such as the SELECT that a WHERE belongs to.
func (q Query) Prepend(sql string) Query { return Query{sql + q.SQL, slices.Clip(q.Args)} }

// Append returns the query with some SQL after it.
func (q Query) Append(sql string) Query { return Query{q.SQL + sql, slices.Clip(q.Args)} }

// A Querier runs queries on the ledger.
type Querier interface {
	// Query calls each for every row. Parameters are $1, $2 and so on.
	Query(ctx context.Context, query Query, each func(Scanner) error) error
}

// A Scanner is one row of a Query's result.
type Scanner interface{ Scan(dest ...any) error }

// Exec runs a statement that returns no rows.
func Exec(ctx context.Context, sink Querier, query Query) error {
	return sink.Query(ctx, query, func(Scanner) error { return nil })
}

// execAll runs statements in one transaction.
func execAll(ctx context.Context, sink Sink, statements []string) error {
	return sink.Transact(ctx, func(tx Querier) error {
		for _, statement := range statements {
			if err := Exec(ctx, tx, Query{SQL: statement}); err != nil {
				return err
			}
		}
		return nil
	})
}

// takeTurn makes the transactions that begin with it run one after another.
const takeTurn = "UPDATE cordon_ledger SET version = version"

// Numbers runs a query of one integer column.
func Numbers(ctx context.Context, sink Querier, query Query) ([]int64, error) {
	var numbers []int64
	err := sink.Query(ctx, query, func(row Scanner) error {
		numbers = append(numbers, 0)
		return row.Scan(&numbers[len(numbers)-1])
	})
	return numbers, err
}

// Param adds an argument, and returns its placeholder.
func (q *Query) Param(arg any) string {
	q.Args = append(q.Args, arg)
	return "$" + strconv.Itoa(len(q.Args))
}

// NumberList spells numbers out, since there may be more than a statement takes parameters.
func NumberList(numbers []int64) string {
	list := []byte("(NULL")
	for _, n := range numbers {
		list = strconv.AppendInt(append(list, ','), n, 10)
	}
	return string(append(list, ')'))
}

// insertAll stores values, each of which fields describes once it is copied to bound.
func insertAll[T any](ctx context.Context, sink Querier, table string, bound *T, fields []field, values []T) error {
	const perStatement = 200 // well within every database's limit on parameters
	var rows Rows
	target := ledgerTarget(table, fields, 0, false)
	for chunk := range slices.Chunk(values, perStatement) {
		var query Query
		tuples := make([]string, len(chunk))
		rows.Reset(target, len(chunk))
		for row := range int32(len(chunk)) {
			*bound = chunk[row]
			rows.putFields(row, 0, fields)
			params := make([]string, len(fields))
			for column := range fields {
				params[column] = query.Param(rows.argument(row, column))
			}
			tuples[row] = "(" + strings.Join(params, ", ") + ")"
		}
		query.SQL = "INSERT INTO " + table + " (" + fieldNames(fields) + ") VALUES " + strings.Join(tuples, ", ")
		if err := Exec(ctx, sink, query); err != nil {
			return err
		}
	}
	return nil
}

// readAll is read for results that are kept.
func readAll[T any](ctx context.Context, sink Querier, bound *T, fields []field, rest Query) ([]T, error) {
	var all []T
	err := read(ctx, sink, fields, rest, func() error {
		all = append(all, *bound)
		return nil
	})
	return all, err
}

// read runs "SELECT fields rest", and calls each once the fields hold a row.
func read(ctx context.Context, sink Querier, fields []field, rest Query, each func() error) error {
	dest := make([]any, len(fields))
	for i, f := range fields {
		dest[i] = &Destination{f.value, f.value.column().Kind}
	}
	return sink.Query(ctx, rest.Prepend("SELECT "+fieldNames(fields)+" "), func(row Scanner) error {
		if err := row.Scan(dest...); err != nil {
			return err
		}
		return each()
	})
}

// Gaps returns the numbers that an ascending list passes over, if they are the fewer.
// A database finds a range several times faster than each of a list.
func Gaps(numbers []int64) (gaps []int64, dense bool) {
	if len(numbers) == 0 || !slices.IsSorted(numbers) || numbers[len(numbers)-1]-numbers[0] >= 2*int64(len(numbers)) {
		return nil, false
	}
	for i := 1; i < len(numbers); i++ {
		for n := numbers[i-1] + 1; n < numbers[i]; n++ {
			gaps = append(gaps, n)
		}
	}
	return gaps, true
}

// Except is the further condition that a column has none of some numbers.
func Except(column string, numbers []int64) string {
	if len(numbers) == 0 {
		return ""
	}
	return " AND " + column + " NOT IN " + strings.Replace(NumberList(numbers), "NULL,", "", 1)
}
