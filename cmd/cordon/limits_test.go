package main

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/policy"
)

const (
	// smallStorm halts at 100 diverted records.
	smallStorm = "--storm-ratio=0.01"
	endStorm   = `ALTER TABLE accounts DROP CONSTRAINT storm`
)

// storm produces records, each of its own key, that fail until endStorm. The books do not know of them.
func (r *rig) storm(n int) {
	r.t.Helper()
	r.exec(`ALTER TABLE accounts ADD CONSTRAINT storm CHECK (balance > 0)`)
	records := make([]*kgo.Record, n)
	for i := range records {
		records[i] = r.record(1000+i, `"balance":-1`)
	}
	r.produce(records...)
}

func TestStorm(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.storm(10_000)
	const standing = `SELECT next_offset, letters_made, halt_reason, (SELECT count(*) FROM accounts) FROM cordon_positions`
	c := r.start(shortSession)
	c.awaitLine("halted", "90%", "cordon resume --accept")
	c.kill()

	c = r.startAnother()
	c.awaitLine("halted", "90%")
	r.awaitTries()
	r.expect(standing, "9000 9000 storm 0")

	r.exec(endStorm)
	r.await(standing, "10000 9000  1000")
	c.expectLines(1, "halted")
}

func TestFullLedger(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"--max-letters=2", "--max-letter-bytes=130"} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 2)
			r.poison(0, 2, 4)
			c := r.start(limit)
			r.awaitHalt(0, policy.HaltLedgerFull)
			r.pay(48)
			r.awaitTries()
			r.await(selectOffsets, "2\n24")
			r.expect(`SELECT count(*) FROM cordon_letters`, "2")
			c.stop()
			c.expectLines(1, "halted", "--max-letters")
			r.start()
			r.settle()
		})
	}
}

func TestFullLedgerResumesWhenLettersClose(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.raise("P0001")
	r.pay(10)
	r.start("--max-letters=3")
	r.awaitHalt(0, policy.HaltLedgerFull)
	r.exec(dropRaise)
	r.settle()
}

func TestRecordPastTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	large := r.bad(0, memo(strings.Repeat("x", 900_000)))
	r.produce(large, r.bad(2, `"memo":`+strings.Repeat("[", 5000)+strings.Repeat("]", 5000)), r.payment(0, 1), r.payment(1, 1))
	r.runToEnd("--max-record-bytes=100kB", "--max-buffer-bytes=1MiB")
	r.check()
	r.expect(`SELECT class, code, length(record_value) > 900000 FROM cordon_letters WHERE status = 'diverted' ORDER BY seq`,
		"too_large record_size t\ntoo_large nesting f")
}

func TestBatchPastTheLimit(t *testing.T) {
	t.Parallel()
	for name, codec := range map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 2)
			r.pay(24)
			r.produceWith([]kgo.Opt{kgo.ProducerBatchMaxBytes(8 << 20), kgo.ProducerBatchCompression(codec)},
				r.payment(0, 1, memo(strings.Repeat("x", 4<<20))))
			r.pay(24)
			c := r.start("--max-decompressed-bytes=1MiB")
			r.awaitHalt(0, policy.HaltOversizedBatch)
			r.await(selectOffsets, "12\n24")
			c.stop()
			c.expectLines(1, "halted", "offsets 12 to 12", "Raise --max-decompressed-bytes")
			r.runToEnd("--max-buffer-bytes=1MiB") // a batch larger than the whole buffer still gets through
			r.check()
		})
	}
}
