package main

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"cordon/internal/testenv"
)

// An injector carries out faults, and counts those that have struck.
type injector struct {
	*cluster
	mu     sync.Mutex
	struck map[*faultKind]int
}

func newInjector(c *cluster) *injector { return &injector{cluster: c, struck: map[*faultKind]int{}} }

// run returns when every process is back.
func (j *injector) run(ctx context.Context, faults []fault) error {
	group, ctx := errgroup.WithContext(ctx)
	// A server may take longer to come back than the schedule allows for.
	turns := map[victim]*sync.Mutex{}
	started := time.Now()
	for _, f := range faults {
		if !testenv.Sleep(ctx, f.at-time.Since(started)) {
			break
		}
		if turns[f.victim()] == nil {
			turns[f.victim()] = &sync.Mutex{}
		}
		turn := turns[f.victim()]
		group.Go(func() error {
			turn.Lock()
			defer turn.Unlock()
			if f.target == anyInstance || f.target == mortalInstance {
				if err := j.instances[f.instance].expectRunning(); err != nil {
					return err
				}
			}
			return f.inject(j, ctx, f)
		})
	}
	return group.Wait()
}

func (j *injector) count(f fault) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.struck[f.faultKind]++
	text := f.name
	if f.target != theDatabase && f.target != theBroker {
		text = j.instances[f.instance].name + ": " + text
	}
	log.Printf("%s (%s)", text, f.length)
}

// tally lists how often each kind of fault has struck.
func (j *injector) tally() (text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	total := 0
	for _, kind := range faultKinds {
		text += fmt.Sprintf("%5d  %s\n", j.struck[kind], kind.name)
		total += j.struck[kind]
	}
	return text + fmt.Sprintf("%5d  faults\n", total)
}
