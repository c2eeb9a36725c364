// Package property runs property tests with the same cases each time, unless -rapid.seed asks for others.
package property

import (
	"flag"
	"strconv"

	"pgregory.net/rapid"
)

// The command line is read later, and so still overrides these.
func init() {
	set("rapid.seed", "1")
	set("rapid.nofailfile", "true")
}

func set(name, value string) {
	if err := flag.Set(name, value); err != nil {
		panic(err)
	}
}

// Cases says how many cases each of a package's properties gets, in place of 100. It must come before the tests run.
func Cases(n int) { set("rapid.checks", strconv.Itoa(n)) }

// Check fails the test if a case breaks the property.
func Check(t rapid.TB, holds func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, holds) //nolint:forbidigo // the one place
}
