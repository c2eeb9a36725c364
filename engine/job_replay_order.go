package engine

import (
	"container/heap"
	"slices"

	"cordon/policy"
	"cordon/state"
)

// keyByKey lists the letters of a step that has time, so that keys are freed as
// early as can be: first those that are begun, then new ones. It returns the heads that it took.
func (s *session) keyByKey(j *job, turns, heads []int64, paced, most int) (seqs, taken []int64) {
	n := 0
	for starts := slices.Concat(turns, heads); n < len(starts) && len(seqs) < paced; n++ {
		switch l, open := s.quarantine.Letter(starts[n]); {
		case !open:
			seqs = append(seqs, starts[n])
		case j.Job.Options.DryRun || l.Seq > j.Part.Horizon:
			// Records that were held after the request are live traffic. Pacing them
			// could keep a busy key from ever catching up.
			seqs = s.appendChain(seqs, l, most)
		default:
			seqs = s.appendChain(seqs, l, paced)
		}
	}
	return seqs, heads[:max(0, n-len(turns))]
}

// inLogOrder lists so many of some letters, ascending, and of those in line behind them.
// Key by key, each letter would be on another of the ledger's pages.
func (s *session) inLogOrder(starts []int64, most int) (seqs []int64) {
	q := s.quarantine
	var next links
	for len(seqs) < most && len(starts)+len(next) > 0 {
		if len(starts) > 0 && (len(next) == 0 || starts[0] <= next[0].seq) {
			l, _ := q.Letter(starts[0])
			next = append(next, link{starts[0], l.Key})
			starts = starts[1:]
			heap.Fix(&next, len(next)-1)
		}
		again := len(seqs) > 0 && seqs[len(seqs)-1] == next[0].seq
		if !again {
			seqs = append(seqs, next[0].seq)
		}
		if at, ok := q.Seek(queueOf(next[0].key), state.Place{Seq: next[0].seq + 1}); ok && !again {
			next[0].seq = at.Seq
			heap.Fix(&next, 0)
		} else {
			heap.Pop(&next)
		}
	}
	return seqs
}

// A link is the next letter of a key's queue.
type link struct {
	seq int64
	key policy.ID
}

// links is a heap.
type links []link

func (l links) Len() int { return len(l) }

func (l links) Less(i, j int) bool { return l[i].seq < l[j].seq }

func (l links) Swap(i, j int) { l[i], l[j] = l[j], l[i] }

func (l *links) Push(any) { panic("links are appended, and then fixed") }

func (l *links) Pop() any { *l = (*l)[:len(*l)-1]; return nil }
