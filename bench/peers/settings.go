package main

import (
	"fmt"
	"maps"
	"strings"
)

var (
	// The collector with the best throughput, and a heap that it seldom has to collect.
	jvmFlags = []string{"-Xms2g", "-Xmx2g", "-XX:+UseParallelGC"}
	// The default of a minute would let a kill double a minute of records.
	workerSettings = []string{"offset.flush.interval.ms=1000"}
)

// settings adds a peer's own to those that both take, under Connect's names. All are the fastest that were found.
func (l *lab) settings(r run, own map[string]string) map[string]string {
	s := map[string]string{
		"topics":              r.topic,
		"tasks.max":           "4",
		"connection.url":      fmt.Sprintf("jdbc:postgresql://%s/postgres?reWriteBatchedInserts=true", l.postgres.Addr()),
		"connection.username": "postgres",
		"insert.mode":         "upsert",
		"batch.size":          "5000",

		"consumer.override.max.poll.records":          "5000",
		"consumer.override.max.partition.fetch.bytes": "4194304",
		"consumer.override.session.timeout.ms":        "10000",
		"errors.deadletterqueue.topic.name":           r.deadLetters(),
	}
	if r.appends {
		s["insert.mode"] = "insert"
	}
	maps.Copy(s, own)
	for setting := range strings.SplitSeq(l.trying, ",") {
		if name, value, found := strings.Cut(setting, "="); found {
			s[name] = value
		}
	}
	return s
}

func (c *connect) settings(r run) map[string]string {
	own := map[string]string{
		"connector.class":        "io.debezium.connector.jdbc.JdbcSinkConnector",
		"connection.password":    "unused",
		"collection.name.format": "orders",
		"primary.key.mode":       "record_value",
		"primary.key.fields":     "id",
		"key.converter":          "org.apache.kafka.connect.storage.StringConverter",

		"dialect.postgres.unnest.insert.enabled": "true",

		// By default an outage ends the task after five seconds.
		"flush.max.retries":            "600",
		"connection.restart.on.errors": "true",
		"errors.tolerance":             "all",
	}
	if c.lab.Encoding == framedAvro.name {
		own["value.converter"] = "io.apicurio.registry.utils.converter.AvroConverter"
		own["value.converter.apicurio.registry.url"] = c.lab.registry.URL + "/apis/registry/v2"
	} else {
		own["value.converter"] = "org.apache.kafka.connect.json.JsonConverter"
		own["value.converter.schema.content"] = connectSchema
	}
	return c.lab.settings(r, own)
}

func (s *spring) settings(r run) map[string]string {
	// A refused batch is written again as halves, or as rows.
	own := map[string]string{"bootstrap.servers": s.lab.Kafka.Addr(), "group.id": r.group, "refused.batch": "halves"}
	if r.poison > 0 {
		own["batch.size"] = "128"
	}
	return s.lab.settings(r, own)
}
