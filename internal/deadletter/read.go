package deadletter

import (
	"slices"
	"strings"
	"time"

	"cordon/sinks"
)

// A Letter is a record of a dead-letter topic, taken apart.
type Letter struct {
	// Record has the original's key, value and headers.
	Record sinks.Record
	// Origins are the places where the record was given up on, earliest
	// first. There is none if the headers are missing or cannot be read.
	Origins []Origin
	// Exception, Message and Stack are of the latest failure.
	Exception, Message, Stack string
	// Incomplete is set if the key or the value is null only because the tool
	// could not deserialize it. Such a record must not pass for a tombstone.
	Incomplete bool
}

// An Origin is a record's place in a topic that it was read from.
type Origin struct {
	Topic     string
	Partition int32
	Offset    int64
	// Timestamp is zero if it is not known.
	Timestamp time.Time
	// Consumer is the connector or the consumer group, if it is named.
	Consumer string
}

const unknown = -1

// Read takes either tool's headers off a record, however often they were added.
func Read(record sinks.Record) Letter {
	l := Letter{Record: sinks.Record{Key: record.Key, Value: record.Value, Timestamp: record.Timestamp}}
	for _, h := range record.Headers {
		switch {
		case strings.HasPrefix(h.Key, connectPrefix):
			l.readConnect(h)
		case isSpring(h.Key):
			l.readSpring(h)
		default:
			l.Record.Headers = append(l.Record.Headers, h)
		}
	}
	l.Origins = slices.DeleteFunc(l.Origins, func(o Origin) bool { return o.Topic == "" || o.Partition < 0 || o.Offset < 0 })
	for i := range l.Origins {
		if at := &l.Origins[i].Timestamp; at.Unix() < 0 || at.UTC().Year() > 9999 {
			*at = time.Time{}
		}
	}
	return l
}

// addOrigin starts an origin, since both tools name the topic first. Connect
// has no header for the timestamp, and gives it to the copy instead.
func (l *Letter) addOrigin(topic []byte) {
	l.Origins = append(l.Origins, Origin{Topic: string(topic), Partition: unknown, Offset: unknown, Timestamp: l.Record.Timestamp})
}

// origin returns the origin that is being read.
func (l *Letter) origin() *Origin {
	if len(l.Origins) == 0 {
		l.addOrigin(nil)
	}
	return &l.Origins[len(l.Origins)-1]
}
