package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"cordon/internal/testenv"
)

// repairLetters does what an operator would, at each instance in turn, until ctx ends.
func (c *cluster) repairLetters(ctx context.Context) error {
	for round := 0; testenv.Sleep(ctx, 2*time.Second); round++ {
		in := c.instances[round%instanceCount]
		// A command may fail at any point of a fault. The next round takes up what it has left.
		exported, err := c.command(ctx, in, nil, "letters", "export", "--status=diverted", "--status=parked")
		if err != nil || len(exported) == 0 {
			continue
		}
		edits, err := repairs(exported)
		if err != nil {
			return fmt.Errorf("read exported letters: %w", err)
		}
		_, _ = c.command(ctx, in, edits, "edit", "--from=-", "--yes")
		// A replay with a rate goes key by key, and one without in log order. Both also meet letters that are not repaired yet.
		_, _ = c.command(ctx, in, nil, "replay", "--all", "--yes", fmt.Sprint("--rate=", round%2*200))
	}
	return nil
}

func repairs(exported []byte) ([]byte, error) {
	var edits bytes.Buffer
	for line := range bytes.Lines(exported) {
		var letter struct {
			ID    int64  `json:"id"`
			Value string `json:"value"`
		}
		if err := json.Unmarshal(line, &letter); err != nil {
			return nil, err
		}
		letter.Value = repaired(letter.Value)
		if err := json.NewEncoder(&edits).Encode(letter); err != nil {
			return nil, err
		}
	}
	return edits.Bytes(), nil
}

// command runs one of an operator's commands, and gives up on an instance that does not answer.
func (c *cluster) command(ctx context.Context, in *instance, input []byte, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return c.Output(ctx, input, append(args, "--admin", in.admin)...)
}
