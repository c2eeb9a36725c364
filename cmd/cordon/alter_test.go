package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/policy"
)

// Each record would be diverted by the table as cordon last saw it.
func TestAlteredTableIsNoticedBeforeAnythingIsDiverted(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.exec(`ALTER TABLE accounts ADD CONSTRAINT small CHECK (balance < 1000000), ALTER memo TYPE varchar(3)`)
	c := r.start()
	r.produce(r.bad(0, `"balance":1000000`)) // so that batches are being screened by the CHECK
	r.settle()
	for _, step := range []struct {
		alter  string
		amount int
		fields []string
	}{
		{`DROP CONSTRAINT small`, 1000000, nil},
		{`ADD extra integer`, 1, []string{`"extra":1`}},
		{`ALTER balance TYPE bigint`, 1 << 40, nil},
		{`ALTER memo TYPE varchar(10)`, 1, []string{memo("longer")}},
	} {
		r.exec(`ALTER TABLE accounts ` + step.alter)
		r.produce(r.payment(1, step.amount, step.fields...))
		r.settle()
	}
	r.expect(`SELECT extra, memo FROM accounts`, "1 longer")
	c.expectLines(0, "halted")
}

func TestHaltedPartitionStopsOnlyItself(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3)
	// Each partition's backlog is several times the buffer.
	const each = 4000
	padding := memo(strings.Repeat("x", 1000))
	records := []*kgo.Record{r.payment(0, 1, `"extra":1`)}
	for i := range 3 * each {
		records = append(records, r.payment(i%r.accounts, 1, padding))
	}
	r.produceWith([]kgo.Opt{kgo.ProducerBatchMaxBytes(100_000)}, records...)

	c := r.start("--unknown-fields=wait", "--max-buffer-bytes=1MiB")
	r.await(selectOffsets, fmt.Sprintf("0\n%d\n%[1]d", each))
	r.awaitHalt(0, policy.HaltUnknownField)
	member := r.group().Members[0].MemberID
	r.awaitTries()

	r.exec(`ALTER TABLE accounts ADD extra integer`)
	r.settle()
	c.expectLines(1, "halted", `no column for field "extra"`)
	c.expectLines(1, "partitions ")
	if group := r.group(); group.State != "Stable" || group.Members[0].MemberID != member {
		t.Fatalf("the group has rebalanced: %+v", group)
	}
}
