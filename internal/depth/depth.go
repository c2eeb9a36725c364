// Package depth counts open letters in the ledger, again and again, at little cost.
//
// A partition's letters are counted in chunks of seqs, so that no query keeps a
// connection for long. A chunk is counted again only if it may have changed.
package depth

import (
	"maps"
	"math"
	"slices"
	"time"

	"cordon/internal/term"
	"cordon/policy"
)

// A Depth is some open letters in sum.
type Depth struct {
	Letters map[Group]int64
	// Keys is how many keys have an open letter.
	Keys int64
	// Oldest is when the oldest was made, and OldestCause why.
	Oldest      time.Time
	OldestCause string
}

// A Group is letters that stand alike. Held ones have no class or cause.
type Group struct {
	Status policy.Status
	Class  policy.Class
	Cause  string
}

// Add takes in other letters, which must have other keys.
func (d *Depth) Add(other Depth) {
	if d.Letters == nil {
		d.Letters = map[Group]int64{}
	}
	for group, count := range other.Letters {
		d.Letters[group] += count
	}
	d.Keys += other.Keys
	if !other.Oldest.IsZero() && (d.Oldest.IsZero() || other.Oldest.Before(d.Oldest)) {
		d.Oldest = other.Oldest
		d.OldestCause = other.OldestCause
	}
}

// Count returns how many letters have a status that counts, and their commonest cause.
func (d Depth) Count(counts func(policy.Status) bool) (letters int64, cause string) {
	causes := map[string]int64{}
	for group, count := range d.Letters {
		if counts(group.Status) {
			letters += count
			causes[group.Cause] += count
		}
	}
	return letters, Commonest(causes)
}

// Commonest returns the name with the highest count, other than "".
func Commonest(counts map[string]int64) (name string) {
	for _, n := range slices.Sorted(maps.Keys(counts)) {
		if name == "" || counts[n] > counts[name] {
			name = n
		}
	}
	return name
}

// CauseColumns are what Cause needs of a letter. They cut a subject to one character more than longestSubject.
const (
	CauseColumns   = "COALESCE(class, ''), COALESCE(code, ''), COALESCE(substr(subject, 1, 129), '')"
	longestSubject = 128
)

// Cause names a failure. A subject may be a field that a producer has made up,
// so one that is long or unprintable is left out. The rest still selects its letters.
func Cause(f policy.Failure) string {
	if term.Safe(term.Clip(f.Subject, longestSubject)) != f.Subject {
		f.Subject = ""
	}
	return f.Cause()
}

// sampleSize is how many of the lowest key ids are kept. Up to that many keys
// are counted exactly. Ids are hashes, so beyond that the highest of them
// gives their number, with a standard error of 1.6%.
const sampleSize = 4096

// distinct returns the number of keys that some letters have, from samples of their ids.
// Heads are the letters that are not held. Most often each key has one, and then their count is exact.
func distinct(heads int64, sample []uint64) int64 {
	slices.Sort(sample)
	sample = slices.Compact(sample)
	if len(sample) < sampleSize {
		return int64(len(sample))
	}
	estimate := (sampleSize - 1) / (float64(sample[sampleSize-1]) / (1 << 64))
	if math.Abs(estimate-float64(heads)) < 0.07*estimate {
		return heads
	}
	return max(int64(estimate), sampleSize)
}

// sum adds up a partition's chunks.
func sum(chunks map[int64]*chunk) Depth {
	var d Depth
	var sample []uint64
	for _, number := range slices.Sorted(maps.Keys(chunks)) {
		d.Add(chunks[number].Depth)
		sample = append(sample, chunks[number].sample...)
	}
	d.Keys = distinct(d.Keys, sample)
	return d
}
