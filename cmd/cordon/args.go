package main

import (
	"fmt"
	"strings"
)

// respell takes the ways in which other programs are asked for their help and version. It returns one word at least.
func respell(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	case args[0] == "--version":
		return append([]string{"version"}, args[1:]...)
	}
	return args
}

// checkFilled refuses what an unset shell variable leaves. An empty filter would be dropped, and so select more.
func checkFilled(args []string) error {
	for i := 1; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		if !joined || !strings.HasPrefix(name, "--") {
			name, value = args[i-1], args[i]
		}
		if strings.TrimSpace(strings.ReplaceAll(value, ",", "")) == "" {
			return fmt.Errorf("what follows %s is empty; give a value, or leave it out", name)
		}
	}
	return nil
}
