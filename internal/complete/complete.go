// Package complete completes a command line from kong's model. The shells' scripts
// only pass on the words, so they never fall behind the binary.
package complete

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Command is the first argument with which the scripts call cordon.
const Command = "__complete"

//go:embed cordon.*
var scripts embed.FS

// Script returns the script for bash, zsh or fish.
func Script(shell string) ([]byte, error) { return scripts.ReadFile("cordon." + shell) }

type choice struct{ word, help string }

// Answer writes what the last word may become: a choice, a tab and its help on each line. Given none, a shell offers files.
func Answer(w io.Writer, root *kong.Node, words []string) error {
	if len(words) == 0 {
		return nil
	}
	before := words[:len(words)-1]
	last := words[len(words)-1]
	if last == "=" { // bash makes it a word of its own
		last = ""
	}
	var lines strings.Builder
	for _, c := range choices(root, before, last) {
		if strings.HasPrefix(c.word, last) {
			sentence, _, _ := strings.Cut(c.help, ". ")
			fmt.Fprintf(&lines, "%s\t%s\n", c.word, strings.TrimSuffix(sentence, "."))
		}
	}
	_, err := io.WriteString(w, lines.String())
	return err
}

func choices(node *kong.Node, before []string, last string) (all []choice) {
	var open *kong.Flag // waits for its value
	for _, word := range before {
		child := slices.IndexFunc(node.Children, func(c *kong.Node) bool { return c.Name == word })
		switch flag := findFlag(node, word); {
		case word == "=":
		case open != nil:
			open = nil
		case child >= 0:
			node = node.Children[child]
		case flag != nil && !flag.IsBool():
			open = flag
		}
	}
	name, _, joined := strings.Cut(last, "=")
	switch flag := findFlag(node, name); {
	case open != nil:
		return values(open.Value, "")
	case joined && flag != nil:
		return values(flag.Value, name+"=")
	case len(node.Positional) > 0 && node.Positional[0].Enum != "" && !strings.HasPrefix(last, "-"):
		return values(node.Positional[0], "")
	case len(node.Children) > 0 && !strings.HasPrefix(last, "-"):
		for _, child := range node.Children {
			if !child.Hidden {
				all = append(all, choice{child.Name, child.Help})
			}
		}
		return all
	}
	for _, flag := range flagsOf(node) {
		all = append(all, choice{"--" + flag.Name, flag.Help})
	}
	return all
}

func flagsOf(node *kong.Node) []*kong.Flag {
	if node.DefaultCmd != nil {
		node = node.DefaultCmd
	}
	return slices.Concat(node.AllFlags(true)...)
}

func findFlag(node *kong.Node, word string) *kong.Flag {
	for _, flag := range flagsOf(node) {
		if word == "--"+flag.Name {
			return flag
		}
	}
	return nil
}

func values(value *kong.Value, prefix string) (all []choice) {
	for _, word := range value.EnumSlice() {
		if word != "" {
			all = append(all, choice{word: prefix + word})
		}
	}
	return all
}
