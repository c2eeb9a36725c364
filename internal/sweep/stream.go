package sweep

import (
	"bytes"
	"encoding/binary"

	"cordon/engine/decode"
	"cordon/policy"
	"cordon/sinks"
)

// A stream is an endless topic. Each partition goes round the sample lap after lap, and
// each lap has rows of its own, so repeats are as many and as far apart as the sample's.
// Bad records come in between, on rows and keys of their own, so that none is held.
type stream struct {
	*stretcher
	partitions int64
	// rows, if not 0, are stored already, and the laps go round them. The topic has them in so many shares, one to a partition.
	rows, shares int64
	// opening makes every record a new row, to store them.
	opening bool
	// poison is the share of bad records. They are malformed, or spoilt by each spoiler, in turn.
	poison   float64
	spoilers []spoiler
	// versions is above every version that is stored.
	versions int64
}

// offsetBits is where an offset has its partition's number, which a decoded batch does not say.
const offsetBits = 40

// A place is what stands at an offset.
type place struct {
	// record is the sample's, and row the number of the row that it goes to. Those of bad records are odd.
	record int32
	row    int64
	// opens is set for a row's first record.
	opens     bool
	malformed bool
	spoiler   spoiler
}

func (s *stream) place(offset int64) place {
	partition := offset >> offsetBits
	n := offset & (1<<offsetBits - 1)
	if s.opening {
		return place{record: s.writes[n%int64(len(s.writes))], row: 2 * n, opens: true}
	}
	bad := int64(float64(n) * s.poison)
	if int64(float64(n+1)*s.poison) > bad {
		p := place{record: s.writes[bad%int64(len(s.writes))], row: 2*(bad*s.partitions+partition) + 1, opens: true}
		if turn := bad % int64(len(s.spoilers)+1); turn > 0 {
			p.spoiler = s.spoilers[turn-1]
		}
		p.malformed = p.spoiler == nil
		return p
	}
	length := int64(len(s.Records))
	stride := int64(len(s.first))
	lap, record := (n-bad)/length, int32((n-bad)%length)
	rank := s.rank[record]
	if rank == noRank {
		return place{record: record}
	}
	row := lap*stride + int64(rank)
	if s.rows == 0 {
		return place{record: record, row: 2 * (row*s.partitions + partition), opens: s.first[rank] == record}
	}
	// A batch must meet as few rows as it would in the topic, so a partition takes the topic's shares of them in turn.
	shares := min(max(s.partitions, s.shares), s.rows)
	share := partition + s.partitions*((n-bad)/turnLength%(shares/s.partitions))
	// Another record each lap, since an update that changes nothing may cost less.
	return place{record: record, row: 2 * ((row+lap)%(s.rows/shares)*shares + share)}
}

// turnLength is far more records than a batch has.
const turnLength = 50_000

func (s *stream) record(offset int64) sinks.Record {
	p := s.place(offset)
	record := s.Records[p.record]
	record.Offset, record.LeaderEpoch = offset, -1
	if p.malformed {
		// No format reads a value that lacks its last byte.
		record.Value = record.Value[:max(1, len(bytes.TrimRight(record.Value, " \t\r\n")))-1]
	}
	return record
}

// alter moves a decoded batch to its rows.
func (s *stream) alter(b *decode.Batch) {
	var buffer []byte
	keys := make([]byte, 0, len(b.Records)*max(8, len(b.Records[0].Key)))
	for i := range int32(len(b.Records)) {
		record := &b.Records[i]
		p := s.place(record.Offset)
		if start := len(keys); len(record.Key) > 0 {
			keys = append(binary.BigEndian.AppendUint64(keys, uint64(p.row)), record.Key[min(8, len(record.Key)):]...)
			record.Key = keys[start:]
		}
		if b.Event(i).Known() {
			buffer = binary.BigEndian.AppendUint64(buffer[:0], uint64(record.Offset))
			b.SetEvent(i, policy.KeyID(buffer))
		}
		if b.Rows.Ops[i] == sinks.Write {
			s.alterValues(&b.Rows, i, p, record.Offset, &buffer)
		}
		if s.key != nil && b.Rows.Presence(i, s.key.column) == sinks.Present {
			s.alterKey(&b.Rows, i, p.row, &buffer)
		}
	}
}

func (s *stream) alterKey(rows *sinks.Rows, i int32, row int64, buffer *[]byte) {
	s.key.put(rows, i, row, buffer)
	for _, column := range rows.Target.Key {
		if column != s.key.column && s.Rows.Target.Semantics != policy.Append {
			cellAt(&s.Rows, s.first[row/2%int64(len(s.first))], column).put(rows, i, column)
		}
	}
}

func (s *stream) alterValues(rows *sinks.Rows, i int32, p place, offset int64, buffer *[]byte) {
	for _, v := range s.needed {
		if p.opens && rows.Presence(i, v.column) == sinks.Absent {
			v.put(rows, i, v.column)
		}
	}
	// So that no sum overflows, or falls foul of a CHECK.
	for _, column := range s.deltas {
		if rows.Presence(i, column) == sinks.Present {
			putStep(rows, i, column, 1, buffer)
		}
	}
	for _, m := range s.unique {
		if rows.Presence(i, m.column) == sinks.Present {
			m.put(rows, i, p.row, buffer)
		}
	}
	if s.version != nil && rows.Presence(i, s.version.column) == sinks.Present {
		s.version.put(rows, i, s.versions+offset&(1<<offsetBits-1), buffer)
	}
	if p.spoiler != nil {
		p.spoiler(rows, i, buffer)
	}
}
