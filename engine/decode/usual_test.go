package decode

import (
	"runtime"
	"testing"
	"weak"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"cordon/internal/property"
)

// A new decoder has no last record, and so takes no shortcut.
func TestUsualFieldsAreReadAsAnyOthers(t *testing.T) {
	values := mangled([]string{
		`{"id":7,"fl":-1.5e3,"bo":true,"da":"2024-03-01","de":12.50,"te":"","js":null}`,
		`{"id":7,"fl":1,"js":{"id":8},"te":"a\"b","größe":"é","new":1,"t\u0065":false}`,
	})
	property.Check(t, func(t *rapid.T) {
		last, r := record("", values.Draw(t, "last")), record("", values.Draw(t, "value"))
		want, got := decoded(newDecoder(t, everyKind(), Options{}), r), decoded(newDecoder(t, everyKind(), Options{}), last, r)
		if diff := cmp.Diff(want.Faults[0], got.Faults[1]); diff != "" {
			t.Fatalf("the fault depends on the last record (-without +with):\n%s", diff)
		}
		for column := range want.Rows.Target.Columns {
			if want, got := cell(want, 0, column), cell(got, 1, column); got != want {
				t.Fatalf("column %d is %s after the last record, and %s without it", column, got, want)
			}
		}
	})
}

func TestUsualTimesAreReadAsAnyOthers(t *testing.T) {
	for _, usual := range []string{"2024-02-29T23:59:59Z", "0001-10-30T00:00:00.5Z", "9999-12-31T10:30:00.123456Z"} {
		if _, _, ok := parseUsual([]byte(usual)); !ok {
			t.Errorf("%s takes no shortcut", usual)
		}
		for at := range usual {
			for _, piece := range []string{"", "0", "1", "3", "6", "9", "00", "-", ".", ":", "/", "Z", " "} {
				text := []byte(usual[:at] + piece + usual[at+1:])
				days, clock, ok := parseUsual(text)
				if r, p := parseDateTime(text, false); ok && (p != nil || r != reading{days: days, clock: clock, zoned: true}) {
					t.Errorf("%s is day %d at %d by the shortcut, and otherwise %+v, %v", text, days, clock, r, p)
				}
				days, ok = parseUsualDate(text)
				if r, p := parseDateTime(text[:10], false); ok && (p != nil || r.days != days) {
					t.Errorf("%s is day %d by the shortcut, and otherwise %+v, %v", text[:10], days, r, p)
				}
			}
		}
	}
}

func TestDecoderKeepsNoBatchInMemory(t *testing.T) {
	d := newDecoder(t, everyKind(), Options{})
	b := decoded(d, record(`{"id":7,"a field that makes it large":1}`, `{"te":"long enough to have an allocation of its own"}`))
	batch, key, value := weak.Make(b), weak.Make(&b.Records[0].Key[0]), weak.Make(&b.Records[0].Value[0])
	if runtime.GC(); batch.Value() != nil || key.Value() != nil || value.Value() != nil {
		t.Errorf("kept are the batch: %v, the key: %v, the value: %v", batch.Value() != nil, key.Value() != nil, value.Value() != nil)
	}
	runtime.KeepAlive(d)
}
