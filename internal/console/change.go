package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"cordon/internal/ops"
	"cordon/sinks"
)

// A field is one part of a filter.
type field struct {
	Name   string
	Values []string
	// Without is the link to this page without it.
	Without string
}

func (v *visit) terms(filter url.Values) (terms []field) {
	for _, name := range slices.Sorted(maps.Keys(filter)) {
		terms = append(terms, field{name, filter[name], v.Here(name, "", "after", "")})
	}
	return terms
}

// request reads a change from the page's URL. All that bears on its effect is there, so what was previewed is what is done.
func (v *visit) request() (ops.Request, error) {
	r := ops.Request{Kind: sinks.JobKind(v.take("kind")), Signature: v.signature()}
	force := v.take("force") == "yes"
	accept := v.take("accept") == "yes"
	rate, err := v.number("rate", ops.DefaultRate)
	switch r.Kind {
	case sinks.Replay:
		r.Rate, r.Force = int(rate), force
	case sinks.Resume:
		r.Accept = accept
	case sinks.Discard, sinks.Pause:
	default:
		return r, ops.Refusef("the console can replay, discard, pause and resume; use the command for %q", r.Kind)
	}
	if err == nil {
		r.Filter, err = v.filter()
	}
	r.All = len(r.Filter.Values()) == 0
	return r, err
}

// rates are those that a replay is offered at. Any other can be put in the URL.
var rates = []int{10, 100, ops.DefaultRate, 10_000, 0}

func preview(v *visit) error {
	r, err := v.request()
	if err != nil {
		return err
	}
	r.Preview = true
	r.Quick = true
	r.Reason = "asked for with the answer"
	receipt, err := v.service.Submit(v.ctx, r)
	if err != nil {
		return err
	}
	return show("change", struct {
		*visit
		Request ops.Request
		Receipt ops.Receipt
		Terms   []field
		Rates   []int
	}{v, r, receipt, v.terms(r.Filter.Values()), rates})
}

func submit(v *visit) error {
	r, err := v.request()
	form := v.r.PostForm
	maxID, maxErr := parseNumber("max_id", form.Get("max_id"), 0)
	shown, shownErr := parseNumber("shown", form.Get("shown"), 0)
	if err := cmp.Or(err, maxErr, shownErr); err != nil {
		return err
	}
	if shown == 0 {
		return v.redirect(v.Here())
	}
	r.MaxID = maxID
	r.Shown = shown
	r.DryRun = form.Has("dry_run")
	if r.DryRun {
		return v.start(r, v.Here())
	}
	return v.start(r, "")
}

// start submits a request and leads to its job. Then is the link to a change that the job's page is to offer next.
func (v *visit) start(r ops.Request, then string) error {
	receipt, err := v.service.Submit(v.ctx, r)
	if err != nil {
		return err
	}
	if len(receipt.Jobs) == 0 {
		return ops.Refusef("nothing was changed: the letters have been dealt with since they were shown")
	}
	_, then, _ = strings.Cut(then, "?")
	return v.redirect(v.Link("job", "id", fmt.Sprint(receipt.Jobs[0]), "then", then))
}
