package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/alecthomas/kong"
)

// A level is how much of a process a flag acts on. A file may set a flag at its level, or further out as a default.
type level int

const (
	processLevel level = iota
	pipelineLevel
	routeLevel
)

// levels has the name of every flag of Run.
var levels = sync.OnceValue(func() map[string]level {
	all := map[string]level{}
	for l, part := range map[level]any{processLevel: new(Process), pipelineLevel: new(Pipeline), routeLevel: new(Route)} {
		for _, flag := range kong.Must(part, kong.NoDefaultHelp()).Model.Flags {
			all[flag.Name] = l
		}
	}
	return all
})

// Scope names what a flag of Run acts on: the process, a pipeline or a route.
func Scope(flag string) string { return [...]string{"process", "pipeline", "route"}[levels()[flag]] }

// Parsing returns the options of a parser. The named commands get a CORDON_ variable for each flag that Run has too.
func Parsing(commands ...string) []kong.Option {
	return []kong.Option{
		kong.TypeMapper(reflect.TypeFor[int](), kong.MapperFunc(decimal)),
		kong.TypeMapper(reflect.TypeFor[int64](), kong.MapperFunc(decimal)),
		kong.TypeMapper(reflect.TypeFor[string](), kong.MapperFunc(tidied)),
		kong.PostBuild(func(parser *kong.Kong) error {
			for _, command := range parser.Model.Children {
				if slices.Contains(commands, command.Name) {
					addVariables(command)
				}
			}
			return nil
		}),
	}
}

func addVariables(command *kong.Node) {
	for _, flag := range command.Flags {
		if _, shared := levels()[flag.Name]; shared && len(flag.Envs) == 0 {
			flag.Envs = []string{"CORDON_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
			flag.Tag.Envs = flag.Envs
		}
	}
	for _, child := range command.Children {
		addVariables(child)
	}
}

// decimal takes the place of kong's own mapper, which reads 010 as eight.
func decimal(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("number", &text); err != nil {
		return err
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a whole number in digits, such as 5000", text)
	}
	target.SetInt(n)
	return nil
}

// tidied drops the spaces around a name, and the line end that a file of variables from Windows leaves.
// It expands ~ too, which no shell does in a file of settings or after an equals sign.
func tidied(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("string", &text); err != nil {
		return err
	}
	kind := ctx.Value.Tag.PlaceHolder
	if !ctx.Value.Tag.Has("verbatim") && kind != "TEXT" && kind != "KEY" && kind != "CAUSE" {
		text = strings.TrimSpace(text)
	}
	if rest, atHome := strings.CutPrefix(text, "~/"); atHome && (kind == "FILE" || kind == "DIR") {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		text = filepath.Join(home, rest)
	}
	target.SetString(text)
	return nil
}

// runFlags returns those of a command's flags that are Run's, by name.
func runFlags(command *kong.Context) map[string]*kong.Flag {
	flags := map[string]*kong.Flag{}
	for _, flag := range command.Flags() {
		if _, ok := levels()[flag.Name]; ok {
			flags[flag.Name] = flag
		}
	}
	return flags
}

// given reports whether the command line or a variable has set a flag.
func given(command *kong.Context, flag *kong.Flag) bool {
	return slices.ContainsFunc(command.Path, func(p *kong.Path) bool { return p.Flag == flag }) ||
		slices.ContainsFunc(flag.Envs, func(name string) bool { _, set := os.LookupEnv(name); return set })
}

// parseValue reads each text as one mention of a flag on a command line.
func parseValue(flag *kong.Flag, texts []string) (reflect.Value, error) {
	value := reflect.New(flag.Target.Type()).Elem()
	for _, text := range texts {
		if err := flag.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: text}), value); err != nil {
			return value, err
		}
	}
	if flag.Enum != "" && value.Kind() == reflect.String && !flag.EnumMap()[value.String()] {
		return value, fmt.Errorf("--%s must be one of %s, not %q", flag.Name, strings.Join(Trimmed(flag.EnumSlice()), ", "), value)
	}
	return value, nil
}
