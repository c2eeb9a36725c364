package model

// isResend reports whether a record's event was taken before, within the window. A delete has no event.
func (p *Partition) isResend(r Record) bool {
	first, known := p.events[r.Event]
	return known && r.Kind != Tombstone && r.Sent.Sub(first).Abs() <= p.DedupeWindow
}

// remember notes the event of a record that is applied or becomes a letter.
func (p *Partition) remember(r Record) {
	if p.DedupeWindow > 0 && r.Kind != Tombstone {
		p.events[r.Event] = r.Sent
	}
}
