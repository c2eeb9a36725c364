package config

import (
	"fmt"
	"regexp"
)

// An origin is where a pipeline or a route was set. The zero value is the command line.
type origin struct {
	path string
	line int
	// lines has every flag that was set: with its line, or with 0 if not by the file.
	lines map[string]int
}

func (l *loader) origin(b block) origin {
	o := origin{path: l.Config, line: b.line, lines: map[string]int{}}
	for name, given := range l.given {
		if given {
			o.lines[name] = 0
		} else if s, inFile := b.settings[name]; inFile {
			o.lines[name] = s.line
		}
	}
	return o
}

var flagMention = regexp.MustCompile(`--([a-z][a-z0-9-]*)`)

// locate starts an error with the line of the first flag that it names, or else with the block's.
func (o origin) locate(err error) error {
	if err == nil || o.path == "" {
		return err
	}
	for _, mention := range flagMention.FindAllStringSubmatch(err.Error(), -1) {
		switch line, set := o.lines[mention[1]]; {
		case line > 0:
			return fmt.Errorf("%s:%d: %w", o.path, line, err)
		case set:
			return fmt.Errorf("%s:%d, with %s from a flag or a variable: %w", o.path, o.line, mention[0], err)
		}
	}
	return fmt.Errorf("%s:%d: %w", o.path, o.line, err)
}

// Locate adds to a pipeline's error the line of the file that it is about, if there is a file.
func (r *Run) Locate(err error) error { return r.origin.locate(err) }
