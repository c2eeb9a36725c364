package console

import (
	"bytes"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"cordon/internal/property"
)

var anyValue = rapid.OneOf(rapid.SliceOf(rapid.Byte()), rapid.Map(rapid.String(), func(text string) []byte { return []byte(text) }))

func TestPayloadHidesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		if p := payloadOf(anyValue.Draw(t, "value")); p.Shown != p.Size || strings.ContainsFunc(p.Text, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' }) {
			t.Fatalf("it is shown as %+v", p)
		}
	})
}

func TestPayloadIsBounded(t *testing.T) {
	for _, c := range []struct{ value, form string }{
		{`{"a":"[[\"[["}`, "JSON"},
		{strings.Repeat("[", 9000) + strings.Repeat("]", 9000), "text"},
		{strings.Repeat("€", 1<<20), "text"},
		{strings.Repeat("\xff", 1<<20), "binary"},
	} {
		if p := payloadOf([]byte(c.value)); p.Form != c.form || len(p.Text) > mostShownText || strings.Contains(p.Text, `\x`) {
			t.Errorf("%.20q is shown as %d bytes of %s", c.value, len(p.Text), p.Form)
		}
	}
}

func TestTextBoxKeepsEveryByte(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		value := anyValue.Draw(t, "value")
		text, isBase64 := toTextBox(value)
		// What a browser does to a text box's content.
		sent := strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n", "\x00", "\uFFFD").Replace(strings.ToValidUTF8(text, "\uFFFD"))
		if back, err := fromTextBox(sent, isBase64); err != nil || !bytes.Equal(back, value) {
			t.Fatalf("it comes back as %q (error: %v)", back, err)
		}
	})
}

func TestGrouped(t *testing.T) {
	const sentence = "Replays 12000 letter(s) in 1 partition(s), not 2 parked letter(s) or id=12345, at 1000 a second."
	if got := grouped(sentence); got != "Replays 12,000 letters in 1 partition, not 2 parked letters or id=12345, at 1,000 a second." {
		t.Error(got)
	}
}
