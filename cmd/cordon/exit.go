package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"cordon/internal/term"
)

// errAttention ends a command with exit code 2: it worked, and found something for a person to look at.
var errAttention = errors.New("needs attention")

// passwords finds them in a URL's user part, and as a parameter.
var passwords = regexp.MustCompile(`(://[^:/@\s]*:).*(@)|((?i)password=)[^&\s"]*`)

// exitOn ends the process with one line. An error may quote any argument, and so a database URL in the wrong place.
func exitOn(err error) {
	if err == nil {
		return
	}
	if errors.Is(err, errAttention) {
		os.Exit(2)
	}
	line := strings.NewReplacer(":\n\t", ": ", "\n\t", "; ", "\n", "; ").Replace(err.Error())
	fmt.Fprintln(os.Stderr, "cordon: error:", term.Safe(passwords.ReplaceAllString(line, "$1$3***$2")))
	os.Exit(1)
}
