package scratch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"cordon/sinks"
)

type sqlite struct{ db sinks.Sink }

func (sqlite) name(table string) string { return sinks.Quote(table) }

func (q sqlite) empty(ctx context.Context, table string) error {
	return exec(ctx, q.db, "DELETE FROM "+table)
}

func (q sqlite) size(ctx context.Context, table string) (int64, error) {
	return number(ctx, q.db, "SELECT coalesce(sum(pgsize), 0) FROM dbstat WHERE name IN (SELECT name FROM sqlite_schema WHERE tbl_name = $1)", table)
}

// makeFile gives the copy a file of its own, on the same disk. In the user's it would take the one write lock, and leave the file larger.
func (s *Space) makeFile(ctx context.Context, users sinks.Sink, url string) error {
	path, query, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(url, "sqlite:"), "//"), "?")
	folder := path + "." + Name
	file := filepath.Join(folder, copyName+".db")
	s.Table = s.Original.Name
	s.Where = "folder " + folder
	s.OneWriter = true
	if err := s.lockFolder(folder, file); err != nil {
		return err
	}
	const definitionSQL = `SELECT 'PRAGMA page_size = ' || page_size FROM pragma_page_size
		UNION ALL SELECT 'PRAGMA journal_mode = ' || journal_mode FROM pragma_journal_mode
		UNION ALL SELECT * FROM (SELECT sql FROM sqlite_schema WHERE tbl_name = $1 COLLATE NOCASE AND type IN ('table', 'index') AND sql IS NOT NULL ORDER BY type DESC)`
	statements, err := texts(ctx, users, definitionSQL, s.Table)
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		return err
	}
	s.access.URL = "sqlite:" + file + "?" + query
	db, err := s.keep(s.access)
	if err != nil {
		return err
	}
	s.dialect = sqlite{db}
	for _, statement := range statements {
		if err := exec(ctx, db, withoutForeignKeys(statement)); err != nil {
			return fmt.Errorf("cannot copy the definition of table %s: %w", s.Table, err)
		}
	}
	// An index on an expression does not name its columns, so they are looked for in its text.
	return s.readUnique(ctx, db, `SELECT DISTINCT i.name, c.name FROM pragma_index_list($1) i, pragma_index_info(i.name) x, pragma_table_info($1) c
		WHERE i."unique" AND i.origin <> 'pk' AND (c.cid = x.cid OR x.cid = -2 AND instr((SELECT substr(sql, instr(sql, '(')) FROM sqlite_schema WHERE name = i.name), c.name)) ORDER BY 1`, s.Table)
}

// lockFolder makes the folder or takes it over. Its mark is the file that is locked.
func (s *Space) lockFolder(folder, file string) error {
	mark := filepath.Join(folder, ownMark)
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("cannot make the scratch folder: %w", err)
	}
	entries, err := os.ReadDir(folder)
	_, unmarked := os.Stat(mark)
	s.Recovered = unmarked == nil
	if err != nil || !s.Recovered && len(entries) > 0 {
		return fmt.Errorf("%s is not one that cordon bench has made, and it will not touch it; move it away", s.Where)
	}
	lock, err := os.OpenFile(mark, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return errors.Join(errBusy, lock.Close())
	}
	database := []string{file, file + "-wal", file + "-shm", file + "-journal"}
	s.closers = append(s.closers, func() error {
		defer lock.Close()
		return remove(append(database, mark, folder))
	})
	return remove(database)
}

func remove(paths []string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

const (
	quotedSQL  = `'[^']*'|"(?:[^"]|"")*"|\[[^\]]*\]|` + "`[^`]*`"
	nameSQL    = `(?:` + quotedSQL + `|[^\s(),]+)`
	columnsSQL = `\s*\((?:` + quotedSQL + `|[^)])*\)`
)

// foreignKeys matches a foreign key of a column or of the table. It matches quoted text and comments too, so as not to look inside them.
var foreignKeys = regexp.MustCompile(`(?is)(` + quotedSQL + `|--[^\n]*|/\*.*?\*/)|` +
	`(?:\bFOREIGN\s+KEY` + columnsSQL + `\s*)?\bREFERENCES\b\s*` + nameSQL + `(?:` + columnsSQL + `)?` +
	`(?:\s*(?:ON\s+\w+\s+(?:SET\s+|NO\s+)?\w+|MATCH\s+\w+|(?:NOT\s+)?DEFERRABLE|INITIALLY\s+\w+))*`)

// withoutForeignKeys puts a check that always holds in the place of each, which suits any comma or name before it.
func withoutForeignKeys(statement string) string {
	return foreignKeys.ReplaceAllStringFunc(statement, func(match string) string {
		if foreignKeys.FindStringSubmatch(match)[1] != "" {
			return match
		}
		return "CHECK (1)"
	})
}
