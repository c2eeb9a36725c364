package alert

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"cordon/sinks"
)

const (
	speakerKind = "speaker"
	renewEvery  = 4 * time.Second
	// leaseTime is longer than a check can take.
	leaseTime = 25 * time.Second
)

// A lease says which instance speaks. It is in the ledger, so one that has lost the database loses the lease too.
type lease struct {
	// Instance is "" once the lease is given up.
	Instance string `json:"instance"`
	// Leaving is set while a speaker that has released its partitions delivers the last alerts.
	Leaving bool `json:"leaving,omitempty"`
}

// elect takes or renews the lease if it may, and keeps the board only if this instance speaks.
func (w *Watcher) elect(ctx context.Context, positions []sinks.Position, leaving bool) error {
	row, err := sinks.FindAlert(ctx, w.Sink, w.Pipeline, speakerKind)
	if err != nil {
		return err
	}
	holder := leaseOf(row)
	age := time.Since(row.RaisedAt)
	owns := func(instance string) bool {
		return slices.ContainsFunc(positions, func(p sinks.Position) bool { return p.Owner == instance })
	}
	// A holder whose partitions have gone to others has most likely died, and is not waited for.
	vanished := holder.Instance != "" && holder.Instance != w.Instance && !holder.Leaving && !owns(holder.Instance)
	vacant := holder.Instance == "" || age > leaseTime
	var take bool
	switch {
	case holder.Instance == w.Instance:
		take = age >= renewEvery || leaving
	case owns(w.Instance) || leaving:
		take = vacant || vanished
	default:
		take = vacant && time.Since(w.startedAt) > w.After // there may be no owner, as when Kafka is down
	}
	if take {
		if row, err = w.swapLease(ctx, row, lease{w.Instance, leaving}); err != nil {
			return err
		}
	}
	switch speaks := leaseOf(row).Instance == w.Instance; {
	case !speaks && w.speaker != nil:
		w.speaker = nil
		w.board.replace(nil)
	case speaks && (w.speaker == nil || holder.Instance != w.Instance):
		return w.takeOver(ctx, vanished)
	}
	return nil
}

func leaseOf(row sinks.Alert) (l lease) {
	_ = json.Unmarshal([]byte(row.Detail), &l) // without a row there is no holder
	return l
}

func (w *Watcher) swapLease(ctx context.Context, old sinks.Alert, l lease) (sinks.Alert, error) {
	return sinks.SwapAlert(ctx, w.Sink, w.Pipeline, old, sinks.Alert{ID: speakerKind, Kind: speakerKind, Detail: detail(l), RaisedAt: time.Now()})
}

func (w *Watcher) takeOver(ctx context.Context, vanished bool) error {
	w.speaker = nil
	var ended []entry
	if vanished {
		// It may have been stopped during an outage, whose alert nobody else would resolve.
		outage := entry{id: string(Database), kind: Database, Finding: Finding{Summary: "An outage is over."}, resolvedAt: time.Now()}
		for _, r := range w.Receivers {
			if !r.merges {
				outage.Told = append(outage.Told, r.Name)
			}
		}
		ended = append(ended, outage)
	}
	if err := w.load(ctx, ended...); err != nil {
		return err
	}
	w.speaker = &speaker{since: time.Now(), arrivals: newArrivals()}
	w.Log.Debug("this instance now sends the pipeline's alerts")
	return nil
}

// resign lets another instance speak at once.
func (w *Watcher) resign(ctx context.Context) error {
	row, err := sinks.FindAlert(ctx, w.Sink, w.Pipeline, speakerKind)
	if err != nil || leaseOf(row).Instance != w.Instance {
		return err
	}
	if err := w.save(ctx); err != nil {
		return err
	}
	_, err = w.swapLease(ctx, row, lease{})
	return err
}
