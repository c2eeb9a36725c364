package policy

const (
	// StormWindow is how many of a partition's latest records a storm is judged on.
	StormWindow = 10_000
	// StormSample is how many waiting records are tried to see whether a storm is over.
	StormSample = 100
)

// A Storm remembers which of a partition's latest records were diverted.
// It is a plain value, so a copy can be tried and dropped.
type Storm struct {
	bits     [(StormWindow + 63) / 64]uint64
	next     int
	diverted int
}

// Note adds a record to the window.
func (s *Storm) Note(diverted bool) {
	if s.diverted == 0 && !diverted {
		return // a window of good records looks the same wherever it starts
	}
	word, bit := &s.bits[s.next/64], uint64(1)<<(s.next%64)
	if *word&bit != 0 {
		s.diverted--
	}
	*word &^= bit
	if diverted {
		*word |= bit
		s.diverted++
	}
	s.next = (s.next + 1) % StormWindow
}

// Convict counts one of the records that were noted as not diverted, since it has been now, after retries.
func (s *Storm) Convict() {
	for back := 1; back <= StormWindow; back++ {
		at := (s.next + StormWindow - back) % StormWindow
		if word, bit := &s.bits[at/64], uint64(1)<<(at%64); *word&bit == 0 {
			*word |= bit
			s.diverted++
			return
		}
	}
}

// Storming reports whether the window is already a storm, so that no more may be diverted.
func (r Rules) Storming(s *Storm) bool { return r.Stormy(s.diverted, StormWindow) }

// Stormy reports whether so many failures among so many records are a storm.
func (r Rules) Stormy(failed, of int) bool {
	// Dividing rounds as the ratio did when it was read. Multiplying makes 7 of 100 less than 0.07.
	return r.StormRatio > 0 && float64(failed)/float64(of) >= r.StormRatio
}
