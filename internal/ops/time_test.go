package ops

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cordon/internal/property"
)

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	const day = 24 * time.Hour
	for typed, want := range map[string]time.Duration{
		"0": 0, "0s": 0, "250ms": 250 * time.Millisecond, "30 S\r": 30 * time.Second, "5min": 5 * time.Minute, ".5h": 30 * time.Minute, "2 Hours": 2 * time.Hour,
		"1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "1 day, 12 hours": 36 * time.Hour, "30d": 30 * day, "2w": 14 * day,
	} {
		if got, err := ParseDuration(typed); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", typed, got, err, want)
		}
	}
	for _, typed := range []string{"", "5", "-5s", "1,5h", "1h30", "1 month", "1y", "h", "2h ago", "99999w", strings.Repeat("9", 400) + "s"} {
		if got, err := ParseDuration(typed); err == nil {
			t.Errorf("%q gives %v, want a refusal", typed, got)
		}
	}
}

func TestADurationReadsAsGoPrintsIt(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(0, 1<<50).Draw(t, "nanoseconds"))
		if got, err := ParseDuration(want.String()); got != want || err != nil {
			t.Fatalf("%v gives %v, %v", want, got, err)
		}
	})
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []string{"2h", "2 hours ago", "120 min AGO "} {
		if got, err := ParseTime(typed); err != nil || time.Since(got).Round(time.Hour) != 2*time.Hour {
			t.Errorf("%q gives %v, %v; want two hours ago", typed, got, err)
		}
	}
	if _, err := ParseTime("1709287200000"); err == nil || strings.Contains(err.Error(), "--epoch-unit") {
		t.Errorf("a bare number gives %v, want advice that suits a flag", err)
	}
}
