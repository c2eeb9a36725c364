package config

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"cordon/engine/decode"
	"cordon/internal/property"
)

// loadFile runs Load on a file c.yaml in the working folder.
func loadFile(text string, args ...string) ([]*Run, error) {
	if err := os.WriteFile("c.yaml", []byte(text), 0o600); err != nil {
		return nil, err
	}
	var cli struct {
		Run Flags `cmd:""`
	}
	command, err := kong.Must(&cli, Parsing("run")...).Parse(append([]string{"run", "--config=c.yaml"}, args...))
	if err != nil {
		return nil, err
	}
	return cli.Run.Load(command, Formats{"json": decode.NewJSON})
}

func expectLoaded(t *testing.T, text string, args []string, want ...string) {
	t.Helper()
	runs, err := loadFile(text, args...)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, run := range runs {
		for _, r := range run.Routes() {
			got = append(got, fmt.Sprint(run.Brokers, " ", run.Group, " ", run.BatchSize, " ", r.Topic, ">", r.Table, " ", r.Semantics, r.DeltaColumns, " ", r.MaxAttempts))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

const (
	flatFile   = "brokers: k\ngroup: g\ntopic: t\ntable: x\nsemantics: upsert\n"
	nestedFile = `brokers: [a, b]
batch-size: 7
semantics: upsert
x-money: &money
  semantics: delta
  delta-columns: [balance, fees]
  max-attempts: 9
pipelines:
  - group: billing
    max-attempts: 2
    routes:
      - topic: payments
        table: accounts
        <<: *money
        max-attempts: 3
      - {topic: users, table: users}
  - group: shop
    batch-size: 8
    topic: orders
    table: orders
`
)

func TestInnerSettingsBeatOuterOnesHoweverTheFileIsSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(nestedFile)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": nestedFile, "BOM": "\uFEFF" + nestedFile, "UTF-16": utf16, "markers": "---\n" + nestedFile + "---\n",
		"CRLF":         strings.ReplaceAll(nestedFile, "\n", "\r\n"),
		"tab":          strings.ReplaceAll(nestedFile, ": ", ":\t"),
		"keys":         strings.NewReplacer("batch-size", "BATCH_SIZE", "max-attempts", "--max-attempts").Replace(nestedFile),
		"commas":       strings.NewReplacer("[a, b]", "a,b", "[balance, fees]", "balance,fees").Replace(nestedFile),
		"block text":   strings.Replace(nestedFile, "table: orders", "table: |\n      orders", 1),
		"leading zero": strings.Replace(nestedFile, "size: 8", "size: 08", 1),
	} {
		t.Run(name, func(t *testing.T) {
			expectLoaded(t, text, nil, "[a b] billing 7 payments>accounts delta[balance fees] 3",
				"[a b] billing 7 users>users upsert[] 2", "[a b] shop 8 orders>orders upsert[] 5")
		})
	}
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("CORDON_BATCH_SIZE", "010")
	t.Setenv("CORDON_MAX_ATTEMPTS", "1")
	expectLoaded(t, nestedFile, []string{"--max-attempts=5", "--brokers=c"}, "[c] billing 10 payments>accounts delta[balance fees] 5",
		"[c] billing 10 users>users upsert[] 5", "[c] shop 10 orders>orders upsert[] 5")
}

func TestValuesAreTheTextThatWasWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	expectLoaded(t, "brokers: k\ngroup: no\ntopic: 1e3\ntable: 2024-03-01\nsemantics: Delta\ndelta-columns: [010, on, 1.10, 'null']\nbatch-size: 010\n",
		nil, "[k] no 10 1e3>2024-03-01 delta[010 on 1.10 null] 5")
}

func TestAKeyMeansWhatItsFlagMeans(t *testing.T) {
	t.Chdir(t.TempDir())
	property.Check(t, func(t *rapid.T) {
		text, args := flatFile, []string{}
		values := map[string]*rapid.Generator[string]{
			"owner":         rapid.StringOf(rapid.RuneFrom([]rune(" a0:#&*!,'\"\\{[é\n"))),
			"ignore-fields": rapid.StringMatching(`[a-c]{1,3}(,[a-c]{1,3}){0,3}`),
			"max-rate":      rapid.StringMatching(`[0-9]{1,6}`),
			"until-end":     rapid.SampledFrom([]string{"true", "no", "Yes", "0"}),
			"write-timeout": rapid.Map(rapid.IntRange(1, 999), func(n int) string { return (time.Duration(n) * time.Second).String() }),
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			value := values[name].Draw(t, name)
			text, args = text+name+": "+strconv.Quote(value)+"\n", append(args, "--"+name+"="+value)
		}
		byFile, fileErr := loadFile(text)
		byFlags, flagsErr := loadFile(flatFile, args...)
		if fileErr != nil || flagsErr != nil {
			t.Fatal(fileErr, flagsErr)
		}
		if a, b := byFile[0], byFlags[0]; !reflect.DeepEqual(a.Pipeline, b.Pipeline) || !reflect.DeepEqual(a.Route, b.Route) {
			t.Fatalf("%s gives %+v, but its flags give %+v", text, a, b)
		}
	})
}

func TestMistakesInAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const two = "brokers: k\nsemantics: upsert\npipelines:\n- {group: a, topic: t, table: x, sink: 'postgres://me:s3cret@db/d'}\n"
	const routes = "brokers: k\ngroup: g\nsemantics: upsert\nroutes:\n- {topic: t, table: x}\n"
	bomb := "x-0: &a0 {owner: me}\n"
	for i := range 12 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range []struct{ text, says string }{
		{"# nothing\n", "c.yaml is empty"},
		{flatFile + "batchSize: 1", ":6: there is no key batchSize; the nearest is batch-size"},
		{flatFile + "pipeline: []", "the nearest is pipelines"},
		{flatFile + "retention: 1d", "the nearest is closed-retention"},
		{flatFile + "Table: y", ":6: table is set on line 4 too"},
		{flatFile + "config: other.yaml", ":6: a file cannot name another"},
		{flatFile + "batch-size: 1e3", `:6: --batch-size: "1e3" is not a whole number`},
		{flatFile + "batch-size: 0", ":6: --batch-size is 0"},
		{flatFile + "max-connections: 0", ":6: --max-connections is 0"},
		{flatFile + "on-divert: stop", ":6: --on-divert must be one of hold, continue"},
		{flatFile + "owner:", ":6: owner has no value"},
		{flatFile + "owner: null", ":6: owner has no value"},
		{flatFile + "owner: [s3cret]", ":6: owner takes one value"},
		{flatFile + "owner: {s3cret}", ":6: owner takes text"},
		{flatFile + "owner: *s3cret", "names no anchor"},
		{flatFile + "owner: !s3cret", ":6: a value starts with !"},
		{flatFile + "owner: @s3cret", ":6: found character"},
		{flatFile + "owner: caf\xe9s", "save the file as UTF-8"},
		{flatFile + "owner:s3cret: x", ":6: this key is not a flag's name"},
		{flatFile + "routes:\n\t- topic: t", ":7: this line is indented with a tab"},
		{flatFile + "owner:\u00a0me\n", ":6: this line has a no-break space"},
		{routes + "\u00a0\u00a0max-attempts: 1", ":6: this line has a no-break space"},
		{"```yaml\n" + flatFile, ":1: this line is a Markdown fence"},
		{flatFile + "routes:", ":6: routes must be a list"},
		{flatFile + "routes: [s3cret]", ":6: settings are expected here"},
		{flatFile + "routes: [" + strings.Repeat("{},", 1001) + "]", "more than 1000 routes"},
		{flatFile + "---\n" + flatFile, "a second YAML document"},
		{flatFile + "owner: " + strings.Repeat("x", 9000), ":6: this text is longer"},
		{flatFile + strings.Repeat("#", maxFileBytes), "larger than 1.0 MiB"},
		{flatFile + bomb + "<<: *a12", "with its anchors written out"},
		{"&a {<<: *a}", "in a circle"},
		{"brokers: k\nroutes:\n- topic: t", ":3: missing keys: group, semantics, table"},
		{routes + "- {topic: u, table: y, group: h}", ":6: group acts on a whole pipeline"},
		{routes + "- {topic: u, table: y, routes: [{}]}", ":6: routes cannot stand this far in"},
		{routes + "pipelines: [{}]", ":6: pipelines and routes stand side by side"},
		{routes + "- {topic: t, table: y}", ":6: --topic t has a route on line 5 too"},
		{routes + "- {topic: u, table: y}\ndlq-topic: u", ":7: --dlq-topic is the topic that the pipeline reads"},
		{two + "- {group: b, topic: u, table: y, admin: off}", ":5: admin acts on the whole process"},
		{two + "- {group: a, topic: u, table: y}", ":5: --group a is that of the pipeline on line 4"},
		{two + "- {group: b, topic: u, table: y, until-end: true}", ":5: --until-end is set for only some"},
		{two + "- {group: b, topic: u, table: public.X, sink: 'postgresql://you@DB:5432/d?sslmode=require'}", ":5: with the route on line 4, topics u and t both go"},
		{two + "- {group: b, topic: u, table: x, sink: 'postgres://db/d', version-column: v}", "topics t and u both go"},
		{two + "- {group: b, topic: t, table: x, sink: 'postgres://db/d'}", ":5: the route on line 4 takes topic t to table x too"},
	} {
		if _, err := loadFile(c.text); err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.300s\ngives %v, want %q", c.text, err, c.says)
		}
	}
	for _, text := range []string{
		two + "- {group: b, topic: u, table: x, sink: 'postgres://db/other'}",
		two + "- {group: b, topic: u, table: x, sink: 'postgres://db/d'}\nversion-column: v",
	} {
		if _, err := loadFile(text); err != nil {
			t.Errorf("%s\ngives %v", text, err)
		}
	}
}
