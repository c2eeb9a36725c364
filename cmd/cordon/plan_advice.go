package main

import (
	"fmt"
	"math"
	"slices"

	"cordon/internal/capacity"
)

// advice is a plan, with what a person needs beside its figures.
type advice struct {
	capacity.Plan
	Flags   []string `json:"flags"`
	Caveats []string `json:"caveats"`

	profile *capacity.Profile
	load    capacity.Load
}

func advise(profile *capacity.Profile, load capacity.Load, settled capacity.Setup) *advice {
	r := &advice{Plan: profile.Plan(load, settled), profile: profile, load: load}
	r.Flags = r.flags()
	r.Caveats = r.caveats()
	return r
}

// flags raises the ledger's limits where the letters that wait for their repair would reach them.
func (r *advice) flags() []string {
	flags := []string{"--max-connections=" + number(r.MaxConnections)}
	if !r.profile.Observed { // an instance shows how full its batches were, and not how full they may be
		flags = append(flags, "--batch-size="+number(r.BatchSize))
	}
	limits := r.profile.Settings
	spare := 1 / (1 - r.load.Headroom)
	if letters := r.Growth.OpenLetters * spare; limits.MaxLetters > 0 && letters > limits.MaxLetters {
		flags = append(flags, fmt.Sprintf("--max-letters=%.0f", math.Ceil(letters/1e3)*1e3))
	}
	if bytes := r.Growth.OpenBytes * spare; limits.MaxLetterBytes > 0 && bytes > limits.MaxLetterBytes {
		flags = append(flags, fmt.Sprintf("--max-letter-bytes=%.0fGiB", math.Ceil(bytes/(1<<30))))
	}
	return flags
}

// caveats are the profile's, after those about what the plan has had to assume.
func (r *advice) caveats() []string {
	all, p := []string{}, r.profile
	if most := slices.Max(p.Connections()); r.Connections > most {
		all = append(all, fmt.Sprintf("No more than %d connection(s) were measured, so the others are taken to add nothing.", most))
	}
	if poisoned := p.Poisoned(); len(poisoned) > 0 && r.Growth.LetterShare > poisoned[len(poisoned)-1].Poison {
		all = append(all, "There are more letters than were measured, so their cost is extrapolated.")
	}
	return append(all, p.Caveats...)
}
