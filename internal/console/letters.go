package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"cordon/internal/ops"
)

const pageLetters = 50

// A letterList is a page of letters, oldest first.
type letterList struct {
	*visit
	Letters []ops.Letter
	Next    int64
	// Current is the letter to mark, if any.
	Current int64
	// OneKey is set if they all have the same key.
	OneKey bool
}

// A selection is what a filter selects, in sum and as its first page.
type selection struct {
	*visit
	Filter url.Values
	Survey ops.Survey
	Counts counts
	List   letterList
}

func (v *visit) selection(filter ops.Filter, survey ops.Survey, after int64, most int) (s selection, err error) {
	s = selection{v, filter.Values(), survey, survey.Letters, letterList{visit: v}}
	if survey.First > 0 { // or the database would search all letters again, for none
		var page ops.Page
		page, err = v.viewer.Letters(v.ctx, filter, max(after, survey.First-1), most)
		s.List.Letters = page.Letters
		s.List.Next = page.Next
	}
	return s, err
}

// selected reads the page's filter and place.
func (v *visit) selected() (selection, error) {
	after, err := v.number("after", 0)
	if err != nil {
		return selection{}, err
	}
	filter, err := v.filter()
	if err != nil {
		return selection{}, err
	}
	survey, err := v.viewer.Survey(v.ctx, filter)
	if err != nil {
		return selection{}, err
	}
	return v.selection(filter, survey, after, pageLetters)
}

// Change is the link to a change of the selected letters.
func (s selection) Change(kind string) string {
	if slices.Equal(s.Filter["status"], []string{"open"}) { // as without a status, so that a replay passes over the parked ones
		return s.LinkWith("change", s.Filter, "kind", kind, "status", "")
	}
	return s.LinkWith("change", s.Filter, "kind", kind)
}

// Terms are the filter's fields but those named, each with the link that takes it away.
func (s selection) Terms(but ...string) []field {
	return slices.DeleteFunc(s.terms(s.Filter), func(t field) bool { return slices.Contains(but, t.Name) })
}

func letters(v *visit) error {
	s, err := v.selected()
	if err != nil {
		return err
	}
	return show("letters", s)
}

func key(v *visit) error {
	if v.query.Get("key_of") == "" {
		return v.redirect(v.Link("letters"))
	}
	s, err := v.selected()
	if err != nil {
		return err
	}
	s.List.OneKey = true
	return show("key", s)
}

// findKey takes the key in a form, and leads to an address that does not spell it.
func findKey(v *visit) error {
	found, err := v.service.FindKey(v.ctx, v.r.PostForm.Get("key"))
	if err != nil {
		return err
	}
	if len(found.KeyOf) == 0 {
		return v.problem(http.StatusNotFound, "no letter has that key, so it is not quarantined; a key must be typed exactly, or as base64:BYTES")
	}
	return v.redirect(v.LinkWith("key", found.Values()))
}

func cause(v *visit) error {
	const shown = 10
	name := v.take("cause")
	filter := ops.Filter{Cause: []string{name}}
	survey, err := v.viewer.Failed(v.ctx, filter)
	if err != nil {
		return err
	}
	s, err := v.selection(filter, survey, 0, shown)
	if err != nil {
		return err
	}
	arrivals, err := drawPlot(v, v.take("range"), filter, survey.OldestOpen)
	if err != nil {
		return err
	}
	return show("cause", struct {
		selection
		Name   string
		Causes causeList
		Plot   plot
	}{s, name, causeList{v, survey.Causes}, arrivals})
}

func (v *visit) letter(service *ops.Service) (ops.Detail, error) {
	id, err := v.number("id", 0)
	if err != nil {
		return ops.Detail{}, err
	}
	return service.Letter(v.ctx, id)
}

func letter(v *visit) error {
	d, err := v.letter(v.viewer)
	if err != nil {
		return err
	}
	queue := letterList{visit: v, Letters: d.Queue, Current: d.ID, OneKey: true}
	if at, _ := slices.BinarySearchFunc(d.Queue, d.ID, func(l ops.Letter, id int64) int { return int(l.ID - id) }); d.Status.Open() && int64(at) == d.Ahead {
		queue.Letters = slices.Insert(queue.Letters, at, d.Letter)
	}
	return show("letter", struct {
		*visit
		Letter ops.Detail
		Queue  letterList
	}{v, d, queue})
}

// download gives a letter's value byte for byte, as a file that no browser will show.
func download(v *visit) error {
	if !v.Admin() {
		return ops.ErrReadOnly
	}
	d, err := v.letter(v.service)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="letter-%d.bin"`, d.ID))
	_, _ = v.w.Write(ops.Bytes(d.Value, d.ValueBase64)) // the browser has gone
	return nil
}
