package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"cordon/internal/testenv"
)

// A usage is what the first instance holds, which is never restarted.
type usage struct {
	partitions                              int
	residentMiB, heapMiB, goroutines, files float64
	// These two are of all instances, as the database and the broker's proxies see them.
	sessions, brokerConnections float64
}

func (u usage) String() string {
	return fmt.Sprintf("%d partitions, %.0f MiB, heap goal %.0f MiB, %.0f goroutines, %.0f files; %.0f sessions, %.0f broker connections",
		u.partitions, u.residentMiB, u.heapMiB, u.goroutines, u.files, u.sessions, u.brokerConnections)
}

func (c *cluster) usage(ctx context.Context) (usage, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	u, err := c.instances[0].scrape(ctx)
	if err != nil {
		return u, err
	}
	for _, in := range c.instances {
		u.brokerConnections += float64(in.toBroker.Connections())
	}
	err = c.db.QueryRowContext(ctx, c.countSessions).Scan(&u.sessions)
	return u, err
}

// scrape returns the part of a usage that the instance's metrics tell.
func (in *instance) scrape(ctx context.Context) (u usage, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+in.admin+"/metrics", nil)
	if err != nil {
		return u, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return u, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return u, err
	}
	gauges := map[string]*float64{
		"process_resident_memory_bytes": &u.residentMiB,
		"go_memstats_next_gc_bytes":     &u.heapMiB,
		"go_goroutines":                 &u.goroutines,
		"process_open_fds":              &u.files,
	}
	for name, gauge := range gauges {
		series := families[name].GetMetric()
		if len(series) == 0 {
			return u, fmt.Errorf("/metrics lacks %s", name)
		}
		*gauge = series[0].GetGauge().GetValue()
	}
	u.residentMiB /= 1 << 20
	u.heapMiB /= 1 << 20
	u.partitions = len(families["cordon_partition_halted"].GetMetric())
	return u, nil
}

// usageAtRest waits until the instance has its even share of the partitions, so that two measurements compare.
func (c *cluster) usageAtRest(ctx context.Context) (usage, error) {
	share := len(routes) * partitions / instanceCount
	started := time.Now()
	for testenv.Sleep(ctx, 5*time.Second) {
		u, err := c.usage(ctx)
		if err == nil && u.partitions == share {
			return u, nil
		}
		if time.Since(started) > patience {
			return u, errors.Join(fmt.Errorf("at rest %s has %d partitions, not %d", c.instances[0].name, u.partitions, share), err)
		}
	}
	return usage{}, ctx.Err()
}
