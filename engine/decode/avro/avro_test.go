package avro_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	library "github.com/twmb/avro"

	"cordon/bench/orders"
	"cordon/engine/decode"
	"cordon/engine/decode/avro"
	"cordon/engine/decode/confluent"
	"cordon/engine/decode/formattest"
	"cordon/internal/property"
)

func init() { property.Cases(500) }

func options(schema string, references ...confluent.Reference) decode.Options {
	return formattest.Options(avro.Compile, confluent.Source{Language: confluent.Avro, Text: schema, References: references}, confluent.Options{})
}

// holding returns a record whose only field is v.
func holding(fieldType string) string {
	return `{"type":"record","name":"Row","namespace":"shop","fields":[{"name":"v","type":` + fieldType + `}]}`
}

func decoderOf(t formattest.T, schema string, references ...confluent.Reference) *formattest.Decoder {
	return formattest.NewDecoder(t, formattest.Table("v"), options(schema, references...))
}

func unhex(t formattest.T, text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	formattest.Must(t, err)
	return data
}

func long(n int64) string { return hex.EncodeToString(binary.AppendVarint(nil, n)) }

func logical(plain, name string) string {
	return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, plain, name)
}

const (
	list   = `{"type":"record","name":"Link","fields":[{"name":"next","type":["null","Link"]}]}`
	scaled = `{"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`
)

