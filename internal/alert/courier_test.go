package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/internal/secret"
	"cordon/sinks"
)

// standIn returns a receiver's URL, and the bodies that it gets.
func standIn(t *testing.T, answer http.HandlerFunc) (string, <-chan string) {
	bodies := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		bodies <- string(body)
		answer(w, request)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/s3cret", bodies
}

func answer(status int, retryAfter, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		status      int
		retryAfter  string
		least, most time.Duration
		refused     bool
	}{
		{202, "", 500 * time.Millisecond, 500 * time.Millisecond, false},
		{500, "", 500 * time.Millisecond, 2 * time.Second, false},
		{429, "", time.Minute, time.Minute, false},
		{429, "7", 7 * time.Second, 7 * time.Second, false},
		{503, time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat), refusedWait, refusedWait, false},
		{400, "", 500 * time.Millisecond, 500 * time.Millisecond, true},
		{302, "", 500 * time.Millisecond, 500 * time.Millisecond, true},
	} {
		address, _ := standIn(t, answer(c.status, c.retryAfter, ""))
		pager := PagerDuty(address, secret.New("key"))
		courier := &courier{Watcher: (&rig{}).instance("a", "1", pager).Watcher, receiver: pager, retryAt: map[*entry]retry{}}
		e := &entry{id: "test", kind: Test}
		wait := courier.deliver(t.Context(), e)
		if wait < c.least || wait > c.most || courier.retryAt[e].refused != c.refused || (len(e.Told) > 0) != (c.status == 202) {
			t.Errorf("%+v: it waits %s, has %+v, and has told %v", c, wait, courier.retryAt[e], e.Told)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	echoing, _ := standIn(t, answer(404, "", "Cannot POST /s3cret"))
	archived, _ := standIn(t, answer(410, "", "channel_is_archived"))
	cutting, _ := standIn(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for address, want := range map[string]string{echoing: "404 Not Found", archived: "channel_is_archived", cutting: "EOF", "s3cret": "not a URL"} {
		if err := Slack(secret.New(address)).send(t.Context(), Message{}); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADeadReceiverDelaysNoOther(t *testing.T) {
	dead, _ := standIn(t, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	failures := make(chan int, 1)
	failures <- 503
	flaky, bodies := standIn(t, func(w http.ResponseWriter, _ *http.Request) {
		select {
		case status := <-failures:
			w.WriteHeader(status)
		default:
		}
	})
	r := newRig(t, "a")
	r.divert(1, "x", sinks.Letter{})
	a := r.instance("a", "1", Slack(secret.New(dead)), Webhook(secret.New(flaky)))
	a.After = 60 * time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	stop := a.Start(ctx)
	if failed, other, again := <-bodies, <-bodies, <-bodies; failed != again || failed == other {
		t.Errorf("got %s\n%s\n%s", failed, other, again)
	}
	cancel()
	stop()
	rows, err := sinks.Alerts(t.Context(), r.ledger, "shop")
	must(t, err)
	if stored := fmt.Sprint(rows); strings.Count(stored, `"told":["webhook"]`) != 2 || !strings.Contains(stored, `{"instance":""}`) {
		t.Errorf("the ledger has %s", stored)
	}
}

func TestPagerDutyEvents(t *testing.T) {
	address, bodies := standIn(t, answer(202, "", ""))
	from := Sender{Pipeline: strings.Repeat("é", 2000), Instance: "a", ConsoleURL: "https://c.example"}
	must(t, SendTest(t.Context(), from, []Receiver{PagerDuty(address, secret.New(" key "))})[0].Err)
	var trigger event
	must(t, json.Unmarshal([]byte(<-bodies), &trigger))
	if p := trigger.Payload; trigger.Action != "trigger" || len(trigger.DedupKey) > 255 || utf8.RuneCountInString(p.Summary) > 1024 ||
		p.Source != "a" || p.Severity != "info" || len(trigger.Links) != 1 {
		t.Errorf("got %+v", trigger)
	}
	if got, want := <-bodies, `{"routing_key":"key","event_action":"resolve","dedup_key":"`+trigger.DedupKey+`"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTextStaysTextInSlack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"<!channel>", "<https://x.example|y>", "&", "&lt;", "*", "`", "|", ">", "é", " ", strings.Repeat("<", 700)})
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		from := Sender{Pipeline: text, Owner: text, ConsoleURL: "https://c.example"}
		body, _ := slackBody(from.message(&entry{kind: NewCause, Finding: Finding{text, "a/b/" + text, 1, text}}))
		var m slackMessage
		if err := json.Unmarshal(body, &m); err != nil || m.Markup || strings.ContainsAny(m.Text, "<>") {
			t.Fatalf("got %s", body)
		}
		for _, block := range m.Blocks {
			inside := block.Text.Text
			if block.Text.Type != "plain_text" {
				inside = strings.TrimSuffix(strings.TrimPrefix(inside, "<https://c.example/console/cause?"), "|Open the console>")
			}
			if len(block.Text.Text) > 3000 || strings.ContainsAny(inside, "<>") || block.Text.Type != "plain_text" && strings.ContainsAny(inside, "|*` ") {
				t.Fatalf("got %+v", block)
			}
		}
	})
}
