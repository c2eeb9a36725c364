package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"cordon/internal/config"
	"cordon/sinks"
)

// sampling is the flags of the commands that try the flags of run on some real records.
type sampling struct {
	Sample       int    `default:"${sample}" placeholder:"N" help:"Most records to try of each topic, up to 100000. Default: ${default}."`
	Records      string `placeholder:"FILE" help:"Try the records of a JSON Lines file, or - for standard input. Kafka is then not needed."`
	KeySeparator string `placeholder:"TEXT" help:"With --records: what ends the key that each line starts with, such as \\t. Default: the records have no keys."`
}

// load returns the pipelines and, with --records, the file's records.
func (c *sampling) load(command *kong.Context, flags *config.Flags) ([]*config.Run, []sinks.Record, error) {
	const maxSample = 100_000
	if c.Sample < 1 || c.Sample > maxSample {
		return nil, nil, fmt.Errorf("--sample is %d; it must be from 1 to %d", c.Sample, maxSample)
	}
	if c.KeySeparator != "" && c.Records == "" {
		return nil, nil, errors.New("--key-separator applies only with --records; remove it, or name the file")
	}
	if c.Records != "" {
		doWithoutKafka(command, flags)
	}
	runs, err := flags.Load(command, formats)
	if err != nil || c.Records == "" {
		return runs, nil, err
	}
	if routes := runs[0].Routes(); len(runs) > 1 || len(routes) > 1 || routes[0].TopicRegex != "" {
		return nil, nil, errors.New("--records needs one route, to one table; give its flags without --config or --topic-regex")
	}
	records, err := c.readRecords(int(runs[0].MaxRecordBytes))
	return runs, records, err
}

// doWithoutKafka fills in the flags that a file of records makes needless.
func doWithoutKafka(command *kong.Context, f *config.Flags) {
	for _, flag := range command.Flags() {
		flag.Required = flag.Required && flag.Name != "brokers" && flag.Name != "group"
	}
	if f.TopicRegex == "" {
		f.Topic = cmp.Or(f.Topic, "records")
		f.Group = cmp.Or(f.Group, "check")
	}
}

// readRecords takes each line as it is, since a bad one is what the check is for.
func (c *sampling) readRecords(maxBytes int) ([]sinks.Record, error) {
	file, err := openInput(c.Records)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var records []sinks.Record
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 2*maxBytes+bufio.MaxScanTokenSize)
	for number := int64(1); len(records) < c.Sample && lines.Scan(); number++ {
		content := string(bytes.TrimSpace(lines.Bytes()))
		if content == "" {
			continue
		}
		if len(records) == 0 && (content == "[" || content == "{") {
			return nil, errors.New("--records has JSON that is laid out over several lines; it must have one record a line, as jq -c prints them")
		}
		record, err := c.record(number, bytes.Clone(lines.Bytes()))
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, errors.New("--records has a line far longer than --max-record-bytes; it must have one record a line")
	case err != nil:
		return nil, err
	case len(records) == 0:
		return nil, errors.New("--records is empty; it must have one record a line")
	}
	return records, nil
}

func (c *sampling) record(number int64, line []byte) (sinks.Record, error) {
	record := sinks.Record{Value: line, Offset: number, Timestamp: time.Now()}
	if c.KeySeparator == "" {
		return record, nil
	}
	key, value, found := bytes.Cut(line, []byte(strings.ReplaceAll(c.KeySeparator, `\t`, "\t")))
	if !found {
		return record, fmt.Errorf("line %d of --records has no --key-separator", number)
	}
	// Kafka's console consumer prints null for a missing key and for a tombstone.
	record.Key = unlessNull(key)
	record.Value = unlessNull(value)
	return record, nil
}

func unlessNull(text []byte) []byte {
	if string(text) == "null" {
		return nil
	}
	return text
}
