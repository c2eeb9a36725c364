package main

import (
	"math/rand/v2"
	"time"
)

// A target is what a fault keeps to itself while it lasts.
type target int

const (
	anyInstance target = iota
	// mortalInstance is any but the first, which lives through the whole run so that its leaks add up.
	mortalInstance
	// Each instance has one of each proxy.
	databaseProxy
	brokerProxy
	theDatabase
	theBroker
)

type fault struct {
	*faultKind
	at, length time.Duration
	// instance is 0 for a server's fault.
	instance int
}

// A victim is a process or a proxy. It has one fault at a time.
type victim struct {
	target   target
	instance int
}

func (f fault) victim() victim {
	if f.target == mortalInstance {
		return victim{anyInstance, f.instance}
	}
	return victim{f.target, f.instance}
}

// schedule has a fault every 2 to 7 seconds. Those of different victims overlap.
func schedule(seed uint64, length time.Duration) (faults []fault) {
	random := rand.New(rand.NewPCG(seed, 2))
	upTo := func(limit time.Duration) time.Duration {
		return time.Duration(random.Float64() * float64(limit)).Round(time.Millisecond)
	}
	var urn []*faultKind
	for _, kind := range faultKinds {
		for range kind.weight {
			urn = append(urn, kind)
		}
	}
	busyUntil := map[victim]time.Duration{}
	for at := time.Second; at < length; {
		f := fault{faultKind: urn[random.IntN(len(urn))], at: at}
		f.length = upTo(f.longest)
		switch f.target {
		case anyInstance, databaseProxy, brokerProxy:
			f.instance = random.IntN(instanceCount)
		case mortalInstance:
			f.instance = 1 + random.IntN(instanceCount-1)
		}
		if busyUntil[f.victim()] > at {
			at += 100 * time.Millisecond
			continue
		}
		faults = append(faults, f)
		busyUntil[f.victim()] = at + f.length + f.rest
		at += 2*time.Second + upTo(5*time.Second)
	}
	return faults
}