var values = []struct{ fieldType, data, want string }{
	{`"float"`, "cdcccc3d", "0.1"},
	{`"double"`, "9a9999999999b93f", "0.1"},
	{`"string"`, "00", `""`},
	{`{"type":"array","items":"int"}`, "03 04 02 04  02 06  00", "[1,2,3]"},
	{`{"type":"map","values":"null"}`, "02 00 00", `{"":null}`},
	{list, "02 02 00", `{"next":{"next":{"next":null}}}`},

	{`{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}`, "04 cfc7", "-123.45"},
	{`{"type":"fixed","name":"D","size":4,"logicalType":"decimal","precision":9,"scale":3}`, "00003039", "12.345"},
	{logical("bytes", "big-decimal"), "08 04 3039 08", "1.2345"},
	{logical("int", "date"), long(19783), `"2024-03-01"`},
	{logical("int", "time-millis"), long(37_800_500), `"10:30:00.5"`},
	{logical("long", "time-micros"), long(37_800_000_001), `"10:30:00.000001"`},
	{logical("long", "timestamp-millis"), long(-1), `"1969-12-31T23:59:59.999Z"`},
	{logical("long", "timestamp-micros"), long(1), `"1970-01-01T00:00:00.000001Z"`},
	{logical("long", "timestamp-nanos"), long(1), `"1970-01-01T00:00:00.000000001Z"`},
	{logical("long", "local-timestamp-millis"), long(1), `"1970-01-01T00:00:00.001"`},
	{logical("long", "local-timestamp-micros"), long(1), `"1970-01-01T00:00:00.000001"`},
	{logical("long", "local-timestamp-nanos"), long(1), `"1970-01-01T00:00:00.000000001"`},
	{`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, "000102030405060708090a0b0c0d0e0f", `"00010203-0405-0607-0809-0a0b0c0d0e0f"`},
	{`{"type":"fixed","name":"I","size":12,"logicalType":"duration"}`, "01000000 02000000 b80b0000", `"P1M2DT3S"`},
	{logical("long", "furlongs"), "02", "1"},
	{logical("string", "date"), "02 61", `"a"`},
	{`"int","logicalType":"date"`, "02", `"1970-01-02"`},

	{`["null",{"type":"int","connect.name":"io.debezium.time.Date"}]`, "02 02", `"1970-01-02"`},
	{`{"type":"bytes","connect.name":"org.apache.kafka.connect.data.Decimal","connect.parameters":{"scale":"1"}}`, "02 0f", "1.5"},
	{`{"type":"array","items":` + scaled + `}`, "02 04 02 0f 00", "[0.15]"},
	{`"int","default":"wrong"`, "02", "1"},

	{`"int"`, "", "!not_avro middle of a value"},
	{`"int"`, "02 02", "!not_avro goes on"},
	{`"int"`, long(1 << 31), "!not_avro 32 bits"},
	{`"long"`, "ffffffffffffffffff7f", "!not_avro 64 bits"},
	{`"boolean"`, "02", "!not_avro boolean"},
	{`"double"`, "0000", "!not_avro"},
	{`"string"`, long(-1), "!not_avro"},
	{`"bytes"`, long(1 << 62), "!not_avro"},
	{`"string"`, "02 ff", "!wrong_type not text"},
	{`{"type":"array","items":"string"}`, "02 02 ff 00", "!wrong_type not text"},
	{`{"type":"map","values":"null"}`, "02 02 ff 00", "!not_utf8"},
	{`["null","int"]`, "04", "!not_avro branch"},
	{`{"type":"enum","name":"E","symbols":["A"]}`, "01", "!not_avro symbol"},
	{logical("bytes", "big-decimal"), "06 04 3039 08", "!not_avro length"},
	{`{"type":"array","items":"null"}`, long(1<<40) + "00", "!expansion"},
	{`{"type":"array","items":"null"}`, long(-1<<63) + "00 00", "!expansion"},
	{`{"type":"array","items":"null"}`, strings.Repeat(long(100_000), 100) + "00", "!expansion"},
	{list, strings.Repeat("02", 5000) + "00", "!nesting"},
	{`{"type":"record","name":"Self","fields":[{"name":"self","type":"Self"}]}`, "", "!nesting"},
	{doubling(60), "", "!expansion"},
	{`"Missing"`, "", "!bad_schema Missing"},
}

// doubling returns a record that takes no bytes and holds two to the power of levels nulls.
func doubling(levels int) string {
	inner, name := `"null"`, "null"
	for level := range levels {
		inner = fmt.Sprintf(`{"type":"record","name":"L%d","fields":[{"name":"a","type":%s},{"name":"b","type":%q}]}`, level, inner, name)
		name = fmt.Sprint("L", level)
	}
	return inner
}

func TestValues(t *testing.T) {
	for _, c := range values {
		formattest.Want(t, c.fieldType+" "+c.data, decoderOf(t, holding(c.fieldType)).Read(t, unhex(t, c.data)), c.want)
	}
}

func TestReferences(t *testing.T) {
	references := []confluent.Reference{
		{Name: "geo.Unit", Text: `{"type":"enum","name":"geo.Unit","symbols":["M","KM"]}`},
		{Name: "unit-again", Text: `{"type":"enum","name":"geo.Unit","symbols":["M","KM"]}`},
		{Name: "geo.Span", Text: `{"type":"record","name":"Span","namespace":"geo","fields":[{"name":"v","type":"Unit"},
			{"name":"on","type":{"type":"int","connect.name":"io.debezium.time.Date"}}]}`},
		{Name: "shop.Unit", Text: `{"type":"record","name":"shop.Unit","fields":[{"name":"v","type":"geo.Span"}]}`},
	}
	const span = `{"v":"KM","on":"1970-01-01"}`
	formattest.Want(t, "a field", decoderOf(t, holding(`"Unit"`), references...).Read(t, unhex(t, "02 00")), `{"v":`+span+`}`)
	formattest.Want(t, "a union of records", decoderOf(t, `["geo.Span","shop.Unit"]`, references...).Read(t, unhex(t, "02 02 00")), span)
	formattest.Want(t, "its description", formattest.Describe(t, options(`["geo.Span","shop.Unit"]`, references...), []byte{0}), "{v:string on:logical}")
}

func TestDescribe(t *testing.T) {
	for fieldType, want := range map[string]string{
		`["null",{"type":"int","connect.type":"int16"}]`: "int16",
		`["long","string"]`:                    "document",
		`{"type":"array","items":"float"}`:     "[]float32",
		`{"type":"map","values":"int"}`:        "document",
		logical("string", "uuid"):              "uuid",
		list:                                   "{next:document}",
		scaled:                                 "decimal",
		`{"type":"fixed","name":"F","size":1}`: "binary",
	} {
		formattest.Want(t, fieldType, formattest.Describe(t, options(holding(fieldType)), nil), "{v:"+want+"}")
	}
	if got := formattest.Describe(t, options(doubling(60)), nil); len(got) > 1<<20 {
		t.Errorf("the description has %d bytes", len(got))
	}
}

func decodeOrders(t formattest.T) func() {
	const text = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"customer_id","type":"int"},{"name":"status","type":"string"},
		{"name":"amount","type":{"type":"bytes","logicalType":"decimal","precision":12,"scale":2}},{"name":"currency","type":"string"},
		{"name":"created_at","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"note","type":["null","string"]}]}`
	schema := library.MustParse(text)
	return formattest.Orders(t, options(text), func(o orders.Order) []byte {
		data, err := schema.Encode(map[string]any{"id": o.ID, "customer_id": o.Customer, "status": o.Status, "amount": big.NewRat(o.Cents, 100),
			"currency": o.Currency, "created_at": o.CreatedAt, "note": o.Note})
		formattest.Must(t, err)
		return data
	})
}

func TestNoAllocation(t *testing.T) {
	formattest.WantNoAllocation(t, decodeOrders(t))
	d, seed := everything(t)
	if got := d.Read(t, seed); got[0] == '!' {
		t.Fatal(got)
	}
	formattest.WantNoAllocation(t, func() { d.Decode(&d.Batch) })
}

func BenchmarkOrders(b *testing.B) { formattest.BenchmarkOrders(b, "avro", decodeOrders(b)) }

// everything returns a decoder for one record of all the good values, and its data.
func everything(t formattest.T) (*formattest.Decoder, []byte) {
	var fields []string
	var data []byte
	for i, c := range values {
		if c.want[0] != '!' {
			fields, data = append(fields, fmt.Sprintf(`{"name":"f%d","type":%s}`, i, c.fieldType)), slices.Concat(data, unhex(t, c.data))
		}
	}
	return decoderOf(t, holding(`{"type":"record","name":"All","fields":[`+strings.Join(fields, ",")+`]}`)), data
}
