package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var (
	repository = os.DirFS("../..")

	codeBlocks = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpans  = regexp.MustCompile("`([^`\n]+)`")
	pageLinks  = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`) // no colon, so no other site
	headings   = regexp.MustCompile(`(?m)^#+ (.*)`)
	// notInAnchors is what GitHub drops from a heading.
	notInAnchors = regexp.MustCompile(`[^\w -]`)
	// ownCommands are flags alone, or what follows cordon, up to a pipe.
	ownCommands = regexp.MustCompile(`(?m)(?:^--|(?:^|[$|] +)cordon )[^|\n]*`)
	flagNames   = regexp.MustCompile(`(?:^|\s)--([a-z][a-z0-9-]*)`)
)

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	names, err := fs.Glob(repository, "docs/*.md")
	must(t, err)
	pages := map[string]string{}
	for _, name := range append(names, "README.md") {
		text, err := fs.ReadFile(repository, name)
		must(t, err)
		pages[name] = string(text)
	}
	return pages
}

func anchors(page string) (all []string) {
	for _, heading := range headings.FindAllStringSubmatch(codeBlocks.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return all
}

func TestTheManualsLinksResolve(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	linked := map[string]bool{"README.md": true}
	for name, page := range pages {
		for _, link := range pageLinks.FindAllStringSubmatch(codeBlocks.ReplaceAllString(page, ""), -1) {
			target, anchor := name, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
				linked[target] = true
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, target)
			} else if anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to #%s, but %s has only %v", name, anchor, target, anchors(pages[target]))
			}
		}
	}
	for name := range pages {
		if !linked[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}

func TestTheManualsFlagsExist(t *testing.T) {
	t.Parallel()
	known := map[string]bool{}
	must(t, kong.Visit(newParser().Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok {
			known[flag.Name] = true
		}
		return next(nil)
	}))
	pages := manual(t)
	// These name the flags of the benchmarks too.
	delete(pages, "docs/performance.md")
	delete(pages, "docs/testing.md")
	for name, page := range pages {
		code := codeBlocks.FindAllString(strings.ReplaceAll(page, "\\\n", ""), -1)
		for _, span := range codeSpans.FindAllStringSubmatch(page, -1) {
			code = append(code, span[1])
		}
		commands := ownCommands.FindAllString(strings.Join(code, "\n"), -1)
		for _, flag := range flagNames.FindAllStringSubmatch(strings.Join(commands, "\n"), -1) {
			if !known[flag[1]] {
				t.Errorf("%s names --%s, which no command has", name, flag[1])
			}
		}
	}
}
