package decode

import (
	"context"
	"errors"
	"math"
	"math/big"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/policy"
	"cordon/sinks"
)

// scripted is a format that does what a test says.
type scripted func(data []byte, row *Row)

func (s scripted) Read(data []byte, row *Row) { s(data, row) }
func (s scripted) format() Format             { return s }

func given(t failer, c sinks.Column, v Value) *Batch {
	t.Helper()
	format := scripted(func(_ []byte, row *Row) { row.Set([]byte("v"), &v) })
	return decoded(newDecoder(t, tableOf(0, named("v", c)), Options{NewFormat: format.format}), record("", v.quoted()))
}

func TestTypedValues(t *testing.T) {
	id, single := []byte("0123456789abcdef"), sinks.Column{Kind: sinks.Float, Bits: 32}
	for _, c := range []struct {
		v      Value
		column sinks.Column
		want   string
	}{
		{IntegerOf(-7), bigint, "-7"}, {IntegerOf(1 << 15), sinks.Column{Kind: sinks.Int, Bits: 16}, "!out_of_range 32768"}, {IntegerOf(7), decimalOf(3, 2), "7.00"},
		{IntegerOf(1), sinks.Column{Kind: sinks.Bool}, "1"}, {IntegerOf(1), date, "1970-01-02"}, {IntegerOf(1), timestamp, "!wrong_type its unit"},
		{FloatOf(float64(float32(0.1)), 32), double, "0.1"}, {FloatOf(1e300, 64), single, "!out_of_range"}, {FloatOf(0.1, 64), numeric, "0.1"},
		{FloatOf(3, 64), bigint, "3"}, {FloatOf(math.NaN(), 64), document, `"NaN"`}, {FloatOf(math.Inf(-1), 64), double, "-Inf"}, {FloatOf(math.NaN(), 64), numeric, "!wrong_type"},
		{UUIDOf(id), anyText, "30313233-3435-3637-3839-616263646566"}, {UUIDOf(id), sinks.Column{Kind: sinks.UUID}, "30313233343536373839616263646566"},
		{Value{Type: Binary, Text: []byte{0xfb}}, document, `"+w=="`}, {Value{Type: Binary, Text: []byte("a")}, anyText, "!wrong_type"},
		{StringOf([]byte{0xff}), anyText, "!wrong_type"}, {StringOf([]byte{0}), anyText, "!nul_character"}, {BooleanOf(true), document, "true"}, {Value{}, anyText, "NULL"},
		{InstantOf(-1, Seconds).PlusNanos(999_999_999), anyText, "1969-12-31T23:59:59.999999999Z"}, {DateOf(-719893), anyText, "-0001-01-01"},
		{DurationOf(0, Seconds).PlusNanos(-5e8), anyText, "PT-0.5S"}, {IntervalOf(14, -3, 1500, Millis), other("interval"), "P14M-3DT1.5S"},
		{DecimalOf(nil, 0), numeric, "!wrong_type"}, {DecimalOf([]byte{1}, 1<<30), numeric, "!out_of_range"},
	} {
		wantOutcome(t, given(t, c.column, c.v), c.want)
	}
}

func TestDecimalsAgreeWithPackageBig(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		unscaled := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{0, 0x80, 0xff})), 1, 40).Draw(t, "unscaled")
		scale := rapid.IntRange(-5, 60).Draw(t, "scale")
		n := new(big.Int).SetBytes(unscaled)
		if unscaled[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
		}
		want, _ := new(big.Rat).SetString(n.String() + "e" + strconv.Itoa(-scale))
		wantOutcome(t, given(t, document, DecimalOf(unscaled, int32(scale))), want.FloatString(max(0, scale)))
	})
}

// Nested values reach an array's column by way of their JSON.
func TestTimesSurviveTheirText(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]Unit{Seconds, Millis, Micros, Nanos}).Draw(t, "unit")
		v := InstantOf(rapid.Int64Range(-3e11*min(perSecond[unit], 1e7), 9e11*min(perSecond[unit], 1e7)).Draw(t, "count"), unit)
		direct, text := given(t, instant, v), new(Row).AppendJSON(nil, v)
		wantOutcome(t, fitted(t, instant, string(text)), outcome(direct, 0))
	})
}

