package ops

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"cordon/policy"
	"cordon/sinks"
)

// A Letter is a letter as operators get it. Bytes that are UTF-8 are given as
// text, and any others in the field of that name with _base64, so nothing is lost.
type Letter struct {
	ID        int64     `json:"id"`
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	Timestamp time.Time `json:"timestamp,omitzero"`
	Table     string    `json:"table"`

	Status    policy.Status `json:"status"`
	Overtaken bool          `json:"overtaken"`
	Cause     string        `json:"cause,omitempty"`
	Class     policy.Class  `json:"class,omitempty"`
	Code      string        `json:"code,omitempty"`
	Subject   string        `json:"subject,omitempty"`
	Message   string        `json:"message,omitempty"`
	Stack     string        `json:"stack,omitempty"`

	Attempts     int                 `json:"attempts"`
	FirstFailure time.Time           `json:"first_failed_at,omitzero"`
	LastFailure  time.Time           `json:"last_failed_at,omitzero"`
	Earlier      []sinks.PastFailure `json:"earlier_failures,omitempty"`
	RetryAt      time.Time           `json:"retry_at,omitzero"`
	CreatedAt    time.Time           `json:"created_at"`
	ClosedAt     time.Time           `json:"closed_at,omitzero"`
	ErasedAt     time.Time           `json:"erased_at,omitzero"`
	Job          int64               `json:"job,omitempty"`

	Instance string `json:"instance"`
	Version  string `json:"cordon_version"`
	SchemaID string `json:"schema_id,omitempty"`
	TraceID  string `json:"trace_id,omitempty"`

	// Size is the bytes of key, value and headers.
	Size int64 `json:"size"`
	// Withheld is set if whatever may hold payload is left out, so that the letter is not taken for a tombstone.
	Withheld bool `json:"payload_withheld,omitempty"`

	Key       *string `json:"key,omitempty"`
	KeyBase64 []byte  `json:"key_base64,omitempty"`
	// Value is what a replay would use. A tombstone has neither field.
	Value       *string `json:"value,omitempty"`
	ValueBase64 []byte  `json:"value_base64,omitempty"`
	// Parsed is that value as JSON, if it has a schema in a registry.
	Parsed json.RawMessage `json:"parsed_value,omitempty"`
	// Original is the record's own value, if the letter has been edited.
	Edited         bool           `json:"edited,omitempty"`
	Original       *string        `json:"original_value,omitempty"`
	OriginalBase64 []byte         `json:"original_value_base64,omitempty"`
	Headers        []sinks.Header `json:"headers,omitempty"`
}

func textOrBytes(data []byte) (*string, []byte) {
	if data == nil || !utf8.Valid(data) {
		return nil, data
	}
	return new(string(data)), nil
}

// Bytes undoes the split into a field and its _base64 twin.
func Bytes(text *string, binary []byte) []byte {
	if text == nil {
		return binary
	}
	return []byte(*text)
}

func (s *Service) view(l *sinks.Letter) Letter {
	v := Letter{ID: l.ID, Topic: l.Topic, Partition: l.Number, Offset: l.Record.Offset, Timestamp: l.Record.Timestamp, Table: l.Table,
		Status: l.Status, Overtaken: l.Overtaken, Cause: l.Failure.Cause(), Class: l.Failure.Class, Code: l.Failure.Code, Subject: l.Failure.Subject,
		Attempts: l.Attempts, FirstFailure: l.FirstFailure, LastFailure: l.LastFailure,
		RetryAt: l.RetryAt, CreatedAt: l.CreatedAt, ClosedAt: l.ClosedAt, ErasedAt: l.ErasedAt, Job: l.Job,
		Instance: l.Instance, Version: l.Version, SchemaID: l.SchemaID, Size: l.Size, Edited: l.Edited != nil, Withheld: s.readOnly}
	if s.readOnly {
		for _, past := range l.Earlier {
			v.Earlier = append(v.Earlier, sinks.PastFailure{At: past.At, Class: past.Class, Code: past.Code})
		}
		return v
	}
	// All of this came from the record, or may quote it.
	v.Message = l.Failure.Message
	v.Stack = l.Failure.Stack
	v.Earlier = l.Earlier
	v.TraceID = l.TraceID
	v.Headers = l.Record.Headers
	v.Key, v.KeyBase64 = textOrBytes(l.Record.Key)
	v.Value, v.ValueBase64 = textOrBytes(l.Current().Value)
	if v.Edited {
		v.Original, v.OriginalBase64 = textOrBytes(l.Record.Value)
	}
	return v
}

// maxPageBytes ends a page of large records early.
const maxPageBytes = 4 << 20

// A Page is letters in the order they were made.
type Page struct {
	Letters []Letter `json:"letters"`
	// Next is what to give as after for the next page, or 0 if this is the last.
	Next int64 `json:"next,omitempty"`
}

// Letters returns up to so many letters with ids above after. By default they are the open ones.
func (s *Service) Letters(ctx context.Context, f Filter, after int64, most int) (Page, error) {
	where, err := s.where(ctx, f, openStatuses)
	if err != nil {
		return Page{}, err
	}
	// A range of ids is read from the index whatever the statistics say. Without
	// one, an export right after a flood would sort the whole table for each page.
	const sparsest = 8
	where = and(where, fmt.Sprint("id > ", after))
	if page, err := s.page(ctx, and(where, fmt.Sprint("id < ", after+sparsest*int64(most))), most); err != nil || page.Next != 0 {
		return page, err
	}
	return s.page(ctx, where, most)
}

func (s *Service) page(ctx context.Context, where sinks.Query, most int) (Page, error) {
	where.SQL += fmt.Sprint(" ORDER BY id LIMIT ", most+1)
	letters, cut, err := sinks.ReadLettersUpTo(ctx, s.sink(), where, maxPageBytes)
	page := Page{Letters: s.views(ctx, letters[:min(most, len(letters))])}
	if cut || len(letters) > most {
		page.Next = page.Letters[len(page.Letters)-1].ID
	}
	return page, err
}

// A Detail is a letter with the other open letters of its key.
type Detail struct {
	Letter
	// Ahead and Behind count those before it and after it. Queue has the first few of them all.
	Ahead  int64    `json:"open_ahead"`
	Behind int64    `json:"open_behind"`
	Queue  []Letter `json:"queue"`
}

// Letter returns one letter.
func (s *Service) Letter(ctx context.Context, id int64) (Detail, error) {
	const shown = 20
	letters, err := sinks.ReadLetters(ctx, s.sink(), sinks.Query{SQL: "WHERE pipeline = $1 AND id = $2", Args: []any{s.Engine.Pipeline, id}})
	if err != nil {
		return Detail{}, err
	} else if len(letters) == 0 {
		return Detail{}, notFound("letter", id)
	}
	l := &letters[0]
	detail := Detail{Letter: s.views(ctx, letters[:1])[0]}
	others := l.Where("AND key_id = $4 AND closed_at IS NULL AND id <> $5", l.Key[:], id)
	err = s.sink().Query(ctx, others.Prepend("SELECT count(CASE WHEN id < $5 THEN 1 END), count(CASE WHEN id > $5 THEN 1 END) FROM cordon_letters "),
		func(row sinks.Scanner) error { return row.Scan(&detail.Ahead, &detail.Behind) })
	if err != nil {
		return detail, err
	}
	queue, err := s.page(ctx, others, shown)
	detail.Queue = queue.Letters
	return detail, err
}
