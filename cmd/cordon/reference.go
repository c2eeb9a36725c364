package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"cordon/internal/config"
)

// referenceCommand prints docs/flags.md.
type referenceCommand struct{}

const referenceHead = "# Flags\n\n" +
	"These are the flags of `cordon run`, `cordon check` and `cordon bench`. `make docs` writes this page from their help.\n\n" +
	"Each is also [a variable, and a key of the file of settings](configuration.md). What it acts on says where in that file it may stand.\n"

var (
	// codeWords are flags and variables, which are set as code.
	codeWords = regexp.MustCompile(`--[a-z][a-z0-9-]*[a-z0-9]|\bCORDON_\w+`)
	markdown  = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`)
)

func (referenceCommand) Run(command *kong.Context) error {
	run := command.Model.Children[slices.IndexFunc(command.Model.Children, func(c *kong.Node) bool { return c.Name == "run" })]
	var groups []string
	rows := map[string]string{}
	for _, flag := range run.Flags {
		group := "Other"
		if flag.Group != nil {
			group = flag.Group.Title
		}
		if rows[group] == "" {
			groups = append(groups, group)
		}
		help := codeWords.ReplaceAllString(markdown.Replace(flag.Help), "`$0`")
		if flag.Required {
			help = "Required. " + help
		}
		rows[group] += fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(flag.Summary(), "|", `\|`), config.Scope(flag.Name), help)
	}
	page := referenceHead
	for _, group := range groups {
		page += "\n## " + group + "\n\n| flag | acts on | |\n| --- | --- | --- |\n" + rows[group]
	}
	_, err := fmt.Print(page)
	return err
}
