package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"

	"cordon/bench/chaos/checker"
	"cordon/internal/testenv"
)

const (
	// Each route writes to liveKeys keys at a time, and leaves one behind for good every keyLife records of its own.
	// So no later write covers up what a fault has done to a row.
	liveKeys, keyLife = 100, 20

	poisonShare = 0.02
)

// A poison is a change to a record's text that an operator can take back.
type poison struct{ good, bad string }

var (
	malformed    = poison{`{"id"`, `!{"id"`}
	againstCheck = poison{`"sound":1`, `"sound":0`}
	illegalMove  = poison{`"state":"`, `"state":"un`}
)

// traffic makes the records of all routes.
type traffic struct {
	random  *rand.Rand
	limiter *rate.Limiter
	sent    atomic.Int64
	// moves counts those that each row of a state machine has made.
	moves map[row]int
}

type row struct {
	table string
	key   int64
}

func newTraffic(seed uint64, perSecond int) *traffic {
	return &traffic{
		random:  rand.New(rand.NewPCG(seed, 1)),
		limiter: rate.NewLimiter(rate.Limit(perSecond), perSecond),
		moves:   map[row]int{},
	}
}

// produce returns when the time is up and the broker has every record. The client is idempotent, and outlasts a restart.
func (t *traffic) produce(ctx context.Context, broker string, length time.Duration) error {
	end := time.Now().Add(length)
	records := func(yield func(*kgo.Record) bool) {
		for time.Now().Before(end) {
			if t.limiter.Wait(ctx) != nil || !yield(t.next()) {
				return
			}
		}
	}
	return testenv.Produce(ctx, broker, records, kgo.ProducerLinger(50*time.Millisecond), kgo.UnknownTopicRetries(-1))
}

// next gives the routes a record each in turn.
func (t *traffic) next() *kgo.Record {
	serial := t.sent.Add(1)
	count := int64(len(routes))
	route := routes[serial%count]
	key := serial/count/keyLife + t.random.Int64N(liveKeys)

	fields := fmt.Sprintf(`"id":%d,"serial":%d,"amount":%d,"times":1,"sound":1`, key, serial, t.random.Int64N(1<<48))
	poisons := []poison{malformed, againstCheck}
	switch route.Semantics {
	case checker.Upsert: // It supersedes a malformed letter only if it has every column.
		fields += `,"state":"","mark_0":0,"mark_1":0,"mark_2":0,"mark_3":0`
	case checker.Patch:
		fields += fmt.Sprintf(`,"mark_%d":%d`, t.random.IntN(checker.MarkCount), serial)
	case checker.StateMachine:
		moved := row{route.Name, key}
		fields += fmt.Sprintf(`,"state":%q`, states[t.moves[moved]%len(states)])
		t.moves[moved]++
		poisons = append(poisons, illegalMove)
	}
	value := "{" + fields + "}"
	if t.random.Float64() < poisonShare {
		p := poisons[t.random.IntN(len(poisons))]
		value = strings.Replace(value, p.good, p.bad, 1)
	}
	return &kgo.Record{Topic: route.Name, Key: fmt.Append(nil, key), Value: []byte(value)}
}

func repaired(value string) string {
	for _, p := range []poison{malformed, againstCheck, illegalMove} {
		value = strings.Replace(value, p.bad, p.good, 1)
	}
	return value
}
