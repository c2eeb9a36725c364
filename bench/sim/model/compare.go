package model

func (p *Partition) compareLetters(c *Commit) {
	for _, l := range p.Letters {
		switch stored := c.letter(l.Seq); {
		case stored != nil:
			p.compareLetter(l, stored)
		case l.IsOpen():
			breach(LimitsNeverDrop, "the open letter of offset %d is gone", l.Offset)
		case !l.pruned:
			l.pruned, p.Pruned = true, p.Pruned+1
		}
	}
	if stray := c.letter(p.Made + 1); stray != nil {
		breach(ExactlyOnce, "offset %d has a letter too many", stray.Offset)
	}
	if p.Open = p.open(); p.Totals != c.Totals {
		breach(NothingLost, "the position has %+v, and not %+v", c.Totals, p.Totals)
	}
}

func (p *Partition) compareLetter(l *Letter, stored *Stored) {
	if l.Status == "held" && stored.Status == "retrying" && stored.Class == "" {
		if l.Status = "retrying"; p.queue(l.key, l.Seq) != nil {
			breach(KeyOrder, "offset %d is released behind an open letter of its key", l.Offset)
		}
	}
	switch {
	case l.erased && (stored.Key != nil || stored.Value != nil || stored.Edited != nil || stored.Traces):
		breach(Drains, "offset %d is erased, but something of its record is left", l.Offset)
	case !l.erased && (string(stored.Key) != l.Key || string(stored.Value) != l.original || (stored.Value == nil) != (l.original == "")):
		breach(NothingLost, "the letter of offset %d has key %q and value %q", l.Offset, stored.Key, stored.Value)
	case (stored.Status == "superseded" || stored.Status == "reconciled") && l.IsOpen():
		breach(NothingLost, "offset %d is %s, though nothing has replaced all of it", l.Offset, stored.Status)
	case stored.Status != l.Status && !l.IsOpen() && l.Status != "superseded":
		breach(ExactlyOnce, "offset %d is %s, but its letter is %s", l.Offset, l.Status, stored.Status)
	case stored.Status != l.Status || l.IsOpen() && stored.Class != l.Class:
		breach(BatchingIsInvisible, "offset %d is %s %s, and not %s %s", l.Offset, stored.Status, stored.Class, l.Status, l.Class)
	case l.IsOpen() && stored.Overtaken != l.Overtaken:
		breach(KeyOrder, "offset %d has overtaken=%t", l.Offset, stored.Overtaken)
	}
}

func (p *Partition) compareTable(c *Commit) {
	for _, row := range c.Rows {
		if want := p.rows[p.place(row)]; row != want {
			breach(BatchingIsInvisible, "the table has %s, and not %s", row, want)
		}
	}
	if len(c.Rows) != len(p.rows) {
		breach(BatchingIsInvisible, "the table has %d of the partition's rows, and not %d", len(c.Rows), len(p.rows))
	}
}
