package checker

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A Route is a topic, and the table of the same name.
type Route struct {
	Name      string
	Semantics Semantics
	// History, if there is one, is a table with a numbered row for each write.
	History string
}

// Check reads a route's whole topic and its tables. Every letter must have been repaired and replayed.
func Check(ctx context.Context, broker string, db *sql.DB, route Route) (v Verdict, err error) {
	log, err := readTopic(ctx, broker, route.Name)
	if err != nil {
		return v, fmt.Errorf("read topic %s: %w", route.Name, err)
	}
	const columns = "SELECT id, serial, amount, times, state, mark_0, mark_1, mark_2, mark_3 FROM "
	if route.History != "" {
		history, err := query(ctx, db, scanRow, columns+route.History+" ORDER BY number")
		if err != nil {
			return v, err
		}
		v.judgeHistory(log, history, route.Semantics)
	}
	if route.Semantics != Append {
		rows, err := query(ctx, db, scanRow, columns+route.Name)
		if err != nil {
			return v, err
		}
		v.judgeRows(log, rows, route.Semantics)
	}
	letters, err := query(ctx, db, scanLetter, "SELECT record_value FROM cordon_letters WHERE class IS NOT NULL")
	if err != nil {
		return v, err
	}
	diverted := map[int64]bool{}
	for _, r := range letters {
		diverted[r.Serial] = true
	}
	v.judgeDiverted(log, diverted)
	return v, nil
}

// readTopic keeps each partition's order, and so each key's.
func readTopic(ctx context.Context, broker, topic string) (log []Record, _ error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(topic))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	if err == nil {
		err = ends.Error()
	}
	var total int64
	ends.Each(func(end kadm.ListedOffset) { total += end.Offset })
	for err == nil && int64(len(log)) < total {
		fetches := client.PollFetches(ctx)
		err = fetches.Err()
		for fetched := range fetches.RecordsAll() {
			record, err := parse(fetched.Value)
			if err != nil {
				return nil, err
			}
			log = append(log, record)
		}
	}
	return log, err
}

func scanRow(rows *sql.Rows) (r Row, _ error) {
	err := rows.Scan(&r.Key, &r.Serial, &r.Amount, &r.Times, &r.State, &r.Mark0, &r.Mark1, &r.Mark2, &r.Mark3)
	return r, err
}

func scanLetter(rows *sql.Rows) (Record, error) {
	var value []byte
	if err := rows.Scan(&value); err != nil {
		return Record{}, err
	}
	return parse(value)
}

func query[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows) (T, error), text string) (found []T, _ error) {
	rows, err := db.QueryContext(ctx, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", text, err)
	}
	defer rows.Close()
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
		found = append(found, item)
	}
	return found, rows.Err()
}
