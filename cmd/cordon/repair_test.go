package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/internal/ops"
	"cordon/sinks"
)

func TestEditKeepsTheOriginalAndTheFailures(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve()
	r.produce(r.record(0, `"balance":"five"`), r.payment(0, 1))
	r.awaitEnds()
	id := r.letterID(0)
	d.do(failed, "cordon edit %s --yes", id).says("--value")
	d.do(attention, "cordon edit 99 --value x --yes").says("name no open letter")
	d.do(attention, `printf '\xff\x00' > v; cordon edit %s --value-file v --yes`, id).says("1 edited", "the new value would fail too: malformed")
	d.do(attention, "cordon replay %s --yes --wait", id).says("1 parked")
	d.do(fine, "cordon letters show %s", id).says("parked, edited", "schema/wrong_type", "malformed/", "ff 00", "original value", `"five"`, "0 open letter(s) ahead of it and 1 behind")

	for input, phrase := range map[string]string{
		``:                        "the input is empty",
		`[{"id":1}]`:              "no array",
		`{"id":1,"value":"x"} {"`: "entry 2",
		`{"value":"x"}`:           "must have a letter's id",
		`{"id":1,"value":"x"}{"id":1,"value":"y"}`:   "edited twice",
		`{"id":1,"value":"x","value_base64":"eA=="}`: "remove one",
	} {
		d.do(failed, "printf %%s '%s' | cordon edit --from - --yes", input).says(phrase)
	}
	// An edit that is left out shows in the exit code, though the others are made.
	d.do(attention, `echo '{"id":%s,"value":{"id":%q,"balance":5}} {"id":2,"valeu":"x"}' | cordon edit --from - --yes`, id, accountID(0)).says("1 edit(s) are left out", "1 edited")
	d.do(fine, "cordon replay --all --yes --wait")
	r.balances[accountID(0)] += 5
	r.settle()
	r.expect(`SELECT convert_from(record_value, 'UTF8') LIKE '%"five"%' FROM cordon_letters WHERE id = `+id, "t")
}

func TestDiscardAndErase(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	d := r.serve()
	r.produce(r.record(0, `"balance":"x"`), r.payment(0, 1, memo("first")), r.payment(0, 2, memo("last")), r.record(1, `"balance":"x"`))
	r.awaitEnds()
	d.do(failed, "cordon discard --all --yes").says("needs --reason")
	d.do(failed, "cordon discard --all --reason r").says("nothing was changed", "--yes")
	r.expect(`SELECT count(*) FROM cordon_jobs`, "0")
	d.do(fine, "cordon discard --partition 0 --reason duplicate --yes").says("2 other held record(s)", "1 discarded")

	d.do(failed, "cordon erase --since 1h --reason r --yes").says("needs --key")
	id := r.letterID(1)
	done := parsed[report](d.do(fine, "cordon erase --key %s --reason DSR-7 --yes --json", accountID(1)))
	if len(done.Jobs) != 1 || done.Jobs[0].Outcomes["erased"] != 1 {
		t.Errorf("the report is %+v", done)
	}
	d.do(fine, "cordon letters show %s", id).says("discarded, erased")
	d.do(failed, "{ cordon letters show %s --json; cordon audit --json; cordon jobs --json; } | grep %s", id, secret)
	r.settle()
	r.expect(`SELECT memo FROM accounts`, "last")
	d.do(fine, "cordon audit").says("oncall erase", "DSR-7", "oncall discard", "duplicate")
	d.stop()

	d = r.serve("--closed-retention=1ms")
	r.await(`SELECT count(*) FROM cordon_letters`, "0")
	d.do(fine, "cordon verify").says("3 closed and pruned", "Complete: all 4 record(s)")
}

func TestEveryCommandPrintsJSON(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve()
	r.poison(0, 1)
	r.awaitEnds()
	for _, command := range []string{"status", "verify", "letters causes", "letters list", "letters list --class crash", "letters show 1",
		"edit 1 --value x -y", "replay 1 --dry-run", "replay --class crash -y", "discard 2 --reason r -y", "pause -y", "seek --all --to latest --reason r -y",
		"resume -y", "jobs", "jobs wait 1", "audit", "version"} {
		if o := d.try("cordon %s --json", command); o.code == failed || !json.Valid([]byte(o.stdout)) {
			t.Errorf("%s exited with %d, and printed %q and %q", o.line, o.code, o.stdout, o.stderr)
		}
	}
}

func TestAnyBytesAreExportedWholeAndPrintedSafely(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve()
	const hostile = "\x1b[2J\u009b\u202e\r\a'\";--"
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	field, err := json.Marshal(hostile)
	must(t, err)
	var records []*kgo.Record
	for _, data := range [][]byte{every, nil, {}, {0}, []byte(hostile), []byte("\ufffd\u2028<&>"), []byte(`"\ud800"`), fmt.Appendf(nil, `{"id":%s,%[1]s:1}`, field)} {
		records = append(records, &kgo.Record{Topic: r.name, Key: data, Value: data, Headers: []kgo.RecordHeader{{Key: string(data), Value: data}, {Key: "b3", Value: data}}})
	}
	for range ops.MaxPage {
		records = append(records, &kgo.Record{Topic: r.name, Value: []byte("filler")})
	}
	r.produce(records...)
	r.awaitEnds()

	var got, want []sinks.Record
	for line := range strings.Lines(d.try("cordon letters export | jq -c .").stdout) {
		var l ops.Letter
		must(t, json.Unmarshal([]byte(line), &l))
		got = append(got, sinks.Record{Key: ops.Bytes(l.Key, l.KeyBase64), Value: ops.Bytes(l.Value, l.ValueBase64), Headers: l.Headers})
	}
	for _, record := range records {
		stored := sinks.Record{Key: record.Key, Value: record.Value}
		for _, h := range record.Headers {
			stored.Headers = append(stored.Headers, sinks.Header(h))
		}
		want = append(want, stored)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the export differs (-want +got):\n%s", diff)
	}
	// Feeding an export back changes no letter.
	d.try("cordon letters export | cordon edit --from - --yes").says("1007 unchanged")

	d.do(fine, "cordon letters list --limit 2").says("--after 2")
	d.do(fine, "cordon letters list --after 1007").says("1008")
	const quoted = `$'\e[2J\xc2\x9b\'; DROP TABLE accounts; --'`
	printed := d.do(fine, `cordon letters list --limit 8; cordon letters causes; for id in 1 5 8; do cordon letters show $id; done
		cordon replay 8 --dry-run; cordon discard 5 --yes --reason %s --actor %[1]s; cordon letters list --status %[1]s; cordon jobs; cordon audit`, quoted)
	printed.says(`\x1b[2J\u009b'; DROP TABLE accounts; --`)
	if i := bytes.IndexFunc([]byte(printed.stdout+printed.stderr), func(c rune) bool { return c != '\n' && !unicode.IsGraphic(c) }); i >= 0 {
		t.Errorf("byte %d of the output could steer a terminal", i)
	}
}
