package config

import (
	"net/url"
	"testing"

	"pgregory.net/rapid"

	"cordon/internal/property"
)

func TestPasswordIsFoundInAnyURL(t *testing.T) {
	for sink, want := range map[string]string{
		"postgres://u:p@a:5432,b:5433/db": "p",
		"postgres://a:5432/db?user=u@x":   "",
		"postgres://u@a:5432/db":          "",
		"postgres://u:p@a?user=u@x":       "p",
		"postgres://u:p@a?password=q+%26": "q+&",
		"sqlite:file.db":                  "",
	} {
		if got := passwordIn(sink); got != want {
			t.Errorf("%s: got %q, want %q", sink, got, want)
		}
	}
	property.Check(t, func(t *rapid.T) {
		password := rapid.String().Draw(t, "password")
		sink := url.URL{Scheme: "postgres", User: url.UserPassword(rapid.String().Draw(t, "user"), password), Host: "a:1,b:2", Path: "/db"}
		if got := passwordIn(sink.String()); got != password {
			t.Fatalf("%s: got %q", &sink, got)
		}
	})
}
