package policy

import (
	"cmp"
	"math"
)

// singlyBelow is the size at which sending a statement a record finds a bad
// one sooner than halving again would.
const singlyBelow = 128

// commitCost is about how many records, sent singly, cost as much as a transaction.
const commitCost = 20

// A Splitter chooses how much of a batch goes into each transaction, so that
// a record which only the database can fault is found in few tries. It
// remembers across batches how far apart such records have been.
type Splitter struct {
	// limit is the most records in a transaction; 0 is no limit.
	limit int
	// suspectEnd, if past the start, says that a record before it is bad.
	suspectEnd int
	// apart is about how many records have lain between two bad ones, and clean how many have passed since the last.
	apart, clean int
}

// Next returns the end of the next transaction over records start to n, and
// whether to send them singly, so that a failure names its record.
func (s *Splitter) Next(start, n int) (end int, singly bool) {
	if suspects := min(s.suspectEnd, n) - start; suspects > singlyBelow {
		return start + suspects/2, false
	} else if suspects > 0 {
		return start + suspects, true
	}
	if s.limit > 0 {
		return min(n, start+s.limit), false
	}
	return n, false
}

// Refused notes that some record from start to end is bad.
func (s *Splitter) Refused(start, end int) {
	s.suspectEnd = end
	s.limit = max(singlyBelow, (end-start)/2)
}

// Named notes that the record at index bad was refused, after so many rows that
// must be written again, and returns where the next try ends, at end or before.
// With few to write again, it is cheaper to look for the next bad record than to commit.
func (s *Splitter) Named(start, end, bad, rowsBefore int) int {
	s.suspectEnd = 0
	if rowsBefore > 0 {
		distance := s.clean + rowsBefore
		s.apart = (3*cmp.Or(s.apart, distance) + distance) / 4
		s.clean = 0
	}
	// This size balances the transactions between two bad records against the half of one that is written twice.
	s.limit = max(singlyBelow/2, int(math.Sqrt(float64(2*commitCost*s.apart))))
	if rowsBefore > singlyBelow/8 {
		return bad + 1
	}
	return max(bad+1, min(end, start+singlyBelow))
}

// TimedOut notes that so many records took too long. Without smaller
// transactions a slow table would never make progress.
func (s *Splitter) TimedOut(records int) {
	*s = Splitter{limit: max(1, records/4)}
}

// Committed notes a transaction over records start to end that met no refusal.
func (s *Splitter) Committed(start, end int) {
	s.clean += end - start
	full := s.limit > 0 && end-start >= s.limit
	calm := s.suspectEnd <= start && s.clean > min(s.apart, 4*s.limit)
	if full && calm {
		s.limit += s.limit/2 + 1
	}
}

// Restart forgets the batch in hand.
func (s *Splitter) Restart() { s.suspectEnd = 0 }
