package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"cordon/bench/stats"
)

// pages has every page, and the slowest ways to ask for each. Letter 2111 is an early one that failed.
var pages = []string{
	"", "?range=1h", "?range=30d", "partitions", "pipelines",
	"cause?cause=schema/wrong_type/balance", "cause?cause=constraint/23514/accounts_balance_check", "cause?cause=malformed/invalid_json",
	"letters", "letters?status=all&payloads=show", "letters?status=parked", "letters?status=retrying", "letters?since=10m",
	"letter?id=2111", "letter?id=2111&payloads=show", "key?key_of=2111", "edit?id=2111",
	"change?kind=replay", "change?kind=replay&cause=schema", "change?kind=replay&id=2111", "change?kind=discard&status=parked", "change?kind=pause",
	"jobs", "job?id=1", "audit",
}

type browser struct {
	http.Client
	base string
}

// load returns how long a page took. With a form it posts that.
func (b *browser) load(page string, form url.Values) (took time.Duration, bytes int64, err error) {
	started := time.Now()
	var response *http.Response
	if form == nil {
		response, err = b.Get(b.base + page)
	} else {
		response, err = b.PostForm(b.base+page, form)
	}
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, 0, fmt.Errorf("%s answered %s", page, response.Status)
	}
	bytes, err = io.Copy(io.Discard, response.Body)
	return time.Since(started), bytes, err
}

func timePages(admin, token string, rounds int) error {
	jar, _ := cookiejar.New(nil) // it fails only with options
	b := &browser{http.Client{Jar: jar}, "http://" + admin + "/console/"}
	if _, _, err := b.load("sign-in", url.Values{"name": {"bench"}, "token": {token}}); err != nil {
		return err
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "page\tmedian s\tslowest s\tKiB")
	for _, page := range pages {
		times := make([]time.Duration, max(1, rounds))
		var size int64
		for round := range times {
			var err error
			if times[round], size, err = b.load(page, nil); err != nil {
				return err
			}
		}
		fmt.Fprintf(out, "/console/%s\t%.2f\t%.2f\t%d\n", page, stats.Median(times).Seconds(), slices.Max(times).Seconds(), size>>10)
	}
	return out.Flush()
}