func TestEpochUnits(t *testing.T) {
	for _, c := range []struct {
		column      sinks.Column
		name        string
		unit        Unit
		value, want string
	}{
		{timestamp, "", Seconds, `1700000000.25`, "2023-11-14 22:13:20.25"}, {timestamp, "v", Millis, `"-1.5"`, "1969-12-31 23:59:59.9985"},
		{timestamp, "", Millis, `"1700000000123"`, "2023-11-14 22:13:20.123"}, {timestamp, "", Nanos, `1.7e18`, "2023-11-14 22:13:20"},
		{timestamp, "", Seconds, `1700000000123`, "!out_of_range --epoch-unit"}, {timestamp, "", Seconds, `9223372036854775807`, "!out_of_range"},
		{timestamp, "", Seconds, `"2024-03-01"`, "2024-03-01 00:00:00"}, {timestamp, "", Seconds, `true`, "!wrong_type"},
		{date, "", Millis, `1`, "1970-01-02"}, {date, "v", Millis, `86400000`, "1970-01-02"}, {date, "v", Millis, `1`, "!wrong_type would be lost"},
		{timeOfDay, "", Micros, `1500000`, "1.5s"}, {other("interval"), "v", Seconds, `90`, "PT1M30S"}, {arrayOf(timestamp), "v", Seconds, `[1]`, `{"1970-01-01T00:00:01"}`},
	} {
		wantKeyed(t, tableOf(0, named("v", c.column)), Options{EpochUnits: map[string]Unit{c.name: c.unit}}, [][3]string{{``, `{"v":` + c.value + `}`, c.want}})
	}
}

func TestTimezone(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		column     sinks.Column
		text, want string
	}{
		{instant, "2024-07-01 12:00", "2024-07-01 10:00:00"}, {instant, "2024-01-01", "2023-12-31 23:00:00"}, {instant, "2024-07-01 12:00Z", "2024-07-01 12:00:00"},
		{instant, "2024-03-31 01:59", "2024-03-31 00:59:00"}, {instant, "2024-03-31 02:00", "!out_of_range skipped"}, {instant, "2024-03-31 03:00", "2024-03-31 01:00:00"},
		{instant, "2024-10-27 01:59", "2024-10-26 23:59:00"}, {instant, "2024-10-27 02:00", "!wrong_type twice"}, {instant, "2024-10-27 03:00", "2024-10-27 02:00:00"},
		{timestamp, "2024-03-31 02:30", "2024-03-31 02:30:00"}, {timestamp, "2024-07-01T10:00:00Z", "2024-07-01 12:00:00"}, {other("timetz"), "10:00", "!wrong_type offset"},
	} {
		wantKeyed(t, tableOf(0, named("v", c.column)), Options{Zone: paris}, [][3]string{{``, `{"v":"` + c.text + `"}`, c.want}})
	}
}

// registered reads data that it has fetched as a bare integer, or as a field of that name.
type registered struct {
	field   string
	fetched map[string]bool
}

func (r *registered) Fetch(_ context.Context, data []byte) error {
	if r.fetched[string(data)] = true; string(data) == "down" {
		return errors.New("down")
	}
	return nil
}

func (r *registered) Read(data []byte, row *Row) {
	row.SetSchemaID("schema of " + r.field)
	switch n, err := strconv.ParseInt(string(data), 10, 64); {
	case !r.fetched[string(data)]:
		row.Unreadable(policy.Failure{Kind: policy.Transient, Code: "not_fetched"})
	case data[0] == '{':
		row.PlainKey()
	case err != nil:
		row.Unreadable(policy.Failure{Code: "damaged"})
	case r.field == "":
		row.SetBare(IntegerOf(n))
	default:
		row.Set([]byte(r.field), new(IntegerOf(n)))
	}
}

func TestFormatsThatFetch(t *testing.T) {
	format := func(field string) func() Format {
		return func() Format { return &registered{field, map[string]bool{}} }
	}
	d := newDecoder(t, tableOf(1, named("id", bigint), named("v", bigint)),
		Options{NewFormat: format("v"), NewKeyFormat: format(""), KeyColumn: "id", Tombstones: policy.DeleteRow})
	records := []sinks.Record{record("1", "2"), record(`{"id":1}`, tombstone), record("?", "2"), record("1", "?")}
	if err := d.Fetch(t.Context(), records); err != nil {
		t.Fatal(err)
	}
	b := decoded(d, append(records, record("9", "2"), record("", "9"))...)
	wantOutcomes(t, b, "1 2", "delete 1 _", "!damaged", "!damaged", "!not_fetched", "!not_fetched")
	if b.SchemaID(0) != "schema of v" || b.SchemaID(1) != "" || b.SchemaID(3) != "schema of v" || !b.Identify(3).Row.Known() {
		t.Errorf("got %+v", b.notes)
	}
	if d.Fetch(t.Context(), []sinks.Record{record("down", "2")}) == nil {
		t.Error("a key's registry is down, and there is no error")
	}
}
