package checker

import "fmt"

// A Verdict counts the records that were judged, and those that fared wrongly.
type Verdict struct {
	Records, Poisoned int
	Lost, Doubled     int
	// Reordered records took effect after a later one of their key.
	Reordered int
	// Corrupt rows have values that their records do not come to.
	Corrupt int
	// Diverted counts good records that were taken for bad.
	Diverted int
	// Examples describes the first few.
	Examples []string
}

// Holds reports whether nothing went wrong.
func (v Verdict) Holds() bool { return len(v.Examples) == 0 }

func (v *Verdict) note(count *int, by int64, format string, args ...any) {
	*count += int(by)
	if len(v.Examples) < 10 {
		v.Examples = append(v.Examples, fmt.Sprintf(format, args...))
	}
}

// judgeHistory takes every write in the order in which it took effect.
// Only an upsert's poison may be missing, and only if a later record of its key has replaced it.
func (v *Verdict) judgeHistory(log []Record, history []Row, semantics Semantics) {
	place := make(map[int64]int, len(log))
	for i, r := range log {
		place[r.Serial] = i
	}
	written, reached := make([]bool, len(log)), map[int64]int{}
	for _, row := range history {
		i, known := place[row.Serial]
		switch {
		case !known || log[i].Row != row:
			v.note(&v.Corrupt, 1, "no record says %+v", row)
			continue
		case written[i]:
			v.note(&v.Doubled, 1, "%+v was written again", log[i])
		case i < reached[row.Key]:
			v.note(&v.Reordered, 1, "%+v was written after %+v", log[i], log[reached[row.Key]])
		}
		written[i] = true
		reached[row.Key] = max(i, reached[row.Key])
	}
	for i, r := range log {
		replaced := semantics == Upsert && r.Poisoned && reached[r.Key] > i
		if !written[i] && !replaced {
			v.note(&v.Lost, 1, "%+v was never written", r)
		}
	}
}

// judgeRows compares each key's row with its records, taken one at a time.
func (v *Verdict) judgeRows(log []Record, rows []Row, semantics Semantics) {
	wanted := map[int64]Row{}
	for _, r := range log {
		wanted[r.Key] = semantics.apply(wanted[r.Key], r.Row)
	}
	for _, got := range rows {
		const format = "the table has %+v, but should have %+v"
		want, known := wanted[got.Key]
		delete(wanted, got.Key)
		switch {
		case !known:
			v.note(&v.Corrupt, 1, "no record has the key of %+v", got)
		case got.Times < want.Times:
			v.note(&v.Lost, want.Times-got.Times, format, got, want)
		case got.Times > want.Times:
			v.note(&v.Doubled, got.Times-want.Times, format, got, want)
		case got.Serial != want.Serial:
			v.note(&v.Reordered, 1, format, got, want)
		case got != want:
			v.note(&v.Corrupt, 1, format, got, want)
		}
	}
	for _, want := range wanted {
		v.note(&v.Lost, want.Times, "the table lacks %+v", want)
	}
}

// judgeDiverted takes the serials of the records that were found bad. Faults must have added none.
func (v *Verdict) judgeDiverted(log []Record, diverted map[int64]bool) {
	for _, r := range log {
		v.Records++
		if r.Poisoned {
			v.Poisoned++
		} else if diverted[r.Serial] {
			v.note(&v.Diverted, 1, "%+v was diverted, though it is good", r)
		}
	}
}
