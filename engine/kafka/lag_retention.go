package kafka

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// retentionAge is how long a topic's settings are trusted.
const retentionAge = time.Minute

// A retention has 0 for no limit.
type retention struct{ millis, bytes float64 }

// readRetentions leaves out a topic that deletes nothing, or whose settings this user may not see.
func (m *LagMeter) readRetentions(ctx context.Context, topics []string) {
	if time.Since(m.retentionsAt) < retentionAge {
		return
	}
	described, err := kadm.NewClient(m.source.client).DescribeTopicConfigs(ctx, topics...)
	if ctx.Err() != nil {
		return
	}
	retentions := map[string]retention{}
	for _, topic := range described {
		err = cmp.Or(err, topic.Err)
		values := map[string]string{}
		for _, c := range topic.Configs {
			values[c.Key] = c.MaybeValue()
		}
		if strings.Contains(values["cleanup.policy"], "delete") {
			millis, _ := strconv.ParseFloat(values["retention.ms"], 64)
			bytes, _ := strconv.ParseFloat(values["retention.bytes"], 64)
			retentions[topic.Name] = retention{millis, bytes}
		}
	}
	if err != nil && m.retentions == nil {
		m.source.config.Log.Warn("cannot read a topic's retention, so no alert will tell of lag that nears it; allow DescribeConfigs on the topic: " + err.Error())
	}
	if err != nil {
		maps.Copy(retentions, m.retentions)
	}
	m.retentions, m.retentionsAt = retentions, time.Now()
}
