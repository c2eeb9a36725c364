package main

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/internal/deadletter"
	"cordon/internal/ops"
)

const countOutbox = `SELECT count(*) FROM cordon_outbox`

// expectMirrored compares a topic of Connect's style, repeats aside, with the letters that meet a condition.
func (r *rig) expectMirrored(topic, condition string) {
	r.t.Helper()
	var copies []string
	for _, c := range r.deadLetters(topic, 0) {
		copies = append(copies, fmt.Sprintf("%s %s %x %x", lastHeader(c, "__connect.errors.partition"), lastHeader(c, "__connect.errors.offset"), c.Key, c.Value))
	}
	slices.Sort(copies)
	r.compare("letters, beside their copies,", slices.Compact(copies), `SELECT concat_ws(' ', source_partition, source_offset,
		encode(record_key, 'hex'), encode(record_value, 'hex')) COLLATE "C" FROM cordon_letters WHERE `+condition+` ORDER BY 1`)
}

func (r *rig) poisonRange(from, to int) {
	r.t.Helper()
	var accounts []int
	for account := from; account < to; account++ {
		accounts = append(accounts, account)
	}
	r.poison(accounts...)
}

func TestMirrorOutlastsItsTopicAndAKill(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	topic := r.deadLetterTopic("-dlq", nil)
	flags := []string{"--dlq-topic=" + topic, shortSession}
	d := r.serveClaimed(flags...)
	r.poison(0, 1, 1)
	r.pay(100)
	r.settle()
	r.await(countOutbox, "0")
	r.expectMirrored(topic, `status = 'diverted'`)

	r.deleteDeadLetterTopic(topic)
	r.poisonRange(100, 1400)
	d.awaitLine("cannot copy letters to topic " + topic)
	r.pay(100)
	r.settle()
	r.expect(countOutbox, "1300")
	d.do(fine, "cordon erase --yes --reason=asked %s", r.letterID(100))
	r.await(countOutbox, "1299")
	d.expectLines(1, "cannot copy letters")

	// The lock keeps the outbox full after Kafka has the copies, which is where a kill repeats them.
	lock, err := r.db.Begin(t.Context())
	must(t, err)
	defer lock.Rollback(t.Context()) //nolint:errcheck // for a test that fails on the way
	_, err = lock.Exec(t.Context(), `SELECT FROM cordon_outbox FOR UPDATE`)
	must(t, err)
	r.deadLetterTopic("-dlq", nil)
	r.deadLetters(topic, 1)
	d.kill()
	must(t, lock.Rollback(t.Context()))
	r.expect(countOutbox, "1299")

	r.startAnother(flags...)
	r.await(countOutbox, "0")
	r.expectMirrored(topic, `status = 'diverted' AND seq > 2`)
}

func TestMirrorDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	topic := r.deadLetterTopic("-dlq", nil)
	d := r.serve("--dlq-topic=" + topic)
	r.deleteDeadLetterTopic(topic)
	r.poison(0)
	r.settle()
	d.stop()
	d.expectLines(1, "stopped with letters perhaps not copied")
	r.expect(countOutbox, "1")
}

func TestMirrorPassesOverARefusedRecord(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	topic := r.deadLetterTopic("-dlq", map[string]string{"max.message.bytes": "4000"})
	var noise strings.Builder
	for noise.Len() < 20_000 {
		noise.WriteString(rand.Text())
	}
	r.poisonRange(0, 20)
	r.produce(r.bad(20, `"balance":[],`+memo(noise.String())))
	r.poisonRange(21, 40)
	r.runToEnd("--dlq-topic="+topic).expectLines(1, "refuses letter", "MESSAGE_TOO_LARGE")
	r.expect(`SELECT seq FROM cordon_outbox`, "21")
	r.expectMirrored(topic, `seq <> 21`)

	_, err := r.admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("100000")}}, topic)
	must(t, err)
	r.until("the larger limit to let the record in", func() bool {
		r.runToEnd("--dlq-topic=" + topic)
		return r.query(countOutbox) == "0"
	})
	r.expectMirrored(topic, `true`)
}

func TestMirrorFlagsAreChecked(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.pay(1)
	r.start("--dlq-topic="+r.name).refuses("--dlq-topic", "reads")
	r.start("--dlq-topic=absent").refuses("topic absent does not exist", "--dlq-topic")
	r.start("--dlq-headers=spring").refuses("only with --dlq-topic")
	r.start("--dlq-topic=absent", "--dlq-headers=other").refuses("--dlq-headers")
	r.expect(`SELECT count(*) FROM accounts`, "0")
}

func TestImportAppliesEachRecordOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	topic, mirror := r.deadLetterTopic("-dlt", nil), r.deadLetterTopic("-dlq", nil)
	former := r.payments(48)
	r.produce(former...)
	d := r.serveClaimed("--start-from=latest", "--dlq-topic="+mirror, "--dlq-headers=spring", "--closed-retention=1s")
	applied := r.payment(0, 7)
	r.produce(applied)
	r.await(`SELECT balance FROM accounts`, "7")

	// Backwards, in both styles, and one of them twice.
	var dead []*kgo.Record
	for i, original := range slices.Backward(former) {
		dead = append(dead, givenUp([]deadletter.Style{deadletter.Connect, deadletter.Spring}[i/2%2], topic, original))
	}
	sentBack := *applied
	sentBack.Headers = givenUp(deadletter.Spring, topic, former[0]).Headers
	elsewhere := *applied
	elsewhere.Topic = "elsewhere"
	r.produce(append(dead, givenUp(deadletter.Spring, topic, dead[0]), givenUp(deadletter.Connect, topic, applied),
		givenUp(deadletter.Spring, topic, &sentBack), givenUp(deadletter.Spring, topic, &elsewhere), &kgo.Record{Topic: topic, Value: []byte("{}")})...)

	d.do(attention, importing, topic).says("48 imported", `given up by ["former"]`, "2 record(s) are left out, since their originals",
		"1 record(s) are left out, since their headers name no partition", "context.headers.enable")
	r.expect(`SELECT count(*), bool_and(overtaken AND status = 'diverted' AND source_offset = seq - 1 AND record_headers IS NULL) FROM cordon_letters`, "48 t")
	d.do(attention, importing, topic).says("48 unchanged")
	for _, a := range parsed[ops.Verification](d.do(attention, "cordon verify --json")).Partitions {
		if a.Imported != 24 || a.Open != 24 || a.Unexplained != 0 {
			t.Errorf("verify says %+v, want 24 imported and open, and nothing unexplained", a)
		}
	}
	d.do(attention, "cordon replay --all --yes --wait --rate=0").says("needs force")
	r.expect(`SELECT sum(balance) FROM accounts`, "7")
	d.do(fine, "cordon replay --all --yes --wait --rate=0 --force").says("48 applied")
	r.settle()
	d.do(fine, "cordon verify")

	r.await(`SELECT count(*) FROM cordon_letters`, "0")
	d.do(attention, importing, topic).says("48 refused", "pruned")
	r.poison(30, 31)
	r.settle()
	r.await(countOutbox, "0")
	if copies := r.deadLetters(mirror, 2); len(copies) != 2 {
		t.Errorf("the mirror has %d records, want only the 2 that were not imported", len(copies))
	}
	d.do(fine, importing, mirror).says("2 record(s) are left out", "nothing to do")
	d.do(failed, importing, "absent").says("topic absent does not exist", "--from")
	d.do(failed, importing, r.name).says("itself")
	r.check()
}

func TestImportLeavesOutWhatASeekHasRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	topic := r.deadLetterTopic("-dlt", nil)
	former := []*kgo.Record{r.payment(0, 1), r.payment(0, 20)}
	r.produce(former...)
	r.produce(givenUp(deadletter.Connect, topic, former[0]), givenUp(deadletter.Connect, topic, former[1]))
	d := r.serveClaimed("--start-from=latest")
	d.do(fine, "cordon seek --all --to 1 --force --yes --reason=missed")
	d.do(fine, importing, topic).says("1 imported", "1 record(s) are left out, since their originals")
	d.do(fine, "cordon replay --all --yes --wait --force")
	r.settle()
}

func TestImportOfMoreThanOneJobHolds(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	topic := r.deadLetterTopic("-dlt", nil)
	var former, dead []*kgo.Record
	for range 30 {
		former = append(former, r.payment(0, 1, memo(strings.Repeat("x", 300_000))))
	}
	r.produce(former...)
	for _, original := range append(former, former[0]) {
		dead = append(dead, givenUp(deadletter.Connect, topic, original))
	}
	r.produce(dead...)
	d := r.serveClaimed("--start-from=latest")
	d.do(fine, importing, topic).says("Job 2 (import)", "1 unchanged")
	r.expect(`SELECT count(*), bool_and(source_offset = seq - 1) FROM cordon_letters`, "30 t")
}

func TestMirrorAndImportOnSQLite(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	path := filepath.Join(t.TempDir(), "accounts.db")
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(30000)")
	must(t, err)
	defer db.Close()
	_, err = db.Exec(createAccounts)
	must(t, err)
	topic, mirror := r.deadLetterTopic("-dlt", nil), r.deadLetterTopic("-dlq", nil)
	former := []*kgo.Record{r.payment(0, 1), r.payment(1, 20), r.payment(0, 300)}
	r.produce(former...)
	for _, original := range former {
		r.produce(givenUp(deadletter.Spring, topic, original))
	}
	d := r.serveClaimed("--sink=sqlite:"+path, "--start-from=latest", "--dlq-topic="+mirror)
	d.do(fine, importing, topic).says("3 imported")
	d.do(fine, "cordon replay --all --yes --wait --force").says("3 applied")
	d.do(fine, importing, topic).says("3 unchanged")
	d.do(fine, "cordon verify")

	r.poisonRange(10, 20)
	var sum, letters, listed int
	read := func() bool {
		must(t, db.QueryRow(`SELECT sum(balance), (SELECT count(*) FROM cordon_letters), (`+countOutbox+`) FROM accounts`).Scan(&sum, &letters, &listed))
		return letters == 13
	}
	r.until("the letters", read)
	d.stop()
	read()
	if copies := len(r.deadLetters(mirror, 0)); sum != 321 || listed != 0 || copies != 10 {
		t.Errorf("the sum is %d, with %d letters in the outbox and %d copies; want 321, 0 and 10", sum, listed, copies)
	}
}
