package protobuf

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"pgregory.net/rapid"

	"cordon/engine/decode/formattest"
	"cordon/internal/property"
)

// everyField returns a schema with each type as a plain, an optional, a repeated, a map's and a oneof's field.
func everyField() string {
	var fields, oneof string
	for i, name := range strings.Fields("int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes float double E All") {
		key := name
		if i > 11 {
			key = "string"
		}
		fields += fmt.Sprintf("%[1]s a%[2]d = %[2]d1; optional %[1]s b%[2]d = %[2]d2; repeated %[1]s c%[2]d = %[2]d3; map<%[3]s, %[1]s> d%[2]d = %[2]d4;\n", name, i+15, key)
		oneof += fmt.Sprintf("%[1]s e%[2]d = %[2]d5;", name, i+15)
	}
	return `syntax = "proto3"; message M { All v = 1; } enum E { A = 0; B = 1; } message All {` + fields + "oneof one {" + oneof + "}}"
}

func fill(t *rapid.T, m protoreflect.Message, depth int) {
	fields := m.Descriptor().Fields()
	for _, i := range rapid.SliceOfN(rapid.IntRange(0, fields.Len()-1), 0, 8*depth).Draw(t, "fields") {
		switch f := fields.Get(fields.Len() - 1 - i); {
		case f.IsMap():
			m.Mutable(f).Map().Set(drawValue(t, f.MapKey(), 0).MapKey(), drawValue(t, f.MapValue(), depth))
		case f.IsList():
			m.Mutable(f).List().Append(drawValue(t, f, depth))
		default:
			m.Set(f, drawValue(t, f, depth))
		}
	}
}

func drawValue(t *rapid.T, f protoreflect.FieldDescriptor, depth int) protoreflect.Value {
	if f.Message() != nil {
		m := dynamicpb.NewMessage(f.Message())
		fill(t, m, depth-1)
		return protoreflect.ValueOfMessage(m)
	}
	n := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{0, -1, math.MinInt32, math.MinInt64})).Draw(t, "number")
	text := strings.ReplaceAll(rapid.StringN(0, 3, -1).Draw(t, "text"), "\x00", "")
	return protoreflect.ValueOf(map[string]any{
		"int32": int32(n), "sint32": int32(n), "sfixed32": int32(n), "uint32": uint32(n), "fixed32": uint32(n),
		"int64": n, "sint64": n, "sfixed64": n, "uint64": uint64(n), "fixed64": uint64(n), "bool": n&1 == 1, "enum": protoreflect.EnumNumber(n & 1),
		"float": float32(int16(n)) / 8, "double": float64(int16(n)) / 8, "string": text, "bytes": []byte(text),
	}[f.Kind().String()])
}

// expected is what a message's JSON should be.
func expected(m protoreflect.Message) map[string]any {
	members, fields := map[string]any{}, m.Descriptor().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		switch name, v := string(f.Name()), m.Get(f); {
		case f.IsMap():
			entries := map[string]any{}
			for key, value := range v.Map().Range {
				entries[key.String()] = expectedValue(f.MapValue(), value)
			}
			members[name] = entries
		case f.IsList():
			items := []any{}
			for j := range v.List().Len() {
				items = append(items, expectedValue(f, v.List().Get(j)))
			}
			members[name] = items
		case !f.HasPresence() || m.Has(f):
			members[name] = expectedValue(f, v)
		}
	}
	return members
}

func expectedValue(f protoreflect.FieldDescriptor, v protoreflect.Value) any {
	switch f.Kind() {
	case protoreflect.MessageKind:
		return expected(v.Message())
	case protoreflect.EnumKind:
		return f.Enum().Values().ByNumber(v.Enum()).Name()
	case protoreflect.BytesKind:
		return append([]byte{}, v.Bytes()...)
	}
	return v.Interface()
}

// Messages that are sent one after the other merge, which tries last-wins, oneofs and repeats in parts.
func TestReadsWhatTheLibraryReads(t *testing.T) {
	root, d := firstMessage(t, everyField()), formattest.NewDecoder(t, formattest.Table("v"), options(everyField()))
	v := root.Fields().Get(0)
	property.Check(t, func(t *rapid.T) {
		data := []byte{0}
		for range rapid.IntRange(1, 3).Draw(t, "parts") {
			part := dynamicpb.NewMessage(root)
			fill(t, part.Mutable(v).Message(), 3)
			var err error
			data, err = proto.MarshalOptions{Deterministic: true}.MarshalAppend(data, part)
			formattest.Must(t, err)
		}
		merged := dynamicpb.NewMessage(root)
		formattest.Must(t, proto.Unmarshal(data[1:], merged))
		formattest.WantJSON(t, d.Read(t, data), expected(merged.Get(v).Message()))
	})
}

// survives holds for any data.
func survives(t *testing.T, d *formattest.Decoder, data []byte) {
	if got := d.Read(t, data); got[0] != '!' && !json.Valid([]byte(got)) {
		t.Fatalf("%x gives %s", data, got)
	}
}

func TestMutations(t *testing.T) {
	d, seed := everything(t)
	formattest.Mutate([][]byte{seed}, 20_000, func(data []byte) { survives(t, d, data) })
}

func FuzzRead(f *testing.F) {
	d, seed := everything(f)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) { survives(t, d, data) })
}
