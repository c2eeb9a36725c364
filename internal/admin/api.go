package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"

	"cordon/internal/access"
	"cordon/internal/ops"
	"cordon/sinks"
)

// MaxRequestBytes bounds a request's body.
const MaxRequestBytes = 48 << 20

var errTooLarge = fmt.Errorf("the request is larger than %d MiB; split it", MaxRequestBytes>>20)

// A problem is the body of any answer but 200.
type problem struct {
	Error string `json:"error"`
}

func newAPI(pipelines ops.Pipelines, tokens access.Tokens) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /api/v1/status", answer(func(c *call) (ops.Status, error) { return c.service.Status(c.ctx) }))
	mux.Handle("GET /api/v1/verify", answer(func(c *call) (ops.Verification, error) { return c.service.Verify(c.ctx) }))
	handleLetters(mux)
	handleJobs(mux)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusNotFound, problem{"the API has no " + r.Method + " " + r.URL.Path + "; the instance may be another version of cordon"})
	})
	return authorized(pipelines, tokens, mux)
}

func handleLetters(mux *http.ServeMux) {
	mux.Handle("GET /api/v1/causes", answer(func(c *call) ([]ops.Cause, error) {
		filter := c.filter()
		return unless(c, func() ([]ops.Cause, error) { return c.service.Causes(c.ctx, filter) })
	}))
	mux.Handle("GET /api/v1/letters", answer(func(c *call) (ops.Page, error) {
		after := c.number("after", 0, 0, math.MaxInt64)
		limit := c.limit()
		filter := c.filter()
		return unless(c, func() (ops.Page, error) { return c.service.Letters(c.ctx, filter, after, limit) })
	}))
	mux.Handle("GET /api/v1/letters/{id}", answer(func(c *call) (ops.Detail, error) {
		id := c.id()
		return unless(c, func() (ops.Detail, error) { return c.service.Letter(c.ctx, id) })
	}))
}

func handleJobs(mux *http.ServeMux) {
	mux.Handle("GET /api/v1/jobs", answer(func(c *call) ([]ops.Job, error) {
		before, limit := c.before(), c.limit()
		return unless(c, func() ([]ops.Job, error) { return c.service.Jobs(c.ctx, before, limit) })
	}))
	mux.Handle("GET /api/v1/jobs/{id}", answer(func(c *call) (ops.Job, error) {
		id := c.id()
		return unless(c, func() (ops.Job, error) { return c.service.Job(c.ctx, id) })
	}))
	mux.Handle("POST /api/v1/jobs", answer(func(c *call) (ops.Receipt, error) {
		request := body(c, ops.Request{JobOptions: sinks.JobOptions{Rate: ops.DefaultRate}})
		return unless(c, func() (ops.Receipt, error) { return c.service.Submit(c.ctx, request) })
	}))
	mux.Handle("POST /api/v1/jobs/{id}/{action}", answer(func(c *call) (ops.Job, error) {
		id, by := c.id(), body(c, ops.Signature{})
		return unless(c, func() (ops.Job, error) { return c.service.Steer(c.ctx, id, c.request.PathValue("action"), by) })
	}))
	mux.Handle("GET /api/v1/audit", answer(func(c *call) ([]sinks.AuditEntry, error) {
		before, limit := c.before(), c.limit()
		return unless(c, func() ([]sinks.AuditEntry, error) { return c.service.Audit(c.ctx, before, limit) })
	}))
}

// authorized passes on the requests that have a token, each with its call.
func authorized(pipelines ops.Pipelines, tokens access.Tokens, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		role := tokens.Role(given)
		if role == access.Nobody || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			reply(w, http.StatusUnauthorized, problem{"the admin token is missing or wrong; set " + access.AdminVariable + " to the instance's, or name its --state-dir"})
			return
		}
		c, err := newCall(r, pipelines, role)
		if err != nil {
			reply(w, ops.HTTPStatus(err), problem{err.Error()})
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, MaxRequestBytes)
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callKey{}, c)))
	})
}

func reply[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

func answer[T any](handle func(*call) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, _ := r.Context().Value(callKey{}).(*call)
		c.request = r
		switch value, err := handle(c); {
		case err == nil:
			reply(w, http.StatusOK, value)
		case errors.Is(err, errTooLarge):
			reply(w, http.StatusRequestEntityTooLarge, problem{err.Error()})
		default:
			reply(w, ops.HTTPStatus(err), problem{err.Error()})
		}
	}
}
