package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxFileBytes  = 1 << 20
	maxValueBytes = 8 << 10
	// maxExpandedBytes bounds the keys and values that are read, counting an anchor at each use.
	maxExpandedBytes = 2 * maxFileBytes
	maxMergeDepth    = 16
)

// A document is a YAML file. It is read as nodes, which keep their line and the text as it was written.
type document struct {
	path     string
	expanded int
}

// An entry is a key and its value.
type entry struct {
	// name is the key as a flag would be spelt.
	name       string
	key, value *yaml.Node
}

func (d *document) errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", d.path, node.Line, fmt.Errorf(format, args...))
}

func (d *document) root() (*yaml.Node, error) {
	file, err := os.Open(d.path)
	var text []byte
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the file of settings: %w; correct --config", err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %v; correct --config", d.path, Bytes(maxFileBytes))
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s is empty; write settings in it as KEY: VALUE, or leave out --config", d.path)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, d.syntaxError(text, err)
		case next.Content[0].Tag == "!!null": // such as after a last ---
		case root != nil:
			return nil, d.errorAt(&next, "a second YAML document starts here; list several pipelines under pipelines instead")
		default:
			root = next.Content[0]
		}
	}
}

var yamlError = regexp.MustCompile(`^(?s)(?:yaml: )?(?:line (\d+): )?(.*)`)

const oddSpace = "this line has a no-break space, as text from a web page may; type a plain one"

// causes are of syntax errors that the parser describes badly, and that are hard to see.
var causes = []struct {
	sign    *regexp.Regexp
	problem string
}{
	{regexp.MustCompile(`(?m)^[ -]*\t\s*[^\s#]`), "this line is indented with a tab, which YAML forbids; use spaces"},
	{regexp.MustCompile(`(?m)^(?:[ -]*|[^#\n]*:)\x{a0}`), oddSpace},
	{regexp.MustCompile("(?m)^```"), "this line is a Markdown fence; remove it"},
}

func (d *document) syntaxError(text []byte, err error) error {
	for _, cause := range causes {
		if at := cause.sign.FindIndex(text); at != nil {
			return fmt.Errorf("%s:%d: %s", d.path, 1+bytes.Count(text[:at[0]], []byte("\n")), cause.problem)
		}
	}
	parts := yamlError.FindStringSubmatch(err.Error())
	line, problem := parts[1], parts[2]
	switch {
	case strings.Contains(problem, "unknown anchor"): // its name is left out, since it may be a password
		problem = "a value starts with * but names no anchor; put it in single quotes, or define the anchor above it"
	case strings.Contains(problem, "UTF") || strings.Contains(problem, "control characters"):
		problem += "; save the file as UTF-8"
	default:
		problem += "; check the indentation near here, put a space after each key's colon, and put values with punctuation in single quotes"
	}
	return fmt.Errorf("%s: %s", strings.TrimSuffix(d.path+":"+line, ":"), problem)
}

// follow returns the node that an alias stands for, or else the node itself.
func (d *document) follow(node *yaml.Node) (*yaml.Node, error) {
	target := node
	if node.Kind == yaml.AliasNode {
		target = node.Alias
	}
	d.expanded += 1 + len(target.Value)
	switch {
	case d.expanded > maxExpandedBytes:
		return nil, d.errorAt(node, "with its anchors written out, the file is larger than %v; move shared settings to an outer level", Bytes(maxExpandedBytes))
	case len(target.Value) > maxValueBytes:
		return nil, d.errorAt(node, "this text is longer than %v; write a long list with an item on each line", Bytes(maxValueBytes))
	case target.Style == 0 && strings.TrimSpace(target.Value) != target.Value: // as indentation, it would move a key out of its block
		return nil, d.errorAt(node, oddSpace)
	case target.Style&yaml.TaggedStyle != 0 && target.Tag != "!!str":
		return nil, d.errorAt(node, "a value starts with !, which YAML takes for a tag; put it in single quotes")
	}
	return target, nil
}

// items returns a list's items, or else the node alone.
func (d *document) items(node *yaml.Node) ([]*yaml.Node, error) {
	node, err := d.follow(node)
	if err != nil || node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}, err
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = d.follow(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// entries returns a mapping's own entries, and then those that << merges in under other names.
func (d *document) entries(mapping *yaml.Node, depth int) ([]entry, error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, d.errorAt(mapping, "settings are expected here; write each as KEY: VALUE, with a space after the colon")
	}
	if depth > maxMergeDepth {
		return nil, d.errorAt(mapping, "merges go more than %d deep here, or in a circle; write some of them out", maxMergeDepth)
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, err := d.follow(pair[0])
		if err != nil {
			return nil, err
		}
		name := strings.TrimLeft(strings.ReplaceAll(strings.ToLower(key.Value), "_", "-"), "-")
		if first, seen := lines[name]; seen {
			return nil, d.errorAt(key, "%s is set on line %d too; remove one", keyText(name), first)
		}
		lines[name] = key.Line
		if key.Tag != "!!merge" {
			own = append(own, entry{name, key, pair[1]})
		} else if merged, err = d.merge(pair[1], depth+1); err != nil {
			return nil, err
		}
	}
	for _, e := range merged {
		if _, seen := lines[e.name]; !seen {
			own = append(own, e)
			lines[e.name] = e.key.Line
		}
	}
	return own, nil
}

func (d *document) merge(value *yaml.Node, depth int) ([]entry, error) {
	sources, err := d.items(value)
	if err != nil {
		return nil, err
	}
	var merged []entry
	for _, source := range sources {
		entries, err := d.entries(source, depth)
		if err != nil {
			return nil, err
		}
		merged = append(merged, entries...)
	}
	return merged, nil
}

var plainKey = regexp.MustCompile(`^[\w.-]{1,40}$`)

// keyText shows a key only if it looks like one. Without a space after its colon, a key has its value in it.
func keyText(key string) string {
	if plainKey.MatchString(key) {
		return key
	}
	return "this key"
}
