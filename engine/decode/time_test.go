package decode

import (
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/sinks"
)

func TestTimestamps(t *testing.T) {
	wantTexts(t, timestamp, map[string][]string{
		"2025-07-04 14:30:00": {
			"2025-07-04T14:30:00Z", "2025-07-04t14:30:00z", " 2025-07-04  14:30 ", "2025-07-04T14:30Z", "2025-07-04 14:30:00.000000000",
			"2025-07-04 16:30:00+02", "2025-07-04T09:30:00-0500", "2025-07-04T20:00:00+5:30", "2025-07-05T04:30:00+14:00", "2025-07-04 14:49:32+00:19:32",
			"2025-07-04 14:30:00 UTC", "2025-07-04 14:30:00 gmt", "2025/7/4 2:30 PM", "2025.07.04 2:30:00pm", "20250704T143000Z", "20250704143000",
			"2025-07-04T16:30+02:00[Europe/Paris]", "2025-07-04T14:30Z[UTC]", "2025-Jul-04 14:30:00",
			"2025-07-04 16:30:00 +0200 CEST", "2025-07-04 17:30:00 +0300 +03", "2025-07-04 14:30:00 +0000 UTC m=+0.000012",
			"Fri, 04 Jul 2025 14:30:00 GMT", "Fri, 4 Jul 2025 16:30:00 +0200 (CEST)", "Fri Jul  4 14:30:00 2025", "Fri Jul 04 14:30:00 UTC 2025",
			"Fri Jul 04 16:30:00 +0200 2025", "Fri Jul 04 2025 16:30:00 GMT+0200 (Central European Summer Time)",
			"Jul 4, 2025 2:30:00 PM", "Jul 4, 2025, 2:30:00\u202fPM", "Friday, July 4th, 2025 14:30", "04/Jul/2025:07:30:00 -0700", "04-JUL-2025 14:30:00",
		},
		"2025-07-04 00:00:00":        {"2025-07-04", "2025-07-04 12:00 AM", "2025-07-04 12am", "2025-07-03T24:00:00", "2025-07-03T23:59:60Z", "2025-07-03T23:59:59.9999999"},
		"2025-07-04 12:00:00.123456": {"2025-07-04 12:00:00,123456", "2025-07-04 12:00:00.1234564 PM", "2025-07-04 12:00:00.1234565", "2025-07-04 12:00:00.1234555"},
		"2025-07-04 12:00:00.123457": {"2025-07-04 12:00:00.12345650001"},
		"0001-01-01 00:00:00":        {"0001-01-01T00:00:00"},

		"!wrong_type order of day":  {"04/07/2025", "13/07/2025 10:00", "4.7.2025", "25-07-04", "04 07 2025"},
		"!wrong_type four digits":   {"04-JUL-25", "Jul 4, 25", "Jul 4 14:30:00", "04/Jul/25:07:30:00"},
		"!wrong_type its unit":      {"1751639400", "1751639400000", "1751639400.5", "20273", "2025"},
		"!wrong_type not a date":    {"", "now", "infinity", "2025-07", "2025-07/04", "2025-W27-5", "July 2025", "14:30:00", "-1", "Ju 4, 2025"},
		"!out_of_range no such day": {"2025-02-29", "1900-02-29", "2025-04-31", "2025-13-01", "2025-00-10", "0000-00-00 00:00:00", "04072025", "Sat, 04 Jul 2025"},
		"!wrong_type time of day": {
			"2025-07-04T", "2025-07-04T14", "2025-07-041430", "2025-07-04 25:00", "2025-07-04 24:00:01", "2025-07-04 14:60", "2025-07-04 14:30:61",
			"2025-07-04 14:30 PM", "2025-07-04 0:30 AM", "2025-07-04 14:30:00.", "2025-07-04 14:30:001",
		},
		"!wrong_type zone": {
			"2025-07-04 14:30 CST", "2025-07-04 14:30 Europe/Paris", "2025-07-04T14:30[Europe/Paris]", "2025-07-04 14:30 GMT+2", "2025-07-04 14:30Z EST",
			"2025-07-04 14:30+19", "2025-07-04 14:30+02:60", "2025-07-04 14:30+", "2025-07-04 14:30+00 BC", "2025-07-04 14:30+00 BCE", "Fri Jul 04 14:30:00 IST 2025",
		},
	})
	wantValues(t, timestamp, map[string]string{`1751639400000`: "!wrong_type its unit", `20250704`: "!wrong_type its unit"})
	wantTexts(t, sinks.Column{Kind: sinks.Timestamp}, map[string][]string{
		"2026-01-01 00:00:00": {"2025-12-31 23:59:59.5", "2026-01-01 00:00:00.499999"}, "1999-12-31 23:59:59": {"1999-12-31 23:59:59.5"},
	})
}

