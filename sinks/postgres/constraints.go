package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"cordon/policy"
	"cordon/sinks"
)

// constraintsSQL lists unique indexes, and then foreign keys, in the order that the server tries them.
const constraintsSQL = `
SELECT name, columns, parent, parent_columns, plain AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = $1::text::regclass),
	validated, by_columns, terms, equals, covers FROM (
	SELECT 0 AS kind, lpad(indexrelid::text, 10, '0') AS place, relname::text AS name, (indkey::int2[])[0:indnkeyatts - 1] AS columns,
		'' AS parent, '{}'::text[] AS parent_columns,
		indisunique AND indisvalid AND indimmediate AND usual AND to_jsonb(pg_index) ->> 'indnullsnotdistinct' IS DISTINCT FROM 'true' AS plain,
		true AS validated, by_columns AND indpred IS NULL AS by_columns, terms, equals, COALESCE(pg_get_expr(indpred, indrelid), 'true') AS covers
	FROM pg_index JOIN pg_class c ON c.oid = indexrelid, LATERAL (
		SELECT bool_and(opcdefault) AS usual, bool_and(coll IS NOT DISTINCT FROM attcollation) AS by_columns,
			array_agg(pg_get_indexdef(indexrelid, i::int, false) ORDER BY i) AS terms,
			array_agg(concat('COLLATE ' || NULLIF(coll, 0)::regcollation, ' OPERATOR(', opcnamespace::regnamespace, '.=)') ORDER BY i) AS equals
		FROM unnest((indkey::int2[])[0:indnkeyatts - 1], indclass::oid[], indcollation::oid[]) WITH ORDINALITY k(number, class, coll, i)
		JOIN pg_opclass o ON o.oid = class LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number) parts
	WHERE indrelid = $1::text::regclass AND (indisunique OR indisexclusion)
	UNION ALL
	SELECT 1, (SELECT min(tgname) FROM pg_trigger WHERE tgconstraint = f.oid AND tgrelid = conrelid)::text, conname, conkey,
		(SELECT format('%I.%I', nspname, relname) FROM pg_class p JOIN pg_namespace n ON n.oid = relnamespace WHERE p.oid = confrelid),
		ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY k(number, i) JOIN pg_attribute ON attrelid = confrelid AND attnum = number ORDER BY i),
		convalidated AND NOT condeferrable AND confmatchtype = 's' AND to_jsonb(f) ->> 'conperiod' IS DISTINCT FROM 'true'
			AND current_setting('session_replication_role') <> 'replica'
			AND has_table_privilege(confrelid, 'SELECT') AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = f.oid AND tgenabled <> 'O')
			AND NOT EXISTS (SELECT FROM unnest(conkey, confkey) k(own, other) JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = own
				JOIN pg_attribute b ON b.attrelid = confrelid AND b.attnum = other WHERE a.attcollation <> b.attcollation OR a.atttypid <> b.atttypid
				AND NOT (ARRAY[a.atttypid, b.atttypid] <@ '{int2,int4,int8}'::regtype[]::oid[] OR ARRAY[a.atttypid, b.atttypid] <@ '{text,varchar}'::regtype[]::oid[])),
		convalidated, true, NULL, NULL, ''
	FROM pg_constraint f WHERE conrelid = $1::text::regclass AND contype = 'f' AND conparentid = 0
) c ORDER BY kind, place COLLATE "C"`

func readConstraints(ctx context.Context, tx pgx.Tx, table *sinks.Table, numbers attnums) error {
	var read sinks.Constraint
	var columns []int16
	var validated, byColumns bool
	rows, _ := tx.Query(ctx, constraintsSQL, table.SQLName)
	_, err := pgx.ForEachRow(rows, []any{&read.Name, &columns, &read.Parent, &read.ParentColumns, &read.Plain,
		&validated, &byColumns, &read.Terms, &read.Equals, &read.Where}, func() error {
		c := read
		c.Columns = numbers.indexes(columns)
		c.Unvalidated = !validated
		switch {
		case byColumns && !slices.ContainsFunc(c.Columns, func(i int) bool { return table.Columns[i].Loose }):
			c.Terms, c.Equals, c.Where = nil, nil, ""
		case c.Parent == "":
			c.Columns = columnsIn(table, strings.Join(c.Terms, ", ")+", "+c.Where)
		default:
			c.Plain = false
		}
		table.Constraints = append(table.Constraints, c)
		return nil
	})
	return err
}

// violation words the failure of a plain constraint, the same whether the database raised it or screening foresaw it.
func violation(t *sinks.Table, c *sinks.Constraint) policy.Failure {
	names := c.Terms
	if names == nil {
		for _, column := range c.Columns {
			names = append(names, t.Columns[column].Name)
		}
	}
	if c.Parent == "" {
		return policy.Failure{Class: policy.Constraint, Code: codeUnique, Subject: c.Name,
			Message: fmt.Sprintf("another row has the same %s, which violates unique constraint %q", strings.Join(names, " and "), c.Name)}
	}
	return policy.Failure{Kind: policy.Early, Class: policy.MissingReference, Code: codeForeignKey, Subject: c.Name,
		Message: fmt.Sprintf("table %s has no row for the record's %s, which violates foreign key constraint %q", c.Parent, strings.Join(names, " and "), c.Name)}
}
