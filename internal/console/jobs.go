package console

import (
	"maps"
	"net/url"
	"slices"

	"cordon/internal/ops"
	"cordon/sinks"
)

const pageRows = 50

func jobs(v *visit) error {
	before, err := v.before()
	if err != nil {
		return err
	}
	list, err := v.viewer.Jobs(v.ctx, before, pageRows+1)
	if err != nil {
		return err
	}
	p := struct {
		*visit
		Jobs []ops.Job
		Live bool
		Next int64
	}{visit: v, Jobs: list, Live: slices.ContainsFunc(list, func(j ops.Job) bool { return len(j.Pending) > 0 })}
	if len(list) > pageRows {
		p.Jobs = list[:pageRows]
		p.Next = list[pageRows-1].ID
	}
	return show("jobs", p)
}

func audit(v *visit) error {
	before, err := v.before()
	if err != nil {
		return err
	}
	list, err := v.viewer.Audit(v.ctx, before, pageRows+1)
	if err != nil {
		return err
	}
	p := struct {
		*visit
		Entries []sinks.AuditEntry
		Next    int64
	}{visit: v, Entries: list}
	if len(list) > pageRows {
		p.Entries = list[:pageRows]
		p.Next = list[pageRows-1].ID
	}
	return show("audit", p)
}

type jobPage struct {
	*visit
	Job *ops.Job
	// Then is the link to the change that follows this one, if any.
	Then string
}

// Waits lists the partitions that wait for each thing.
func (p jobPage) Waits() map[string][]string {
	waits := map[string][]string{}
	for _, partition := range slices.Sorted(maps.Keys(p.Job.Pending)) {
		if why := p.Job.Pending[partition]; why != "" {
			waits[why] = append(waits[why], partition)
		}
	}
	return waits
}

func job(v *visit) error {
	id, err := v.number("id", 0)
	if err != nil {
		return err
	}
	found, err := v.viewer.Job(v.ctx, id)
	if err != nil {
		return err
	}
	p := jobPage{visit: v, Job: &found}
	if then, _ := url.ParseQuery(v.take("then")); len(then) > 0 && v.Admin() {
		p.Then = v.LinkWith("change", then)
	}
	return show("job", p)
}

func steer(v *visit) error {
	id, err := v.number("id", 0)
	if err == nil {
		_, err = v.service.Steer(v.ctx, id, v.r.PostForm.Get("action"), v.signature())
	}
	if err != nil {
		return err
	}
	return v.redirect(v.Here())
}
