package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"cordon/bench/sim/model"
	"cordon/internal/ops"
	"cordon/sinks"
)

// operate has an operator do something through a process, if one is running. Whatever
// the answer is, the job may have been stored, so the ledger is what tells.
func (w *world) operate(what string, do func(*process, *ops.Service)) {
	if running := w.running(); len(running) > 0 {
		p := oneOf(w, running...)
		w.say("an operator asks %s: %s", p.name, what)
		w.counts["requests: "+strings.Split(what, ",")[0]]++
		p.operators.Add(1)
		go func() {
			defer p.operators.Add(-1)
			do(p, &ops.Service{Engine: p.engine})
		}()
	}
}

func (w *world) submit(asked *model.Request, r ops.Request, words ...string) {
	r.Kind, r.Force, r.DryRun = sinks.JobKind(asked.Kind), asked.Force, asked.DryRun
	r.Signature = ops.Signature{Actor: "operator", Reason: strconv.Itoa(len(w.requests))}
	w.requests = append(w.requests, asked)
	w.model.Ask(asked)
	w.operate(strings.Join(append([]string{asked.Kind}, words...), ""), func(p *process, s *ops.Service) {
		s.DeadLetters = w.deadLetterTopic(asked)
		_, _ = s.Submit(p.ctx, r)
	})
}

// choose adds a share of the letters that have some statuses to a request, and returns their ids.
func (w *world) choose(asked *model.Request, share float64, statuses ...string) (ids []string, words string) {
	for partition, p := range w.model.Partitions {
		for _, l := range p.Letters {
			if slices.Contains(statuses, l.Status) && w.chance(share) {
				id := w.exec("SELECT id FROM cordon_letters WHERE seq = $1 AND "+w.isOf(partition), l.Seq)[0][0]
				asked.Named, ids = append(asked.Named, l), append(ids, fmt.Sprint(id))
				words += fmt.Sprintf(", %s offset %d", w.idOf(partition), l.Offset)
			}
		}
	}
	return ids, words
}

var openStatuses = []string{"diverted", "parked", "retrying", "held"}

// submitFor submits a request for all letters of some statuses, or for some of them by id.
func (w *world) submitFor(asked *model.Request, r ops.Request, all bool, statuses []string, flags string) {
	words := ", all that are " + strings.Join(statuses, " or ")
	if all {
		asked.Statuses, r.Filter.Status = statuses, statuses
	} else if r.Filter.IDs, words = w.choose(asked, 0.5, statuses...); words == "" {
		return
	}
	w.submit(asked, r, flags, words)
}

func (w *world) replay(all, force bool) {
	asked, r, flags := &model.Request{Kind: "replay", Force: force, DryRun: !w.calm && w.chance(0.2)}, ops.Request{}, ""
	if r.Rate = oneOf(w, 0, 0, 1000, rarely(w, 2, 3, 20)); w.calm && r.Rate > 0 {
		r.Rate = 1000
	}
	if asked.DryRun {
		flags = " --dry-run"
	}
	if r.Rate > 0 {
		flags += " --rate"
	}
	if force {
		flags += " --force"
	}
	w.submitFor(asked, r, all, openStatuses[:1+w.random.IntN(3)], flags)
	if !w.calm && w.chance(0.4) {
		w.after(w.between(0, 10*w.pace+oneOf(w, 0, time.Second)), func() { w.steer(oneOf(w, "pause", "cancel")) })
	}
}

func (w *world) discard(all bool, statuses []string) {
	w.submitFor(&model.Request{Kind: "discard"}, ops.Request{}, all, statuses, "")
}

func (w *world) edit(statuses ...string) {
	asked, r := &model.Request{Kind: "edit"}, ops.Request{}
	ids, words := w.choose(asked, 0.8, statuses...)
	for i, l := range asked.Named {
		value := model.Record{Fields: w.drawFields(l.Fields[model.ID])}
		asked.Values, r.Edits = append(asked.Values, value), append(r.Edits, ops.Edit{ID: must(strconv.ParseInt(ids[i], 10, 64)), ValueBase64: []byte(value.Value())})
	}
	if ids != nil {
		w.submit(asked, r, words)
	}
}

func (w *world) pause(partition int) {
	w.submit(&model.Request{Kind: "pause"}, ops.Request{Filter: w.filterOf(partition)}, ", ", w.idOf(partition).String())
}

// resume is for all partitions, and accepts their storms.
func (w *world) resume() {
	w.submit(&model.Request{Kind: "resume"}, ops.Request{JobOptions: sinks.JobOptions{Accept: true}})
}

// jobs returns the ids of the unfinished jobs that meet a condition.
func (w *world) jobs(condition string) (ids []int64) {
	for _, row := range w.exec("SELECT id FROM cordon_job_parts JOIN cordon_jobs ON id = job_id WHERE finished_at IS NULL AND " + condition) {
		ids = append(ids, as[int64](row[0]))
	}
	return ids
}

// steer pauses, resumes or cancels a job that has not finished.
func (w *world) steer(action string) {
	ids := w.jobs(map[string]string{"pause": "state = 'running' AND kind = 'replay'", "resume": "state = 'paused'", "cancel": "state IN ('running', 'paused')"}[action])
	if len(ids) == 0 {
		return
	}
	id := oneOf(w, ids...)
	w.operate(fmt.Sprintf("jobs %s, %d", action, id), func(p *process, s *ops.Service) {
		_, _ = s.Steer(p.ctx, id, action, ops.Signature{Actor: "operator"})
	})
	if action == "pause" {
		w.after(w.between(0, 2*time.Second), func() { w.steer(oneOf(w, "resume", "resume", "cancel")) })
	}
}

// meddle does what an operator might in the midst of trouble.
func (w *world) meddle() {
	switch w.random.IntN(10) {
	case 0, 1, 2:
		w.replay(w.chance(0.5), w.chance(0.3))
	case 3, 4, 5:
		w.edit(oneOf(w, openStatuses[:2], openStatuses[:2], openStatuses)...)
		w.after(w.between(0, 20*w.pace), func() { w.replay(w.chance(0.7), w.chance(0.3)) })
	case 6, 7:
		w.discard(w.chance(0.3), oneOf(w, openStatuses[:2], openStatuses))
	case 8:
		w.alterTable()
		w.after(w.between(0, 20*w.pace), func() { w.replay(true, w.chance(0.3)) })
	default:
		w.pause(w.random.IntN(w.partitions))
		if w.chance(0.7) {
			w.after(w.between(0, 2*time.Second), w.resume)
		}
	}
}

// alterTable makes the tables take records that they have refused.
func (w *world) alterTable() {
	sql := "ADD COLUMN x integer"
	if !w.model.HasX && (w.calm || w.chance(0.5)) {
		w.model.HasX = true
	} else if sql = "DROP CONSTRAINT cap"; w.model.Capped {
		w.model.Capped = false
	} else {
		return
	}
	for _, table := range tableNames[:w.topics] {
		w.exec("ALTER TABLE " + table + " " + sql)
	}
	w.note("requests", "an administrator runs", "ALTER TABLE "+sql)
}
