package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cordon/sinks"
)

// fingerprintSQL gives the statements that made a table, its indexes and its triggers.
const fingerprintSQL = `SELECT coalesce(group_concat(sql, ';' ORDER BY name), '') FROM sqlite_schema WHERE tbl_name = ?1 COLLATE NOCASE`

const traitsSQL = `
SELECT name, type, (` + fingerprintSQL + `),
	EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE),
	EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%deferred%'),
	EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1 COLLATE NOCASE AND sql LIKE '%on%conflict%'),
	EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE "unique" AND origin <> 'pk'),
	EXISTS (SELECT 1 FROM pragma_foreign_key_list(?1) WHERE "table" = ?1 COLLATE NOCASE),
	EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'trigger')
FROM pragma_table_list WHERE schema = 'main' AND name = ?1 COLLATE NOCASE`

// A primary key without an index of its own is the rowid.
const columnsSQL = `
SELECT c.name, c.type, c."notnull", coalesce(c.dflt_value, ''), c.pk > 0, c.hidden > 1, c.pk > 0 AND k.coll IS NULL, coalesce(k.coll, 'BINARY')
FROM pragma_table_xinfo(?1) c
LEFT JOIN (SELECT x.cid, x.coll FROM pragma_index_list(?1) i, pragma_index_xinfo(i.name) x WHERE i.origin = 'pk' AND x.key) k ON k.cid = c.cid
ORDER BY c.cid`

// Describe implements sinks.Sink.
func (s *Sink) Describe(ctx context.Context, name string) (*sinks.Table, error) {
	table := &sinks.Table{NullCode: codeNotNull}
	var kind string
	var unique, refersToItself, anyTrigger bool
	// If the table changes between the queries, the fingerprint is the older one, and Commit says so.
	err := s.db.QueryRowContext(ctx, traitsSQL, strings.Trim(name, `"`)).
		Scan(&table.Name, &kind, &table.Fingerprint, &table.Triggers, &table.Deferred, &table.OwnConflictRules, &unique, &refersToItself, &anyTrigger)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, sinks.NoTablef("table %s does not exist in %s; create it, or correct --table", name, s.path)
	case err != nil:
		return nil, err
	case kind != "table":
		return nil, sinks.Mistakef("%s is not an ordinary table; give --table the table behind it", name)
	}
	table.SQLName = sinks.Quote(table.Name)
	if err := cmp.Or(s.readParents(ctx, table), s.readCascades(ctx, table), s.readColumns(ctx, table)); err != nil {
		return nil, err
	}
	// SQLite holds 0 and -0 equal, and reads a document that is a number as one.
	vagueKey := slices.ContainsFunc(table.Key, func(i int) bool { return table.Columns[i].Kind == sinks.Float || table.Columns[i].Kind == sinks.JSON })
	// A cascade may lead back to the table.
	if table.Triggers || refersToItself || vagueKey || table.LooseKey() || table.Cascades && (anyTrigger || len(table.Parents) > 0) {
		table.Coupling = sinks.Entangled
	} else if unique {
		table.Coupling = sinks.Ordered
	}
	return table, nil
}

func (s *Sink) readColumns(ctx context.Context, table *sinks.Table) error {
	return s.Query(ctx, sinks.Query{SQL: columnsSQL, Args: []any{table.Name}}, func(row sinks.Scanner) error {
		var c sinks.Column
		var inKey bool
		var collation string
		if err := row.Scan(&c.Name, &c.Declared, &c.NotNull, &c.Default, &inKey, &c.Generated, &c.Identity, &collation); err != nil {
			return err
		}
		if !strings.EqualFold(collation, "BINARY") {
			c.Loose, c.Collation = true, sinks.Quote(collation)
		}
		if inKey {
			table.Key = append(table.Key, len(table.Columns))
		}
		table.Columns = append(table.Columns, withType(c))
		return nil
	})
}

func (s *Sink) readParents(ctx context.Context, table *sinks.Table) error {
	const query = `SELECT DISTINCT name FROM pragma_foreign_key_list(?1) JOIN sqlite_schema ON type = 'table' AND name = "table" COLLATE NOCASE WHERE name <> ?1`
	return s.Query(ctx, sinks.Query{SQL: query, Args: []any{table.Name}}, func(row sinks.Scanner) error {
		table.Parents = append(table.Parents, "")
		return row.Scan(&table.Parents[len(table.Parents)-1])
	})
}

func (s *Sink) readCascades(ctx context.Context, table *sinks.Table) error {
	const query = `SELECT EXISTS (SELECT 1 FROM sqlite_schema child, pragma_foreign_key_list(child.name) k
		WHERE child.type = 'table' AND k."table" = ?1 COLLATE NOCASE AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT'))`
	return s.Query(ctx, sinks.Query{SQL: query, Args: []any{table.Name}}, func(row sinks.Scanner) error { return row.Scan(&table.Cascades) })
}

var typeArguments = regexp.MustCompile(`\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)`)

// doubleDigits is how many decimal digits always survive a float64.
const doubleDigits = 15

// withType reads a declared type as SQLite's affinity rules do, in their
// order, and then tells apart the types that those call numeric. Lengths and
// scales, which SQLite ignores, are honoured.
func withType(c sinks.Column) sinks.Column {
	declared := strings.ToUpper(c.Declared)
	has := func(words ...string) bool {
		for _, word := range words {
			if strings.Contains(declared, word) {
				return true
			}
		}
		return false
	}
	var size, scale int
	if match := typeArguments.FindStringSubmatch(declared); match != nil {
		size, _ = strconv.Atoi(match[1])
		scale, _ = strconv.Atoi(match[2])
	}
	switch {
	case has("INT"):
		c.Kind, c.Bits = sinks.Int, 64
	case has("CHAR", "CLOB", "TEXT") || declared == "" || declared == "ANY":
		c.Kind, c.Length = sinks.Text, size
	case has("BLOB", "BYTEA"):
		c.Kind = sinks.Bytes
	case has("REAL", "FLOA", "DOUB"): //nolint:misspell // SQLite looks for these very letters
		c.Kind, c.Bits, c.Finite = sinks.Float, 64, true
	case has("BOOL"):
		c.Kind = sinks.Bool
	case has("DATETIME", "TIMESTAMP"):
		c.Kind, c.Scale = sinks.Timestamp, 6
	case has("DATE"):
		c.Kind = sinks.Date
	case has("TIME"):
		c.Kind, c.Scale = sinks.Time, 6
	case has("UUID"):
		c.Kind = sinks.UUID
	case has("JSON"):
		c.Kind, c.Significant = sinks.JSON, doubleDigits
	default:
		c.Kind, c.Precision, c.Scale, c.Significant = sinks.Decimal, size, scale, doubleDigits
	}
	return c
}
