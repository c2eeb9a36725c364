package console

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"cordon/internal/ops"
	"cordon/policy"
	"cordon/sinks"
)

// maxEditedBytes is as much as a browser's text box handles with ease.
const maxEditedBytes = 256 << 10

type editPage struct {
	*visit
	Letter ops.Detail
	Old    []byte
	// Text is what is in the box, in base64 if Base64 is set.
	Text   string
	Base64 bool
	Fault  string
	// New and Receipt are set once the edit is up for review.
	New     []byte
	Receipt ops.Receipt
}

// editable opens the editor on a letter. Asking for that is asking for its payload.
func editable(v *visit) (p editPage, err error) {
	if !v.Admin() {
		return p, ops.ErrReadOnly
	}
	d, err := v.letter(v.service)
	p = editPage{visit: v, Letter: d, Old: ops.Bytes(d.Value, d.ValueBase64)}
	if d.Parsed != nil {
		p.Old = d.Parsed
	}
	switch {
	case err != nil:
		return p, err
	case !d.Status.Open():
		return p, ops.Refusef("letter %d is %s, so it can no longer be edited", d.ID, d.Status)
	case len(p.Old) > maxEditedBytes:
		return p, ops.Refusef("the value has %s, and the console edits up to %s; use cordon edit %d --value-file FILE", size(int64(len(p.Old))), size(maxEditedBytes), d.ID)
	}
	p.Text, p.Base64 = toTextBox(p.Old)
	return p, nil
}

// toTextBox encodes a value that a browser would not send back as it is.
func toTextBox(value []byte) (text string, isBase64 bool) {
	if utf8.Valid(value) && !bytes.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return string(value), false
	}
	return base64.StdEncoding.EncodeToString(value), true
}

// fromTextBox undoes the encoding, and the line ends that a browser adds.
func fromTextBox(text string, isBase64 bool) ([]byte, error) {
	if isBase64 {
		return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	}
	return []byte(strings.ReplaceAll(text, "\r\n", "\n")), nil
}

// BreaksJSON reports whether the new value is not JSON although it looks meant to be.
func (p editPage) BreaksJSON() bool {
	return !json.Valid(p.New) && (json.Valid(p.Old) || bytes.HasPrefix(p.New, []byte("{")))
}

// Reviewed is the new value as the confirming form carries it.
func (p editPage) Reviewed() string { return base64.StdEncoding.EncodeToString(p.New) }

func editForm(v *visit) error {
	p, err := editable(v)
	if err != nil {
		return err
	}
	return show("edit", p)
}

// edit shows the edit for review or, once it has been, makes it.
func edit(v *visit) error {
	p, err := editable(v)
	if err != nil {
		return err
	}
	form := v.r.PostForm
	confirmed := form.Has("reviewed")
	p.Text = form.Get("value")
	p.Base64 = form.Has("base64")
	value, err := fromTextBox(p.Text+form.Get("reviewed"), p.Base64 || confirmed)
	switch {
	case err != nil:
		p.Fault = "That is not base64."
	case len(value) == 0:
		p.Fault = "The value is empty. To do without the record, discard its letter."
	case bytes.Equal(value, p.Old):
		p.Fault = "You have not changed the value, so there is nothing to review."
	}
	if p.Fault != "" {
		return show("edit", p)
	}
	r := ops.Request{Kind: sinks.Edit, Signature: v.signature(), Preview: !confirmed, Edits: []ops.Edit{{ID: p.Letter.ID, ValueBase64: value}}}
	if confirmed {
		return v.start(r, v.ReplayOf(p.Letter.Letter))
	}
	if p.Receipt, err = v.service.Submit(v.ctx, r); err != nil {
		return err
	}
	p.New = value
	return show("edit", p)
}

// ReplayOf is the link to the replay that would apply a letter. A held one follows the head of its key.
func (v *visit) ReplayOf(l ops.Letter) string {
	if l.Status == policy.Held {
		return v.Link("change", "kind", "replay", "key_of", fmt.Sprint(l.ID), "status", "open")
	}
	return v.Link("change", "kind", "replay", "id", fmt.Sprint(l.ID))
}
