package avro_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	library "github.com/twmb/avro"
	"pgregory.net/rapid"

	"cordon/engine/decode/formattest"
	"cordon/internal/property"
)

// A drawn is a type, and what draws its values. They are also what its JSON should be.
type drawn struct {
	schema string
	values *rapid.Generator[any]
}

func drawType(t *rapid.T, depth int, names *int) drawn {
	*names++
	name := fmt.Sprint("T", *names)
	scalars := []drawn{
		{`"boolean"`, rapid.Bool().AsAny()},
		{`"int"`, rapid.Int32().AsAny()},
		{`"long"`, rapid.Int64().AsAny()},
		{`"double"`, rapid.Map(rapid.Int16(), func(n int16) any { return float64(n) / 8 })},
		{`"string"`, rapid.Map(rapid.String(), withoutNUL).AsAny()},
		{`"bytes"`, rapid.SliceOf(rapid.Byte()).AsAny()},
		{`{"type":"fixed","size":3,"name":"` + name + `"}`, rapid.SliceOfN(rapid.Byte(), 3, 3).AsAny()},
		{`{"type":"enum","symbols":["A","B"],"name":"` + name + `"}`, rapid.SampledFrom([]any{"A", "B"})},
	}
	if depth == 0 {
		return rapid.SampledFrom(scalars).Draw(t, "scalar")
	}
	a := drawType(t, rapid.IntRange(0, depth-1).Draw(t, "depth"), names)
	switch shape := rapid.IntRange(0, 3).Draw(t, "shape"); {
	case shape == 0:
		return drawn{`{"type":"array","items":` + a.schema + `}`, rapid.SliceOfN(a.values, 0, 3).AsAny()}
	case shape == 1:
		return drawn{`{"type":"map","values":` + a.schema + `}`, rapid.MapOfN(rapid.Map(rapid.String(), withoutNUL), a.values, 0, 3).AsAny()}
	case shape == 2 && a.schema[0] != '[':
		return drawn{`["null",` + a.schema + `]`, rapid.OneOf(rapid.Just[any](nil), a.values)}
	}
	b := drawType(t, depth-1, names)
	return drawn{fmt.Sprintf(`{"type":"record","name":%q,"fields":[{"name":"a","type":%s},{"name":"b","type":%s}]}`, name, a.schema, b.schema),
		rapid.Custom(func(t *rapid.T) any { return map[string]any{"a": a.values.Draw(t, "a"), "b": b.values.Draw(t, "b")} })}
}

func withoutNUL(text string) string { return strings.ReplaceAll(text, "\x00", "") }

func TestReadsWhatTheLibraryWrites(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		field := drawType(t, rapid.IntRange(0, 4).Draw(t, "depth"), new(int))
		value := field.values.Draw(t, "value")
		data, err := library.MustParse(holding(field.schema)).Encode(map[string]any{"v": value})
		formattest.Must(t, err)
		d := decoderOf(t, holding(field.schema))
		formattest.WantJSON(t, d.Read(t, data), value)
		if got := d.Read(t, data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]); !strings.HasPrefix(got, "!not_avro") {
			t.Fatalf("a part of the data gives %s", got)
		}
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
