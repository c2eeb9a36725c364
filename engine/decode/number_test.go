package decode

import (
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/sinks"
)

func TestIntegers(t *testing.T) {
	wantValues(t, bigint, map[string]string{
		`0`: "0", `-0`: "0", `-0.0`: "0", `18014398509481985`: "18014398509481985", `-999999999999999999`: "-999999999999999999",
		`9223372036854775807`: "9223372036854775807", `"-9223372036854775808"`: "-9223372036854775808",
		`9223372036854775808`: "!out_of_range", `-9223372036854775809`: "!out_of_range", `1e19`: "!out_of_range", `1e99999999999999999999`: "!out_of_range",
		`3.0`: "3", `1e3`: "1000", `1.25E+2`: "125", `1200e-2`: "12", `9.007199254740993e15`: "9007199254740993",
		`"42"`: "42", `" +42 "`: "42", `"007"`: "7", `"0000000000000000000000007"`: "7", `null`: "NULL",
		`2.5`: "!wrong_type fraction", `1e-1`: "!wrong_type fraction", `1.00000000000000000001`: "!wrong_type fraction",
		`true`: "!wrong_type", `[1]`: "!wrong_type", `{}`: "!wrong_type",
	})
	wantTexts(t, bigint, map[string][]string{"!wrong_type not a number": {"", "-", ".", "--1", "n/a", "1,000", "1_000", "1 0", "0x10", "1e", "e1", "1e1.0", "NaN", "４２"}})
	wantValues(t, sinks.Column{Kind: sinks.Int, Bits: 16}, map[string]string{`32767`: "32767", `-32768`: "-32768", `32768`: "!out_of_range", `-32769`: "!out_of_range", `4e4`: "!out_of_range"})
	wantValues(t, sinks.Column{Kind: sinks.Int, Bits: 32}, map[string]string{`2147483647`: "2147483647", `2147483648`: "!out_of_range"})
}

func TestDecimals(t *testing.T) {
	wantValues(t, numeric, map[string]string{
		`98765432109876543210.00000000012345`: "98765432109876543210.00000000012345", `1.50`: "1.50", `"0.1"`: "0.1", `".5"`: "0.5", `"5."`: "5",
		`-0`: "0", `-0.00`: "0.00", `"0E-8"`: "0.00000000", `1e-3`: "0.001", `-1.5e3`: "-1500", `1e400`: "1" + strings.Repeat("0", 400),
		`1e401`: "!out_of_range", strings.Repeat("9", maxDigits+1): "!out_of_range", `"NaN"`: "!wrong_type", `"$1"`: "!wrong_type",
	})
	wantValues(t, decimalOf(5, 2), map[string]string{
		`1`: "1.00", `1.005`: "1.01", `-1.005`: "-1.01", `1.00499999`: "1.00", `9.995`: "10.00", `-99.999`: "-100.00", `0.005`: "0.01",
		`-0.004`: "0.00", `5e-9`: "0.00", `999.994`: "999.99", `999.995`: "!out_of_range", `-1000`: "!out_of_range",
	})
	wantValues(t, decimalOf(2, -2), map[string]string{`49.9`: "0", `-5`: "0", `50`: "100", `-950`: "-1000", `9949`: "9900", `9950`: "!out_of_range"})
	wantValues(t, decimalOf(2, 4), map[string]string{`0`: "0.0000", `0.00994`: "0.0099", `0.00995`: "!out_of_range", `1`: "!out_of_range"})
	wantValues(t, sinks.Column{Kind: sinks.Decimal, Significant: 15}, map[string]string{
		`0.123456789012345`: "0.123456789012345", `9223372036854775807`: "9223372036854775807", `0.1234567890123456`: "!out_of_range digits",
	})
}

func TestFloats(t *testing.T) {
	wantValues(t, double, map[string]string{
		`0.1`: "0.1", `-0`: "-0", `"2.5e-3"`: "0.0025", `1.7976931348623157e308`: "1.7976931348623157e+308", `5e-324`: "5e-324",
		`"NaN"`: "NaN", `"Infinity"`: "+Inf", `"-inf"`: "-Inf", `1e309`: "!out_of_range", `1e-330`: "!out_of_range",
		`"0x1p4"`: "!wrong_type", `"1_0"`: "!wrong_type", `"1,5"`: "!wrong_type", `""`: "!wrong_type", `false`: "!wrong_type",
	})
	wantValues(t, sinks.Column{Kind: sinks.Float, Bits: 32, Finite: true}, map[string]string{
		`0.1`: "0.10000000149011612", `4e38`: "!out_of_range", `1e-46`: "!out_of_range", `"NaN"`: "!out_of_range finite",
	})
}

// someNumber leans to the digits that cause ties and carries.
var someNumber = rapid.StringMatching(`-?([04599]{1,6}|[0-9]{1,21})(\.([04599]{1,8}|0{1,4}|[0-9]{1,20}))?([eE][-+]?[12]?[0-9])?`)

func powerOfTen(n int) *big.Rat {
	power, _ := new(big.Rat).SetString("1e" + strconv.Itoa(n))
	return power
}

func TestNumbersAgreeWithMathBig(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := someNumber.Draw(t, "number")
		exact, _ := new(big.Rat).SetString(text)
		quoted := `"` + text + `"`

		if got, ok := new(big.Rat).SetString(outcome(fitted(t, numeric, quoted), 0)); !ok || got.Cmp(exact) != 0 {
			t.Errorf("without a scale, got %v", got)
		}

		want := "!out_of_range"
		if !exact.IsInt() {
			want = "!wrong_type"
		} else if exact.Num().IsInt64() {
			want = exact.Num().String()
		}
		wantOutcome(t, fitted(t, bigint, quoted), want)

		nearest, _ := exact.Float64()
		if got, err := strconv.ParseFloat(outcome(fitted(t, double, quoted), 0), 64); err != nil || got != nearest {
			t.Errorf("as a float, got %v, want %v", got, nearest)
		}

		precision, scale := rapid.IntRange(1, 24).Draw(t, "precision"), rapid.IntRange(-6, 10).Draw(t, "scale")
		// FloatString rounds halves away from zero.
		units, _ := new(big.Rat).SetString(new(big.Rat).Mul(exact, powerOfTen(scale)).FloatString(0))
		if want = "!out_of_range"; new(big.Rat).Abs(units).Cmp(powerOfTen(precision)) < 0 {
			want = units.Quo(units, powerOfTen(scale)).FloatString(max(0, scale))
		}
		wantOutcome(t, fitted(t, decimalOf(precision, scale), quoted), want)
	})
}

func TestTheShortcutForDecimalsChangesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c := &column{Column: &sinks.Column{Kind: sinks.Decimal, Precision: rapid.IntRange(0, 20).Draw(t, "precision"), Scale: rapid.IntRange(-1, 6).Draw(t, "scale")}}
		v := DecimalOf(rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "unscaled"), int32(c.Scale))
		got, usual := new(converter).usualDecimal(c, &v)
		var long converter
		want, p := long.digits(&v)
		if p == nil {
			want, p = long.toDecimal(want, c.Column)
		}
		if usual && (p != nil || string(got) != string(want)) {
			t.Fatalf("the shortcut gives %s, and the long way %s with problem %v", got, want, p)
		}
	})
}
