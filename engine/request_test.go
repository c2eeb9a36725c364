package engine_test

import (
	"context"
	"fmt"
	"strconv"

	"cordon/engine"
	"cordon/internal/ops"
	"cordon/sinks"
)

func (r *rig) service() *ops.Service { return &ops.Service{Engine: r.engine} }

var signature = ops.Signature{Actor: "operator", Reason: "a test"}

// request submits a request and waits for its job, if it makes one.
func (r *rig) request(t failer, request ops.Request) (ops.Job, error) {
	t.Helper()
	request.Signature = signature
	receipt, err := r.service().Submit(context.Background(), request)
	if err != nil || len(receipt.Jobs) == 0 {
		return ops.Job{}, err
	}
	return r.awaitJob(t, receipt.Jobs[0]), nil
}

func (r *rig) mustRequest(t failer, request ops.Request) ops.Job {
	t.Helper()
	job, err := r.request(t, request)
	must(t, err)
	return job
}

func (r *rig) awaitJob(t failer, id int64) (job ops.Job) {
	t.Helper()
	r.await(t, fmt.Sprint("job ", id), func(engine.Status) bool {
		var err error
		job, err = r.service().Job(context.Background(), id)
		must(t, err)
		return len(job.Pending) == 0
	})
	return job
}

// idsAt returns the ids of the letters at some offsets.
func (r *rig) idsAt(t failer, offsets ...int) (ids []string) {
	t.Helper()
	for _, offset := range offsets {
		ids = append(ids, r.lines(t, `SELECT id FROM cordon_letters WHERE pipeline = $1 AND source_offset = $2`, r.pipeline, offset)...)
	}
	return ids
}

func (r *rig) editOf(t failer, offset int, value string) ops.Request {
	t.Helper()
	id, err := strconv.ParseInt(r.idsAt(t, offset)[0], 10, 64)
	must(t, err)
	return ops.Request{Kind: sinks.Edit, Edits: []ops.Edit{{ID: id, ValueBase64: []byte(value)}}}
}
