package capacity

import "cmp"

const day = 24 * 60 * 60

// Growth is what a load adds to the database.
type Growth struct {
	// LetterShare has the records that are held, besides the bad ones.
	LetterShare   float64 `json:"letter_share"`
	LettersPerDay float64 `json:"letters_per_day"`
	// LedgerPerDay counts letters, and the events that --dedupe-by remembers.
	LedgerPerDay float64 `json:"ledger_bytes_per_day"`
	// LedgerSettles is the size at which as much expires as is added, or nil if it never does.
	LedgerSettles *float64 `json:"ledger_bytes_settled"`
	// OpenLetters are those that wait for their repair, and OpenBytes the size of their records.
	OpenLetters float64 `json:"open_letters"`
	OpenBytes   float64 `json:"open_letter_bytes"`
	// FullAfter is the seconds until letters that nobody repairs reach a limit, or nil for never.
	FullAfter   *float64 `json:"ledger_full_after_seconds"`
	TablePerDay float64  `json:"table_bytes_per_day"`
}

func (p *Profile) growth(l Load, share float64) Growth {
	s, open := p.Settings, l.RepairWithin.Seconds()
	letters := l.Peak() * share
	events := l.Peak() * p.Disk.Event
	// A letter takes its record's size at the least.
	bytes := letters * cmp.Or(p.Disk.Letter, p.Records.Bytes)
	g := Growth{LetterShare: share, LettersPerDay: letters * day, LedgerPerDay: (bytes + events) * day,
		OpenLetters: letters * open, OpenBytes: letters * open * p.Records.Bytes}
	if s.RetentionSeconds > 0 || letters == 0 {
		g.LedgerSettles = new(bytes*(open+s.RetentionSeconds) + events*s.DedupeSeconds)
	}
	if letters > 0 && s.MaxLetters > 0 {
		g.FullAfter = new(min(s.MaxLetters, s.MaxLetterBytes/max(1, p.Records.Bytes)) / letters)
	}
	if p.Records.Rows == 0 {
		g.TablePerDay = l.Peak() * (1 - share) * (1 - p.Records.Repeats) * p.Disk.Row * day
	}
	return g
}
