// Package scrape reads a running instance's metrics, and makes a profile of what they prove.
package scrape

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const (
	patience = 10 * time.Second
	maxBytes = 64 << 20
)

// A page is one scrape, narrowed to a pipeline.
type page struct {
	families map[string]*dto.MetricFamily
	pipeline string
	at       time.Time
}

// Watch scrapes an instance twice, some time apart, or reads a file once.
func Watch(ctx context.Context, client *http.Client, where, pipeline string, watch time.Duration) (*Seen, error) {
	if file, err := os.Open(where); err == nil {
		defer file.Close()
		only, err := parse(file, pipeline)
		return &Seen{only, only}, err
	}
	address, err := locate(where)
	if err != nil {
		return nil, err
	}
	first, err := fetch(ctx, client, address, pipeline)
	if err != nil || watch == 0 {
		return &Seen{first, first}, err
	}
	time.Sleep(watch)
	last, err := fetch(ctx, client, address, pipeline)
	if err == nil && last.work().records < first.work().records {
		err = errors.New("the instance was restarted while it was watched, or the address leads to several; name one, and try again")
	}
	return &Seen{first, last}, err
}

// locate does not take a misspelt file for a host.
func locate(where string) (string, error) {
	whole := strings.Contains(where, "://")
	if !whole {
		where = "http://" + where
	}
	u, err := url.Parse(where)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || !whole && u.Port() == "" {
		return "", errors.New("it is not a file that can be read, nor HOST:PORT, nor an http:// or https:// URL")
	}
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/metrics"
	}
	return u.String(), nil
}

func fetch(ctx context.Context, client *http.Client, address, pipeline string) (*page, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the instance: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the answer is %s; name the instance's --admin address", response.Status)
	}
	return parse(response.Body, pipeline)
}

func parse(text io.Reader, pipeline string) (*page, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(io.LimitReader(text, maxBytes))
	if err != nil {
		return nil, fmt.Errorf("these are not Prometheus metrics: %w", err)
	}
	names := map[string]bool{}
	for _, m := range families["cordon_commit_duration_seconds"].GetMetric() {
		names[label(m, "pipeline")] = true
	}
	all := slices.Sorted(maps.Keys(names))
	switch {
	case len(all) == 0:
		return nil, errors.New("these are not cordon's metrics; name an instance's --admin address")
	case pipeline == "" && len(all) == 1:
		pipeline = all[0]
	case !names[pipeline]:
		return nil, fmt.Errorf("the instance runs %s; name one of them with --pipeline", strings.Join(all, ", "))
	}
	return &page{families, pipeline, time.Now()}, nil
}

func label(m *dto.Metric, name string) string {
	for _, pair := range m.GetLabel() {
		if pair.GetName() == name {
			return pair.GetValue()
		}
	}
	return ""
}

// series returns those of a metric that are the pipeline's, or the process's.
func (p *page) series(name string) []*dto.Metric {
	return slices.DeleteFunc(slices.Clone(p.families[name].GetMetric()), func(m *dto.Metric) bool {
		owner := label(m, "pipeline")
		return owner != "" && owner != p.pipeline
	})
}

// sum adds up a counter, a gauge, or what a histogram has observed.
func (p *page) sum(name string) (total float64) {
	for _, m := range p.series(name) {
		if value := m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetHistogram().GetSampleSum(); value > 0 && !math.IsInf(value, 0) {
			total += value
		}
	}
	return total
}
