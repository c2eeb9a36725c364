package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"cordon/internal/ops"
	"cordon/internal/term"
	"cordon/sinks"
)

type lettersCommand struct {
	Causes causesCommand `cmd:"" help:"Group the open letters by cause."`
	List   listCommand   `cmd:"" help:"List letters, by default the open ones."`
	Show   showCommand   `cmd:"" help:"Show one letter whole."`
	Export exportCommand `cmd:"" help:"Print letters as JSON Lines, byte for byte. By default the open ones."`
	Import importCommand `cmd:"" help:"Make letters of another tool's dead-letter topic."`
}

// A viewer is the flags of a command that reads letters.
type viewer struct {
	operator
	Filter ops.Filter `embed:""`
}

type causesCommand struct{ viewer }

func (c *causesCommand) Run(ctx context.Context) error {
	_, err := show(ctx, &c.operator, "causes", c.Filter.Values(), func(causes []ops.Cause) error {
		table := term.NewTable(os.Stdout, "CAUSE", "LETTERS", "KEYS", "FIRST SEEN", "LAST SEEN", "EXAMPLE")
		for _, c := range causes {
			table.Row(c.Cause, number(c.Letters), keysText(c.KeyCount), term.Time(c.FirstSeen), term.Time(c.LastSeen), fmt.Sprint(c.Example, ": ", term.Clip(c.Message, 100)))
		}
		return table.Flush()
	})
	return err
}

type listCommand struct {
	viewer
	Limit int   `default:"50" placeholder:"N" help:"Letters on the page, up to 1000. Default: ${default}."`
	After int64 `placeholder:"ID" help:"Start after this letter."`
}

func (c *listCommand) Run(ctx context.Context) error {
	query := c.Filter.Values()
	query.Set("limit", number(c.Limit))
	query.Set("after", number(c.After))
	_, err := show(ctx, &c.operator, "letters", query, func(page ops.Page) error {
		err := printLetters(page.Letters)
		if page.Next != 0 {
			fmt.Fprintf(os.Stderr, "There are more: add --after %d\n", page.Next)
		}
		return err
	})
	return err
}

func printLetters(letters []ops.Letter) error {
	table := term.NewTable(os.Stdout, "ID", "PARTITION", "OFFSET", "KEY", "STATUS", "MADE", "CAUSE")
	for _, l := range letters {
		table.Row(number(l.ID), partitionName(l.Topic, l.Partition), number(l.Offset), term.Clip(string(ops.Bytes(l.Key, l.KeyBase64)), 40),
			statusText(l), term.Time(l.CreatedAt), l.Cause)
	}
	return table.Flush()
}

func statusText(l ops.Letter) string {
	text := string(l.Status)
	if l.Overtaken && l.Status.Open() {
		text += ", overtaken"
	}
	if l.Edited {
		text += ", edited"
	}
	if !l.ErasedAt.IsZero() {
		text += ", erased"
	}
	return text
}

type exportCommand struct{ viewer }

func (c *exportCommand) Run(ctx context.Context) error {
	out := bufio.NewWriter(os.Stdout)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	query := c.Filter.Values()
	query.Set("limit", number(ops.MaxPage))
	for {
		page, err := get[ops.Page](ctx, &c.operator, "letters", query)
		for i := 0; err == nil && i < len(page.Letters); i++ {
			err = encoder.Encode(page.Letters[i])
		}
		if err = cmp.Or(err, out.Flush()); err != nil || page.Next == 0 {
			return err
		}
		query.Set("after", number(page.Next))
	}
}

type importCommand struct {
	changer
	From string `required:"" placeholder:"TOPIC" help:"A dead-letter topic of Kafka Connect or Spring Kafka, on the pipeline's cluster."`
}

func (c *importCommand) Run(ctx context.Context) error {
	return c.change(ctx, true, ops.Request{Kind: sinks.Import, From: c.From})
}
