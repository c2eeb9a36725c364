package main

import (
	"slices"
	"testing"
	"time"
)

func TestSchedule(t *testing.T) {
	const length = 30 * time.Minute
	faults := schedule(7, length)
	if !slices.Equal(faults, schedule(7, length)) || slices.Equal(faults, schedule(8, length)) {
		t.Error("the seed does not decide the schedule")
	}
	kinds, endOfLast := map[*faultKind]bool{}, map[victim]time.Duration{}
	for _, f := range faults {
		if f.target == mortalInstance && f.instance == 0 {
			t.Errorf("%s at %s ends the instance that is watched for leaks", f.name, f.at)
		}
		if f.at < endOfLast[f.victim()] {
			t.Errorf("%s at %s strikes a victim that has a fault already", f.name, f.at)
		}
		kinds[f.faultKind] = true
		endOfLast[f.victim()] = f.at + f.length
	}
	if len(faults) < 200 || len(kinds) != len(faultKinds) {
		t.Errorf("there are %d faults, of %d kinds", len(faults), len(kinds))
	}
}
