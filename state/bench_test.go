package state

import (
	"fmt"
	"testing"

	"github.com/hashicorp/go-hclog"

	"cordon/policy"
)

const million = 1_000_000

func quarantineOnDisk(b *testing.B) *Quarantine {
	s, err := Open(b.TempDir(), hclog.NewNullLogger())
	check(b, err)
	q := s.Quarantine("p", holding)
	b.Cleanup(func() {
		q.Discard()
		check(b, s.Close())
	})
	return q
}

// rebuildWith makes the letters as it goes, so that memory is the store's alone.
func rebuildWith(b *testing.B, q *Quarantine, stamp, letters int64) {
	_, err := q.Load(stamp, letters, func(each func(policy.Letter) error) (err error) {
		for seq := int64(1); seq <= letters && err == nil; seq++ {
			err = each(diverted(seq))
		}
		return err
	})
	check(b, err)
}

// BenchmarkCleanKey looks up keys that are not quarantined. Hashing the key is not included.
func BenchmarkCleanKey(b *testing.B) {
	// There are so many that the filter's false hits overflow the fronts, as they would in service.
	clean := make([]policy.Shelf, 1<<22)
	for i := range clean {
		clean[i] = queueOf(-int64(i))
	}
	for _, keys := range []int64{0, million} {
		b.Run(fmt.Sprintf("quarantined=%d", keys), func(b *testing.B) {
			q := quarantineOnDisk(b)
			rebuildWith(b, q, 1, keys)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, found := q.First(clean[i%len(clean)]); found {
					b.Fatal("a clean key is quarantined")
				}
				if i%5000 == 0 { // a batch ends
					q.Discard()
				}
			}
			check(b, q.Err())
		})
	}
}

func BenchmarkRebuildMillionLetters(b *testing.B) {
	q := quarantineOnDisk(b)
	for stamp := int64(1); b.Loop(); stamp++ {
		rebuildWith(b, q, stamp, million)
	}
	b.ReportMetric(float64(b.N)*million/b.Elapsed().Seconds(), "letters/s")
}
