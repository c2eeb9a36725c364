package console

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"cordon/internal/term"
)

const (
	mostShownText   = 32 << 10
	mostShownBinary = 2 << 10
	// deepestIndented bounds the spaces that laying out JSON adds, which grow with the square of its depth.
	deepestIndented = 32
)

// A payload is a stranger's bytes, made fit to read.
type payload struct {
	Text string
	// Form is JSON, text or binary.
	Form string
	// Shown is how many of its Size bytes Text stands for.
	Size, Shown int64
}

func payloadOf(data []byte) payload {
	p := payload{Form: "text", Size: int64(len(data))}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		data = data[:min(len(data), mostShownBinary)]
		p.Form = "binary"
		p.Text = hex.Dump(data)
		p.Shown = int64(len(data))
		return p
	}
	start := bytes.ToValidUTF8(data[:min(len(data), mostShownText)], nil)
	p.Shown = int64(len(start))
	var indented bytes.Buffer
	if p.Shown == p.Size && depth(start) <= deepestIndented && json.Indent(&indented, start, "", "  ") == nil {
		p.Form, start = "JSON", indented.Bytes()
	}
	p.Text = visibleLines(string(start))
	return p
}

// depth is at least how deeply JSON is nested.
func depth(text []byte) (deepest int) {
	now, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '{' || c == '['):
			now++
			deepest = max(deepest, now)
		case !quoted && (c == '}' || c == ']'):
			now--
		}
	}
	return deepest
}

// visibleLines spells out the characters that would hide or reorder text, which escaping for HTML leaves alone.
func visibleLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
	for i := range lines {
		lines[i] = term.Safe(lines[i])
	}
	return strings.Join(lines, "\n")
}
