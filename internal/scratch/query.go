package scratch

import (
	"context"

	"cordon/sinks"
)

func exec(ctx context.Context, db sinks.Querier, statements ...string) error {
	for _, statement := range statements {
		if err := sinks.Exec(ctx, db, sinks.Query{SQL: statement}); err != nil {
			return err
		}
	}
	return nil
}

// number returns a query's first value, or 0 if it has none.
func number(ctx context.Context, db sinks.Querier, sql string, args ...any) (int64, error) {
	numbers, err := sinks.Numbers(ctx, db, sinks.Query{SQL: sql, Args: args})
	return append(numbers, 0)[0], err
}

func texts(ctx context.Context, db sinks.Querier, sql string, args ...any) (all []string, err error) {
	err = db.Query(ctx, sinks.Query{SQL: sql, Args: args}, func(row sinks.Scanner) error {
		all = append(all, "")
		return row.Scan(&all[len(all)-1])
	})
	return all, err
}

// readUnique takes a query of index and column, in order of index.
func (s *Space) readUnique(ctx context.Context, db sinks.Querier, sql string, args ...any) error {
	var index, last, column string
	return db.Query(ctx, sinks.Query{SQL: sql, Args: args}, func(row sinks.Scanner) error {
		if err := row.Scan(&index, &column); err != nil {
			return err
		}
		if index != last {
			s.Unique, last = append(s.Unique, nil), index
		}
		s.Unique[len(s.Unique)-1] = append(s.Unique[len(s.Unique)-1], column)
		return nil
	})
}
