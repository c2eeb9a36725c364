package main

import (
	"fmt"

	"cordon/internal/testenv"
)

// A lab is the servers and the topics of a benchmark.
type lab struct {
	*testenv.Lab
	options
	servers map[*dialect]*server
	// filled has what the records of each stream that is in Kafka must come to.
	filled  map[*stream]outcome
	encoded map[limit]*encodedStream
	// latest has the last result of each workload.
	latest map[string]result
	names  int
}

func newLab(base *testenv.Lab, o options) *lab {
	return &lab{
		Lab:     base,
		options: o,
		servers: map[*dialect]*server{},
		filled:  map[*stream]outcome{},
		encoded: map[limit]*encodedStream{},
		latest:  map[string]result{},
	}
}

// newName returns one that no place, group, topic or log has had.
func (l *lab) newName() string {
	l.names++
	return fmt.Sprint("run_", l.names)
}
