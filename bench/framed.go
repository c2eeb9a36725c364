package main

import (
	"context"
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/encoding/protowire"

	"cordon/bench/orders"
)

// A language is one of a schema registry's, with the order's schema in it.
type language struct {
	format string
	schema sr.Schema
	encode func(frame []byte, o orders.Order) []byte
}

var avro = language{"avro", sr.Schema{Type: sr.TypeAvro, Schema: `{"type":"record","name":"Order","fields":[
	{"name":"id","type":"long"},{"name":"customer_id","type":"int"},{"name":"status","type":"string"},
	{"name":"amount","type":{"type":"bytes","logicalType":"decimal","precision":12,"scale":2}},{"name":"currency","type":"string"},
	{"name":"created_at","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"note","type":["null","string"]}]}`}, appendAvro}

var protobuf = language{"protobuf", sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3";
	import "confluent/type/decimal.proto"; import "google/protobuf/timestamp.proto";
	message Order { int64 id = 1; int32 customer_id = 2; string status = 3; confluent.type.Decimal amount = 4;
	string currency = 5; google.protobuf.Timestamp created_at = 6; optional string note = 7; }`}, appendProtobuf}

// workload gives the clean orders in the language, with a registry in this process.
func (lang language) workload() workload {
	record := func(n int64, want *outcome) (key, value []byte) {
		key, _ = clean.record(n, want)
		return key, lang.encode([]byte{0, 0, 0, 0, 1}, orders.New(n))
	}
	method := func(l *lab, ctx context.Context, t *trial) (result, error) {
		registry := srfake.New()
		defer registry.Close()
		registry.SeedSchema("orders-value", 1, 1, lang.schema)
		t.flags = slices.Concat(t.flags, []string{"--format=" + lang.format, "--registry=" + registry.URL()})
		return l.drain(ctx, t)
	}
	return workload{name: lang.format, stream: ordersOf(lang.format, record), method: method, twin: "clean"}
}

// unscaled returns an amount that is not negative, in two's complement.
func unscaled(cents int64) []byte {
	n := big.NewInt(cents)
	return n.FillBytes(make([]byte, n.BitLen()/8+1))
}

func appendAvro(data []byte, o orders.Order) []byte {
	number := func(n int64) { data = binary.AppendVarint(data, n) }
	text := func(s string) { data = append(binary.AppendVarint(data, int64(len(s))), s...) }
	number(o.ID)
	number(int64(o.Customer))
	text(o.Status)
	text(string(unscaled(o.Cents)))
	text(o.Currency)
	number(o.CreatedAt.UnixMilli())
	number(1) // the union's branch
	text(o.Note)
	return data
}

type message []byte

func (m message) number(field protowire.Number, n int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func appendProtobuf(frame []byte, o orders.Order) []byte {
	const firstMessage = 0
	amount := message{}.bytes(1, unscaled(o.Cents)).number(3, 2)
	created := message{}.number(1, o.CreatedAt.Unix()).number(2, int64(o.CreatedAt.Nanosecond()))
	return message(append(frame, firstMessage)).
		number(1, o.ID).
		number(2, int64(o.Customer)).
		bytes(3, []byte(o.Status)).
		bytes(4, amount).
		bytes(5, []byte(o.Currency)).
		bytes(6, created).
		bytes(7, []byte(o.Note))
}
