package capacity

import "math"

// A knot is a measured value y at x.
type knot struct{ x, y float64 }

// along joins knots, whose x rises, by straight lines. The outer lines go on beyond them.
func along(knots []knot, x float64) float64 {
	if len(knots) == 1 {
		return knots[0].y
	}
	i := 1
	for i < len(knots)-1 && knots[i].x < x {
		i++
	}
	a, b := knots[i-1], knots[i]
	return a.y + (b.y-a.y)*(x-a.x)/(b.x-a.x)
}

// filled is how large batches get. They end at a size in bytes, and a partition
// needs buffer for four: one written, one decoded, and as many being fetched.
func (p *Profile) filled(batch, partitions int) float64 {
	size := float64(batch)
	if p.Records.LargestBatch > 0 {
		size = min(size, float64(p.Records.LargestBatch))
	}
	if p.Records.Bytes > 0 && p.Settings.BufferBytes > 0 {
		size = min(size, p.Settings.BufferBytes/(4*float64(partitions)*p.Records.Bytes))
	}
	return max(1, size)
}

// perRecord is a cost of one record at any size of batch, on connections that were measured.
func (p *Profile) perRecord(batch float64, connections int, cost func(Point) float64) float64 {
	var knots []knot
	for _, size := range p.BatchSizes() {
		// The sign makes x rise with the size. Sizes past the largest batch are all one.
		if x := -1 / p.filled(size, 1); len(knots) == 0 || x > knots[len(knots)-1].x {
			knots = append(knots, knot{x, cost(p.Clean(size, connections))})
		}
	}
	first, last := knots[0], knots[len(knots)-1]
	switch x := -1 / batch; {
	case x > last.x:
		return last.y
	case x < first.x: // a smaller batch is never cheaper, whatever noise says
		return max(first.y, along(knots, x))
	default:
		return along(knots, x)
	}
}

// rate is the clean records a second that the database takes from so many writers.
func (p *Profile) rate(batch float64, writers int) float64 {
	var knots []knot
	measured := p.Connections()
	for _, connections := range measured {
		knots = append(knots, knot{-1 / float64(connections), p.perRecord(batch, connections, seconds)})
	}
	if writers < measured[0] { // at the worst, each has only its share
		return float64(writers) / float64(measured[0]) / knots[0].y
	}
	return 1 / along(knots, -1/float64(min(writers, measured[len(measured)-1])))
}

func seconds(point Point) float64    { return 1 / point.Rate }
func cpuSeconds(point Point) float64 { return point.CPU / 1e6 }

// cpu is cordon's own seconds for a record. Connections hardly change it, so all are averaged.
func (p *Profile) cpu(batch, letters float64) float64 {
	sum, measured := 0.0, p.Connections()
	for _, connections := range measured {
		sum += p.perRecord(batch, connections, cpuSeconds)
	}
	return sum / float64(len(measured)) * p.stretch(letters, cpuSeconds)
}

// stretch is the factor by which a share of letters raises a cost. It never falls as they rise.
func (p *Profile) stretch(letters float64, cost func(Point) float64) float64 {
	knots := []knot{{0, 1}}
	for _, point := range p.Poisoned() {
		last := knots[len(knots)-1]
		clean := cost(p.Clean(point.BatchSize, point.Connections))
		if clean > 0 && point.Poison > last.x {
			knots = append(knots, knot{point.Poison, max(last.y, cost(point)/clean)})
		}
	}
	return along(knots, letters)
}

// memory is an instance's peak under a backlog: a base, and so much for each
// record in its partitions' batches, by least squares over the clean points.
func (p *Profile) memory(batch float64, partitions int, letters float64) float64 {
	var n, sx, sy, sxx, sxy float64
	for _, point := range p.Points {
		if x := p.filled(point.BatchSize, 1) * float64(point.Connections); point.Poison == 0 {
			n++
			sx += x
			sy += point.Memory
			sxx += x * x
			sxy += x * point.Memory
		}
	}
	slope := 0.0
	if spread := n*sxx - sx*sx; spread >= 1 {
		slope = max(0, (n*sxy-sx*sy)/spread)
	}
	clean := max(0, (sy-slope*sx)/n) + slope*batch*float64(partitions)
	// The state's caches are bounded, so memory stops growing with letters.
	if poisoned := p.Poisoned(); len(poisoned) > 0 {
		letters = min(letters, poisoned[len(poisoned)-1].Poison)
	}
	return clean * p.stretch(letters, func(point Point) float64 { return point.Memory })
}

// letters is the share of records that become letters: the bad ones, and those held behind them.
func (p *Profile) letters(l Load) float64 {
	switch r := p.Records; {
	case !p.Settings.Holds:
		return l.Poison
	case r.Keys > 0:
		// A key is free only if none of its records was bad in the time that a repair takes.
		bad := l.Poison * l.Peak() * l.RepairWithin.Seconds() / float64(r.Keys)
		return l.Poison - (1-l.Poison)*math.Expm1(-bad)
	default:
		return min(1, l.Poison*(1+r.Followers))
	}
}
