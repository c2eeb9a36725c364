package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"cordon/sinks"
)

type querier struct {
	sink  *Sink
	query func(ctx context.Context, sql string, args ...any) (*sql.Rows, error)
}

func (q querier) Query(ctx context.Context, query sinks.Query, each func(sinks.Scanner) error) error {
	text, err := q.sink.translate(query)
	if err != nil {
		return err
	}
	rows, err := q.query(ctx, text)
	if err != nil {
		return q.sink.outage(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return q.sink.outage(rows.Err())
}

// translate spells out a query's parameters, says where the ledger's tables
// are, and quotes a word that MySQL reserves. It leaves what is quoted alone.
func (s *Sink) translate(query sinks.Query) (_ string, err error) {
	out := make([]byte, 0, 2*len(query.SQL))
	for rest := query.SQL; rest != ""; {
		token := firstToken(rest)
		rest = rest[len(token):]
		switch {
		case token[0] == '$':
			n, _ := strconv.Atoi(token[1:])
			if out, err = appendArgument(out, query.Args[n-1]); err != nil {
				return "", err
			}
		case slices.Contains(sinks.LedgerTables, token):
			out = append(out, s.ledgerTable(token)...)
		case token == "stored":
			out = append(out, quote(token)...)
		default:
			out = append(out, token...)
		}
	}
	return string(out), nil
}

// firstToken returns a word, a parameter, what is in a pair of quotes, or one other byte.
func firstToken(sql string) string {
	if sql[0] == '\'' || sql[0] == '`' {
		return sql[:strings.IndexByte(sql[1:], sql[0])+2]
	}
	end := strings.IndexFunc(sql, func(r rune) bool {
		return r != '_' && r != '$' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	if end < 0 {
		return sql
	}
	return sql[:max(1, end)]
}

func (s *Sink) ledgerTable(name string) string {
	if s.ledger == s.database {
		return name
	}
	return quote(s.ledger) + "." + name
}

func appendArgument(dst []byte, argument any) ([]byte, error) {
	value, err := driver.DefaultParameterConverter.ConvertValue(argument)
	switch v := value.(type) {
	case nil:
		return append(dst, "NULL"...), err
	case string:
		return appendText(dst, []byte(strings.ToValidUTF8(v, "\uFFFD"))), nil
	case []byte:
		if v == nil {
			return append(dst, "NULL"...), nil
		}
		return appendBytes(dst, v), nil
	case time.Time:
		return append(sinks.AppendTimestamp(append(dst, '\''), v.UnixMicro()), '\''), nil
	}
	return fmt.Append(dst, value), nil
}
