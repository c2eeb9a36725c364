package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"cordon/internal/testenv"
)

// connect is a Kafka Connect worker, which gets a new connector for each run.
type connect struct {
	lab    *lab
	worker *testenv.Connect
}

func (c *connect) launch(ctx context.Context, java testenv.Java) (_ *testenv.Program, err error) {
	if c.worker, err = java.StartConnect(c.lab.Kafka, workerSettings); err != nil {
		return nil, err
	}
	// A worker that ends is reported by the first call.
	return c.worker.Program, poll(ctx, func() (bool, error) {
		return !c.worker.Running() || c.call(ctx, http.MethodGet, "/health", nil, nil) == nil, nil
	})
}

func (c *connect) begin(ctx context.Context, r run) error {
	return c.call(ctx, http.MethodPut, "/connectors/"+r.group+"/config", c.settings(r), nil)
}

func (c *connect) end(ctx context.Context, r run) error {
	return c.call(ctx, http.MethodDelete, "/connectors/"+r.group, nil, nil)
}

func (c *connect) gaveUp(ctx context.Context, r run) (cause string, _ error) {
	var status struct {
		Tasks []struct{ State, Trace string }
	}
	err := c.call(ctx, http.MethodGet, "/connectors/"+r.group+"/status", nil, &status)
	for _, task := range status.Tasks {
		for line := range strings.Lines(task.Trace) {
			if task.State == "FAILED" && !strings.HasPrefix(line, "\t") {
				cause += fmt.Sprintf("\n  %.200s", strings.TrimSpace(line))
			}
		}
		if cause != "" {
			break
		}
	}
	return cause, err
}

// call uses the worker's REST API.
func (c *connect) call(ctx context.Context, method, path string, settings map[string]string, answer any) error {
	var body []byte
	if settings != nil {
		body, _ = json.Marshal(settings) // Strings always encode.
	}
	request, err := http.NewRequestWithContext(ctx, method, c.worker.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, body)
	}
	if err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(body, answer)
}
