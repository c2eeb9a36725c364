package console

import (
	"cmp"
	"slices"
	"sync"

	"cordon/internal/ops"
	"cordon/policy"
)

// overviewTopics is how many topics the overview lists.
const overviewTopics = 8

// A causeList is causes, the commonest first.
type causeList struct {
	*visit
	Causes []ops.Cause
}

// Share is a cause's letters as a percentage of the commonest one's.
func (l causeList) Share(c ops.Cause) float64 {
	return max(1, 100*float64(c.Letters)/float64(l.Causes[0].Letters))
}

// Cut reports whether there may be more causes.
func (l causeList) Cut() bool { return len(l.Causes) >= ops.MostCauses }

// counts are letters by status.
type counts map[policy.Status]int64

// Of sums the letters of some statuses or, given none, all.
func (c counts) Of(statuses ...policy.Status) (sum int64) {
	for status, count := range c {
		if len(statuses) == 0 || slices.Contains(statuses, status) {
			sum += count
		}
	}
	return sum
}

func overview(v *visit) (err error) {
	status, causes := v.viewer.Overview(v.ctx)
	p := struct {
		*visit
		Status ops.Status
		Counts counts
		Causes causeList
		Health health
		Plot   plot
	}{v, status, status.Letters, causeList{v, causes}, healthOf(v, status), plot{}}
	p.Health.Listed = p.Health.Topics[:min(len(p.Health.Topics), overviewTopics)]
	if status.LedgerError == "" {
		if p.Plot, err = drawPlot(v, v.take("range"), ops.Filter{}, status.OldestOpen); err != nil {
			return err
		}
	}
	return show("overview", p)
}

type partitionsPage struct {
	*visit
	Health health
	Topic  string
}

// partitions lists the topics or, if there is only one or one is named, its partitions.
func partitions(v *visit) error {
	status := v.viewer.Partitions(v.ctx)
	topic := v.take("topic")
	status.Partitions = slices.DeleteFunc(status.Partitions, func(p ops.PartitionStatus) bool { return topic != "" && p.Topic != topic })
	return show("partitions", partitionsPage{v, healthOf(v, status), topic})
}

// choose lists the pipelines. Each leads to the page that was asked for.
func (c *console) choose(v *visit) error {
	type choice struct {
		Status ops.Status
		Health health
		Link   string
	}
	choices := make([]choice, len(c.pipelines))
	var askers sync.WaitGroup // one database that is down must not hold up the others
	for i, service := range c.pipelines {
		askers.Go(func() {
			status := service.ReadOnly().Partitions(v.ctx)
			choices[i] = choice{status, healthOf(v, status), v.Here("pipeline", status.Pipeline)}
			if v.Page() == "pipelines" {
				choices[i].Link = v.Link("", "pipeline", status.Pipeline)
			}
		})
	}
	askers.Wait()
	slices.SortFunc(choices, func(a, b choice) int { return cmp.Compare(a.Status.Pipeline, b.Status.Pipeline) })
	return show("pipelines", struct {
		*visit
		Choices []choice
	}{v, choices})
}
