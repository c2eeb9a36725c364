package policy

import (
	"math/rand/v2"
	"testing"
)

func TestStormCountsTheLatestWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s Storm
	var log []bool
	diverted, storms := 0, 0
	for _, percent := range []int{100, 0, 0, 1, 91, 89, 100, 0, 50} {
		for range StormWindow + random.IntN(100) {
			bad := random.IntN(100) < percent
			if log = append(log, bad); bad {
				diverted++
			}
			if len(log) > StormWindow && log[len(log)-1-StormWindow] {
				diverted--
			}
			if s.Note(bad); s.diverted != diverted || rules.Storming(&s) != (diverted >= 9000) {
				t.Fatalf("after %d records it counts %d, want %d", len(log), s.diverted, diverted)
			}
			if rules.Storming(&s) {
				storms++
			}
		}
	}
	if storms == 0 {
		t.Error("there never was a storm")
	}
}

func TestStormRatioIsReachedExactly(t *testing.T) {
	for percent := 1; percent <= 100; percent++ {
		r := Rules{StormRatio: float64(percent) / 100}
		for _, of := range []int{StormSample, StormWindow} {
			if least := percent * of / 100; !r.Stormy(least, of) || r.Stormy(least-1, of) {
				t.Errorf("at %d%%, a storm does not start with %d of %d", percent, least, of)
			}
		}
	}
	if (Rules{}).Stormy(10, 10) {
		t.Error("a ratio of 0 halts")
	}
}
