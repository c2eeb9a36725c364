package deadletter

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cordon/policy"
	"cordon/sinks"
)

// headers takes names and values in turn.
func headers(words ...string) (all []sinks.Header) {
	for pair := range slices.Chunk(words, 2) {
		all = append(all, text(pair[0], pair[1]))
	}
	return all
}

// The names, their order and the encodings are those of Kafka Connect 4.3.1 and Spring Kafka 4.2.0.
var (
	fromConnect = headers(
		"__connect.errors.topic", "orders",
		"__connect.errors.partition", "3",
		"__connect.errors.offset", "258",
		"__connect.errors.connector.name", "billing",
		"__connect.errors.task.id", "0",
		"__connect.errors.stage", "VALUE_CONVERTER",
		"__connect.errors.class.name", "cordon",
		"__connect.errors.exception.class.name", "cordon.malformed",
		"__connect.errors.exception.message", "bad",
		"__connect.errors.exception.stacktrace", trace)
	fromSpring = headers(
		"kafka_dlt-exception-fqcn", "cordon.malformed",
		"kafka_dlt-exception-cause-fqcn", "cordon.malformed.syntax",
		"kafka_dlt-exception-message", "bad",
		"kafka_dlt-exception-stacktrace", trace,
		"kafka_dlt-original-topic", "orders",
		"kafka_dlt-original-partition", "\x00\x00\x00\x03",
		"kafka_dlt-original-offset", "\x00\x00\x00\x00\x00\x00\x01\x02",
		"kafka_dlt-original-timestamp", "\x00\x00\x01\x8b\xcf\xe5\x68\x00",
		"kafka_dlt-original-timestamp-type", "CreateTime",
		"kafka_dlt-original-consumer-group", "billing")

	own    = []sinks.Header{{Key: "\xff", Value: []byte{0}}, {Key: "null"}, {Key: "kafka_correlationId", Value: []byte{}}}
	origin = Origin{"orders", 3, 258, time.UnixMilli(1_700_000_000_000), "billing"}
)

const trace = "cordon.malformed: bad\n\tcause malformed/syntax\n"

func TestWriteAndReadBack(t *testing.T) {
	for style, added := range map[Style][]sinks.Header{Connect: fromConnect, Spring: fromSpring} {
		for _, value := range [][]byte{nil, {}, {0, 255}} {
			original := sinks.Record{Key: []byte("k"), Value: value, Headers: own, Offset: origin.Offset, Timestamp: origin.Timestamp}
			written := style.Record(&sinks.Letter{Partition: sinks.Partition{Pipeline: "billing", Topic: "orders", Number: 3},
				Record: original, Edited: []byte("edited"), Failure: policy.Failure{Class: policy.Malformed, Code: "syntax", Message: "bad"}})
			if diff := cmp.Diff(slices.Concat(own, added), written.Headers); diff != "" {
				t.Errorf("%s: %s", style, diff)
			}
			want := Letter{Record: original, Origins: []Origin{origin}, Exception: "cordon.malformed", Message: "bad", Stack: trace}
			if want.Record.Offset = 0; style == Spring {
				want.Exception, want.Record.Timestamp = "cordon.malformed.syntax", time.Time{}
			}
			if diff := cmp.Diff(want, Read(written)); diff != "" {
				t.Errorf("%s: %s", style, diff)
			}
		}
	}
}

func TestRead(t *testing.T) {
	const four, eight = "\x00\x00\x00\x01", "\x00\x00\x00\x00\x00\x00\x00\x09"
	second := Origin{"dlt", 1, 9, origin.Timestamp, ""}
	for name, c := range map[string]struct {
		value   []byte
		headers []sinks.Header
		want    Letter
	}{
		"no context": {},
		"twice, by Spring": {headers: slices.Concat(fromSpring[4:], headers("kafka_dlt-key-exception-fqcn", "Later",
			"kafka_dlt-original-topic", "dlt", "kafka_dlt-original-partition", four, "kafka_dlt-original-offset", eight)),
			want: Letter{Origins: []Origin{origin, second}, Exception: "Later"}},
		"by Spring and then Connect": {headers: slices.Concat(fromSpring, headers("__connect.errors.topic", "dlt",
			"__connect.errors.partition", "1", "__connect.errors.offset", "9", "__connect.errors.exception.class.name", "Later")),
			want: Letter{Origins: []Origin{origin, second}, Exception: "Later"}},
		"a retry topic": {headers: headers("kafka_exception-fqcn", "E", "kafka_original-topic", "dlt", "kafka_original-partition", four,
			"kafka_original-offset", eight, "retry_topic-attempts", four), want: Letter{Origins: []Origin{second}, Exception: "E"}},
		"bytes that were put back":      {value: []byte("x"), headers: headers("springDeserializerExceptionValue", "\xac\xed")},
		"a value that was not put back": {headers: headers("springDeserializerExceptionValue", "\xac\xed"), want: Letter{Incomplete: true}},
		"a key that was not put back":   {value: []byte("x"), headers: headers("springDeserializerExceptionKey", "\xac\xed"), want: Letter{Incomplete: true}},
		"no offset":                     {headers: fromConnect[:2]},
		"no topic":                      {headers: fromConnect[1:3]},
		"an offset that is no number":   {headers: slices.Concat(fromConnect[:2], headers("__connect.errors.offset", "x"))},
		"an offset of the wrong width":  {headers: slices.Concat(fromSpring[4:6], headers("kafka_dlt-original-offset", four))},
		"a time beyond any calendar": {headers: slices.Concat(fromSpring[4:7], headers("kafka_dlt-original-timestamp", "\x7f"+eight[1:])),
			want: Letter{Origins: []Origin{{Topic: "orders", Partition: 3, Offset: 258}}}},
	} {
		c.want.Record = sinks.Record{Value: c.value, Headers: own, Timestamp: origin.Timestamp}
		got := Read(sinks.Record{Value: c.value, Headers: slices.Concat(own, c.headers), Timestamp: origin.Timestamp})
		if len(got.Origins) == 0 {
			got.Origins = nil
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
