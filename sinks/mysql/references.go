package mysql

import (
	"context"
	"slices"

	"cordon/sinks"
)

const parentsSQL = `SELECT DISTINCT referenced_table_schema, referenced_table_name FROM information_schema.key_column_usage
	WHERE table_schema = $1 AND table_name = $2 AND referenced_table_name IS NOT NULL`

// readParents follows foreign keys, which let one row affect another if they lead back.
func (d *description) readParents(ctx context.Context) error {
	reached := [][2]string{{d.database, d.name}}
	for i := 0; i < len(reached); i++ {
		var parent [2]string
		child := description{sink: d.sink, database: reached[i][0], name: reached[i][1]}
		err := child.each(ctx, parentsSQL, []any{&parent[0], &parent[1]}, func() {
			if parent == reached[0] {
				d.Coupling = sinks.Entangled
			} else if !slices.Contains(reached, parent) {
				reached = append(reached, parent)
				if i == 0 {
					d.Parents = append(d.Parents, parent[0]+"."+parent[1])
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

const childrenSQL = `SELECT constraint_schema, table_name, delete_rule FROM information_schema.referential_constraints
	WHERE unique_constraint_schema = $1 AND referenced_table_name = $2 AND @@foreign_key_checks`

// readCascades follows a delete to the tables that it may change, and looks for one that another foreign key treats differently.
func (d *description) readCascades(ctx context.Context) error {
	reached := [][2]string{{d.database, d.name}}
	rules := map[[2]string][]string{}
	for i := 0; i < len(reached); i++ {
		var child [2]string
		var rule string
		parent := description{sink: d.sink, database: reached[i][0], name: reached[i][1]}
		err := parent.each(ctx, childrenSQL, []any{&child[0], &child[1], &rule}, func() {
			rules[child] = append(rules[child], rule)
			if rule == "RESTRICT" || rule == "NO ACTION" {
				return
			}
			d.Cascades = true
			if !slices.Contains(reached, child) {
				reached = append(reached, child)
			}
		})
		if err != nil {
			return err
		}
	}
	d.OrderedDeletes = slices.ContainsFunc(reached[1:], func(child [2]string) bool { return len(slices.Compact(rules[child])) > 1 })
	return nil
}
