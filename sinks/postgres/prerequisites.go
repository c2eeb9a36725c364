package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"cordon/sinks"
)

// partitionsSQL is the condition that some partition takes a row, by its bounds and by
// the rules that it has beyond those of table $1. It is NULL if no partition is involved.
const partitionsSQL = `
WITH RECURSIVE ` + familySQL + `
SELECT CASE WHEN relkind = 'p' OR relispartition THEN COALESCE((
	SELECT string_agg(concat_ws(' AND ', COALESCE(pg_get_partition_constraintdef(p.oid), 'true'),
		(SELECT string_agg(format('%I IS DISTINCT FROM NULL', attname), ' AND ') FROM pg_attribute WHERE attrelid = p.oid AND attnum > 0 AND attnotnull
			AND attname NOT IN (SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnotnull)),
		(SELECT string_agg(format('(%s) IS NOT FALSE', pg_get_expr(conbin, conrelid)), ' AND ') FROM pg_constraint WHERE conrelid = p.oid AND contype = 'c'
			AND conname NOT IN (SELECT conname FROM pg_constraint WHERE conrelid = c.oid))), ' OR ')
	FROM pg_class p WHERE p.oid IN (TABLE family) AND p.relkind <> 'p'), 'false') END
FROM pg_class c WHERE c.oid = $1::text::regclass`

func readPrerequisites(ctx context.Context, tx pgx.Tx, table *sinks.Table) error {
	var admitted *string
	if err := tx.QueryRow(ctx, partitionsSQL, table.SQLName).Scan(&admitted); err != nil {
		return err
	}
	require := func(condition string) {
		table.Prerequisites = append(table.Prerequisites, sinks.Check{Expr: condition, Columns: columnsIn(table, condition)})
	}
	if admitted != nil {
		require(*admitted)
	}
	for i := range table.Columns {
		if c := &table.Columns[i]; c.Generated {
			require(computable(c))
		}
	}
	return nil
}

// computable is the condition that a generated column can hold its value. Mostly, working it out is the test.
func computable(c *sinks.Column) string {
	value := "(" + c.Default + ")"
	condition := fmt.Sprintf("num_nulls(%s::%s) <= 1", value, c.Declared)
	if c.NotNull {
		condition = fmt.Sprintf("num_nulls(%s::%s) = 0", value, c.Declared)
	}
	if c.Length > 0 { // a cast cuts a text that storing it would refuse
		condition += fmt.Sprintf(" AND (length(%s::text) > %d) IS NOT TRUE", value, c.Length)
	}
	return condition
}

// columnsIn lists the columns that an expression from the catalog names. It may take a type or a function for one.
func columnsIn(table *sinks.Table, sql string) (columns []int) {
	tokens := map[string]bool{}
	for sql != "" {
		n := tokenLength(sql)
		tokens[sql[:n]] = true
		sql = sql[n:]
	}
	for i := range table.Columns {
		if name := table.Columns[i].Name; tokens[name] || tokens[sinks.Quote(name)] {
			columns = append(columns, i)
		}
	}
	return columns
}

// isNewToPartition reports whether a column that has refused a null was not known to. The
// fingerprint leaves out the partitions' columns, which would be thousands to read for each transaction.
func isNewToPartition(table *sinks.Table, column string) bool {
	i := slices.IndexFunc(table.Columns, func(c sinks.Column) bool { return c.Name == column })
	return i >= 0 && table.Screenable && !table.Columns[i].NotNull && !table.Checked(i)
}
