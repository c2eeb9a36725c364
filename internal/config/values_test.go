package config

import (
	"strings"
	"testing"
	"time"
)

func TestSpacesAndLineEndsAroundNames(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("CORDON_TOPIC", "t\r")
	expectLoaded(t, flatFile, []string{"--table= x ", "--brokers=k\r"}, "[k] g 10000 t>x upsert[] 5")

	if _, err := loadFile(flatFile, "--group=g\r"); err == nil || !strings.Contains(err.Error(), "another group than g") {
		t.Errorf("a group with a line end gives %v", err)
	}
	t.Setenv("HOME", "/elsewhere")
	runs, err := loadFile(flatFile+"state-dir: ~/state\n", "--unavailable-value= ?")
	if err != nil {
		t.Fatal(err)
	}
	if r := runs[0]; r.StateDir != "/elsewhere/state" || r.UnavailableValue != " ?" {
		t.Errorf("the state folder is %q, and the placeholder %q", r.StateDir, r.UnavailableValue)
	}
}

func TestEveryDurationIsSpeltAlike(t *testing.T) {
	t.Chdir(t.TempDir())
	runs, err := loadFile(flatFile, "--reference-wait=1D", "--max-backoff=1d", "--write-timeout=24H", "--triage-within=1d", "--session-timeout=30S")
	if err != nil {
		t.Fatal(err)
	}
	r, day := runs[0], Duration(24*time.Hour)
	if r.ReferenceWait != day || r.MaxBackoff != day || r.WriteTimeout != day || r.TriageWithin != day || r.SessionTimeout != Duration(30*time.Second) {
		t.Errorf("the flags are %+v", r)
	}
}

func TestSizesTakeCommasOnlyBetweenThousands(t *testing.T) {
	for text, want := range map[string]Bytes{"1,000,000": 1e6, "1,500 MB": 15e8, " 1.5GiB\r": 3 << 29, "1,5GiB": 0, "0,250GiB": 0, "1,25": 0, "1,2500MB": 0} {
		var got Bytes
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
}

func TestAWordTakesUnderscores(t *testing.T) {
	var w Word
	if err := w.UnmarshalText([]byte("STATE_MACHINE")); err != nil || w != "state-machine" {
		t.Errorf("it is %q (%v)", w, err)
	}
}
