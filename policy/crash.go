package policy

import "fmt"

// vanishedLimit is how many owners in a row may vanish before decoding is suspected.
const vanishedLimit = 2

// A CrashMarker is kept with a partition's position, to find a record that
// kills the process, whichever instance or disk comes next.
type CrashMarker struct {
	// Owners counts the owners since one last made progress or left in good order.
	Owners int
	// From and To bound the offsets being decoded right now, To excluded.
	// A new owner that finds them set knows that the last one died decoding.
	From, To int64
	// SuspectEnd bounds the offsets that are decoded one at a time.
	SuspectEnd int64
	// Deaths counts the owners that died decoding the record at Suspect alone.
	Suspect int64
	Deaths  int
}

// Claimed returns the marker as a new owner takes it over.
func (m CrashMarker) Claimed() CrashMarker {
	m.Owners++
	switch {
	case m.To-m.From > 1:
		m.SuspectEnd = m.To
	case m.To-m.From == 1 && m.From == m.Suspect:
		m.Deaths++
	case m.To-m.From == 1:
		m.Suspect, m.Deaths = m.From, 1
	}
	return m.Unmarked()
}

// Careful reports whether a new owner must mark what it decodes.
func (m CrashMarker) Careful(next int64) bool {
	return m.Owners > vanishedLimit || next < m.SuspectEnd || m.Deaths > 0
}

// Alone reports whether the record at offset is decoded on its own.
func (m CrashMarker) Alone(offset int64) bool {
	return offset < m.SuspectEnd || m.Deaths > 0 && offset <= m.Suspect
}

// Marked returns the marker to commit before decoding the offsets first to last.
func (m CrashMarker) Marked(first, last int64) CrashMarker {
	m.From, m.To = first, last+1
	return m
}

// Unmarked returns the marker with nothing being decoded.
func (m CrashMarker) Unmarked() CrashMarker {
	m.From, m.To = 0, 0
	return m
}

// Survived returns the marker once the marked offsets are decoded, which acquits them.
func (m CrashMarker) Survived() CrashMarker {
	if m.To > m.Suspect {
		m.Suspect, m.Deaths = 0, 0
	}
	return m.Unmarked()
}

// Progressed returns the marker once the position has moved to next. An owner
// that is still careful keeps the count, so that its successor is careful too.
func (m CrashMarker) Progressed(next int64, careful bool) CrashMarker {
	if next > m.Suspect {
		m.Suspect, m.Deaths = 0, 0
	}
	if next >= m.SuspectEnd {
		m.SuspectEnd = 0
	}
	if !careful {
		m.Owners = 0
	}
	return m
}

// Convicted reports whether the record at offset is diverted without being decoded.
func (r Rules) Convicted(m CrashMarker, offset int64) (Failure, bool) {
	if m.Suspect != offset || m.Deaths < r.MaxAttempts {
		return Failure{}, false
	}
	return DiedOf(m.Deaths), true
}

// DiedOf returns the failure of a record that so many owners have not survived.
func DiedOf(deaths int) Failure {
	return Failure{Class: Crash, Code: processDied, Message: fmt.Sprintf("the process died %d time(s) while decoding this record alone", deaths)}
}

// Skipped returns the failure of a record that an operator has skipped.
func Skipped(reason string) Failure { return Failure{Class: Operator, Code: skipped, Message: reason} }

const (
	processDied = "process_died"
	skipped     = "skipped"
)

// Lethal reports whether decoding the record has killed the process. Such a
// record is never held, since its release would decode it again unasked.
func (f *Failure) Lethal() bool { return f != nil && f.Class == Crash && f.Code == processDied }

// MayKill reports whether a letter is decoded only when a job names it, and then under a mark.
// A skipped record may never have been decoded.
func (f *Failure) MayKill() bool { return f.Lethal() || f.Class == Operator && f.Code == skipped }
