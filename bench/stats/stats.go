// Package stats sums up the measurements of the programs under bench.
package stats

import "slices"

// Median needs at least one value. Of an even count it is the mean of the middle two.
func Median[T ~int64 | ~float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
