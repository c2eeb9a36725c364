package engine_test

// These run the operators' queries on every database.

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cordon/engine"
	"cordon/internal/ops"
	"cordon/policy"
	"cordon/sinks"
)

var deltaFlags = []string{"--semantics=delta", "--delta-columns=v"}

// onEachDatabase runs a test on a delta pipeline that has read some records.
func onEachDatabase(t *testing.T, batchSize int, lines []string, test func(*testing.T, *rig)) {
	for _, dialect := range dialects {
		t.Run(dialect, func(t *testing.T) {
			r := newRig(openDatabase(t, dialect), t.TempDir(), batchSize)
			defer func() { r.stop() }()
			r.exec(t, `CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL CHECK (v >= 0), note text)`)
			r.start(t, deltaFlags)
			for _, line := range lines {
				r.source.produce(parseRecord(line))
			}
			r.settle(t, 0)
			test(t, r)
		})
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var mixedLetters = []string{
	`a {"id":1,"v":-1}`, `a {"id":1,"v":1}`, `{"id":2} {"id":2,"v":"x"}`, `- {"id":3,"v":-1}`, `"b" garbage`,
	"\xff\x00 garbage", `';DROP/**/TABLE/**/t;--%$1 garbage`, `c {"id":4,"v":1}`,
}

func TestFilters(t *testing.T) {
	onEachDatabase(t, 100, mixedLetters, func(t *testing.T, r *rig) {
		r.mustRequest(t, ops.Request{Kind: sinks.Discard, Filter: ops.Filter{IDs: r.idsAt(t, 4)}})
		r.exec(t, `UPDATE cordon_letters SET schema_id = '7', cordon_version = 'old' WHERE source_offset = 2`)
		const open = "0 1 2 3 5 6"
		type list = []string
		for _, c := range []struct {
			filter ops.Filter
			want   string
		}{
			{ops.Filter{}, open},
			{ops.Filter{IDs: r.idsAt(t, 4, 0)}, "0 4"},
			{ops.Filter{Status: list{"Held", "closed"}}, "1 4"},
			{ops.Filter{Class: list{"constraint", "schema"}}, "0 2 3"},
			{ops.Filter{Class: list{"constraint"}, Key: list{"a"}}, "0"},
			{ops.Filter{Key: list{"2"}}, "2"},
			{ops.Filter{Key: list{`{ "id": 2 }`}}, "2"},
			{ops.Filter{Key: list{"3"}}, "3"},
			{ops.Filter{Key: list{"b"}, Status: list{"all"}}, "4"},
			{ops.Filter{Key: list{"base64:/wA="}}, "5"},
			{ops.Filter{Key: list{`';DROP/**/TABLE/**/t;--%$1`}}, "6"},
			{ops.Filter{Cause: list{"constraint/' OR 1=1 --/\x00"}}, ""},
			{ops.Filter{Topic: list{topic}, Partition: list{"0"}}, open},
			{ops.Filter{Topic: list{"' OR ''='"}}, ""},
			{ops.Filter{Partition: list{"1"}}, ""},
			{ops.Filter{SchemaID: list{"7"}}, "2"},
			{ops.Filter{Version: list{"old"}}, "2"},
			{ops.Filter{Since: list{"1h"}, Until: list{"now"}}, open},
			{ops.Filter{Since: list{time.Now().Add(time.Hour).In(time.FixedZone("", -5*3600)).Format(time.RFC3339)}}, ""},
			{ops.Filter{Until: list{"1h"}}, ""},
		} {
			var offsets []string
			for after := int64(0); ; {
				page, err := r.service().Letters(t.Context(), c.filter, after, 2)
				must(t, err)
				for _, l := range page.Letters {
					offsets = append(offsets, fmt.Sprint(l.Offset))
				}
				if after = page.Next; after == 0 {
					break
				}
			}
			same(t, c.filter.Values().Encode(), strings.Join(offsets, " "), c.want)
		}
	})
}

func TestCausesAndStatus(t *testing.T) {
	onEachDatabase(t, 100, mixedLetters, func(t *testing.T, r *rig) {
		service := r.service()
		causes, err := service.Causes(t.Context(), ops.Filter{})
		must(t, err)
		var counts []int64
		for _, c := range causes {
			page, err := service.Letters(t.Context(), ops.Filter{Cause: []string{c.Cause}}, 0, 10)
			must(t, err)
			same(t, "the letters of "+c.Cause, int64(len(page.Letters)), c.Letters)
			same(t, "its last sighting", c.LastSeen.Equal(page.Letters[len(page.Letters)-1].CreatedAt), true)
			counts = append(counts, c.Keys)
		}
		same(t, "keys by cause", counts, []int64{3, 2, 1})

		service.TriageWithin = time.Nanosecond
		status, err := service.Status(t.Context())
		must(t, err)
		same(t, "the tally", fmt.Sprint(status.Letters, status.Keys, status.Overdue, status.LedgerError), "map[diverted:6 held:1] 6 true")
		detail, err := service.Letter(t.Context(), r.editOf(t, 0, "").Edits[0].ID)
		must(t, err)
		same(t, "the queue", fmt.Sprint(detail.Ahead, detail.Behind, len(detail.Queue)), "0 1 1")
	})
}

func TestManyKeysAreEstimated(t *testing.T) {
	const keys = 40_000
	onEachDatabase(t, 5000, nil, func(t *testing.T, r *rig) {
		r.start(t, append(deltaFlags, "--storm-ratio=0"))
		records := make([]sinks.Record, keys)
		for i := range records {
			records[i] = parseRecord(fmt.Sprint(i, " garbage"))
		}
		r.source.produce(records...)
		r.await(t, "the end", func(status engine.Status) bool { return status.Next == keys })
		status, err := r.service().Status(t.Context())
		must(t, err)
		causes, err := r.service().Causes(t.Context(), ops.Filter{})
		must(t, err)
		for _, count := range []ops.KeyCount{status.KeyCount, causes[0].KeyCount} {
			if !count.Estimated || count.Keys < keys*9/10 || count.Keys > keys {
				t.Errorf("%d keys are counted as %+v", keys, count)
			}
		}
	})
}

func (r *rig) verify(t *testing.T) string {
	t.Helper()
	v, err := r.service().Verify(t.Context())
	must(t, err)
	return fmt.Sprintf("complete=%t open=%d unexplained=%d", v.Complete, v.Partitions[0].Open, v.Partitions[0].Unexplained)
}

func TestVerifyCatchesChangesByHand(t *testing.T) {
	for change, want := range map[string]string{
		`DELETE FROM cordon_letters WHERE seq = 1`:                                           "complete=false open=1 unexplained=1",
		`UPDATE cordon_letters SET status = 'applied', closed_at = created_at`:               "complete=false open=0 unexplained=2",
		`UPDATE cordon_letters SET status = 'applied', closed_at = created_at WHERE seq = 1`: "complete=false open=1 unexplained=1",
		`UPDATE cordon_positions SET next_offset = next_offset - 1, fence = 1`:               "complete=false open=2 unexplained=-1",
	} {
		onEachDatabase(t, 100, []string{"a garbage", "b garbage", `c {"id":1,"v":1}`}, func(t *testing.T, r *rig) {
			r.stop()
			r.exec(t, change)
			same(t, change, r.verify(t), want)
			// Rebuilding the state corrects the count of open letters, which must not hide the change.
			must(t, os.RemoveAll(r.stateDir))
			r.start(t, deltaFlags)
			r.source.produce(parseRecord(`c {"id":1,"v":1}`))
			r.settle(t, 0)
			same(t, change+", after a rebuild", r.verify(t), want)
		})
	}
}

func TestClosedLettersArePruned(t *testing.T) {
	onEachDatabase(t, 100, []string{"a garbage", `a {"id":1,"v":1}`, "b garbage"}, func(t *testing.T, r *rig) {
		r.mustRequest(t, ops.Request{Kind: sinks.Discard, Filter: ops.Filter{Key: []string{"a"}}})
		r.settle(t, 0)
		r.start(t, append(deltaFlags, "--closed-retention=1h"))
		r.mustRequest(t, ops.Request{Kind: sinks.Resume})
		same(t, "the letters within their time", len(r.letters(t)), 3)

		r.start(t, append(deltaFlags, "--closed-retention=1ms"))
		r.checkTotals(t, r.await(t, "pruning", func(status engine.Status) bool { return status.Pruned == 2 }))
		same(t, "the letters", r.letters(t), []string{"2 diverted malformed"})
		r.mustRequest(t, ops.Request{Kind: sinks.Discard, All: true})
		r.await(t, "more pruning", func(status engine.Status) bool { return status.Pruned == 3 })
		same(t, "verify", r.verify(t), "complete=true open=0 unexplained=0")
	})
}

func TestEraseLeavesNothing(t *testing.T) {
	const name = "Zbigniew"
	lines := []string{name + ` {"id":1,"v":"Zbigniew"}`, name + ` {"id":1,"v":-1,"note":"Zbigniew"}`, name + ` {"id":1,"v":1,"alias":"Zbigniew"}`, "other garbage"}
	onEachDatabase(t, 100, lines, func(t *testing.T, r *rig) {
		record := parseRecord(lines[0])
		record.Headers = []sinks.Header{{Key: name}, {Key: "traceparent", Value: []byte(name)}}
		r.source.produce(record)
		r.settle(t, 0)
		byKey := ops.Filter{Key: []string{name}}
		r.mustRequest(t, ops.Request{Kind: sinks.Replay, Filter: byKey})
		r.mustRequest(t, r.editOf(t, 0, `{"id":1,"v":1,"note":"Zbigniew"}`))
		r.mustRequest(t, ops.Request{Kind: sinks.Replay, Filter: byKey})

		erase := ops.Request{Kind: sinks.Erase, Filter: byKey, Signature: ops.Signature{Actor: "operator", Reason: name + " has asked"}}
		if _, err := r.service().Submit(t.Context(), erase); err == nil {
			t.Error("the key was taken as part of the reason")
		}
		same(t, "the outcomes", r.mustRequest(t, erase).Outcomes, map[string]int64{policy.Erased: 4})
		id := policy.KeyID([]byte(name))
		traces := func(where string, data []byte) {
			if bytes.Contains(data, []byte(name)) || bytes.Contains(data, id[:]) {
				t.Errorf("%s still has the key's data", where)
			}
		}
		for _, table := range []string{"letters", "positions", "jobs", "job_parts", "job_items", "audit", "outbox"} {
			traces(table, []byte(strings.Join(r.lines(t, "SELECT * FROM cordon_"+table), "\n")))
		}
		r.checkTotals(t, r.settle(t, 0))
		same(t, "verify", r.verify(t), "complete=false open=1 unexplained=0")
		r.stop()
		must(t, filepath.WalkDir(r.stateDir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			traces(path, data)
			return err
		}))
	})
}

// A discard takes several steps here, and an earlier replay of the same letters is due between them.
func TestNothingIsAppliedWhileItIsBeingDiscarded(t *testing.T) {
	lines := []string{`a {"id":1,"v":"x"}`}
	for range 10 {
		lines = append(lines, `a {"id":1,"v":1}`)
	}
	onEachDatabase(t, 1, lines, func(t *testing.T, r *rig) {
		r.mustRequest(t, r.editOf(t, 0, `{"id":1,"v":1}`))
		r.stop()
		var last int64
		for _, request := range []ops.Request{{Kind: sinks.Replay, All: true}, {Kind: sinks.Discard, Filter: ops.Filter{Status: []string{"open"}}}} {
			request.Signature = signature
			receipt, err := r.service().Submit(context.Background(), request)
			must(t, err)
			last = receipt.Jobs[0]
		}
		r.start(t, deltaFlags)
		same(t, "the discard", r.awaitJob(t, last).Outcomes, map[string]int64{"discarded": 11})
		same(t, "the replay", r.awaitJob(t, last-1).Outcomes, map[string]int64{policy.AlreadyClosed: 1})
		same(t, "the rows", len(r.table(t)), 0)
	})
}

func TestOnlyWhatWasShownIsDiscarded(t *testing.T) {
	onEachDatabase(t, 100, []string{"a garbage", "a garbage", "b garbage", "c garbage"}, func(t *testing.T, r *rig) {
		request := ops.Request{Kind: sinks.Discard, All: true, Preview: true, Signature: signature}
		preview, err := r.service().Submit(t.Context(), request)
		must(t, err)
		request.Preview, request.MaxID, request.Shown = false, preview.MaxID, preview.Count-1
		if _, err := r.request(t, request); err == nil {
			t.Error("more letters were discarded than were shown")
		}
		r.source.produce(parseRecord("d garbage"))
		r.settle(t, 0)
		request.Shown = preview.Count
		same(t, "the outcomes", r.mustRequest(t, request).Outcomes, map[string]int64{"discarded": 3})
	})
}

func TestJobsAreSteeredAndAudited(t *testing.T) {
	onEachDatabase(t, 100, []string{"a garbage"}, func(t *testing.T, r *rig) {
		r.stop()
		service := r.service()
		receipt, err := service.Submit(t.Context(), ops.Request{Kind: sinks.Replay, All: true, Signature: signature})
		must(t, err)
		for _, action := range []string{"pause", "resume", "cancel"} {
			job, err := service.Steer(t.Context(), receipt.Jobs[0], action, signature)
			must(t, err)
			same(t, "what it waits for", job.Pending, map[string]string{"events[0]": "no instance owns it"})
		}
		r.start(t, deltaFlags)
		r.awaitJob(t, receipt.Jobs[0])
		jobs, err := service.Jobs(t.Context(), 99, 10)
		must(t, err)
		same(t, "the job", fmt.Sprintln(len(jobs), jobs[0].State, jobs[0].Done), "1 cancelled 0\n")
		entries, err := service.Audit(t.Context(), 4, 2)
		must(t, err)
		same(t, "the audit", entries[0].Action+", "+entries[1].Action, "resume job, pause job")
	})
}