func TestDates(t *testing.T) {
	wantTexts(t, date, map[string][]string{
		"2024-02-29":                {"2024-02-29", "20240229", "2024/2/29", "29 February 2024", "2024-02-29T00:00:00.000Z", "2024-02-29T00:00:00+09:00"},
		"1969-09-01":                {"1969-09-01", "Sept 1, 1969"},
		"!wrong_type would be lost": {"2024-02-29T00:00:01Z"},
		"!wrong_type ambiguous":     {"02/03/2024"},
	})
}

func TestTimesOfDay(t *testing.T) {
	wantTexts(t, timeOfDay, map[string][]string{
		"21h5m0s": {"21:05", "21:05:00", "210500", "9:05 pm", "21:05:00Z", "23:05+02:00", "01:05+04"}, "1h0m0s": {"1:00", "23:00-02:00"},
		"24h0m0s": {"24:00:00", "23:59:60"}, "1µs": {"00:00:00.000001"},
		"!wrong_type time of day": {"", "21", "9:5", "24:01", "23:59:60.5", "75900"}, "!wrong_type zone": {"21:05 EST"},
	})
	wantTexts(t, sinks.Column{Kind: sinks.Time, Scale: 1}, map[string][]string{"100ms": {"00:00:00.05", "00:00:00.149"}})
}

func TestParseTime(t *testing.T) {
	if got, err := ParseTime(" 2025-07-04 16:30+02 "); err != nil || !got.Equal(time.Date(2025, 7, 4, 14, 30, 0, 0, time.UTC)) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := ParseTime("04/07/2025"); err == nil {
		t.Errorf("got %v", got)
	}
}

func TestTimesAgreeWithPackageTime(t *testing.T) {
	layouts := []string{time.RFC3339Nano, time.RFC1123Z, time.RubyDate, time.ANSIC, time.DateTime, time.DateOnly, "2006-01-02 15:04:05.999999 -0700",
		"2006/1/2 3:04:05.000 PM -07:00", "20060102T150405Z0700", "20060102150405", "Monday, January 2, 2006 3:04pm", "02/Jan/2006:15:04:05 -0700"}
	property.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "zone"))
		day := time.Date(rapid.IntRange(2, 9998).Draw(t, "year"), 1, rapid.IntRange(1, 366).Draw(t, "day"), 0, 0, 0, 0, zone)
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		text := day.Add(time.Duration(rapid.Int64Range(0, microsPerDay-1).Draw(t, "micros")) * time.Microsecond).Format(layout)
		want, err := time.Parse(layout, text)
		if got, gotErr := ParseTime(text); err != nil || gotErr != nil || !got.Equal(want) {
			t.Errorf("%s gives %v (%v), want %v (%v)", text, got, gotErr, want, err)
		}

		text = rapid.StringMatching(`(19|20|21)(00|0[0-9])-[01][0-9]-([0-3][0-9]|29)`).Draw(t, "date")
		wantDate := text
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			wantDate = "!out_of_range"
		}
		wantOutcome(t, fitted(t, date, strconv.Quote(text)), wantDate)
	})
}
