// Package console is the operators' web pages. It shows and changes only what
// an ops.Service does, and keeps nothing between requests.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"cordon/internal/access"
	"cordon/internal/ops"
)

// Path is where the console is served.
const Path = "/console/"

// Root returns a listener's address, given that or one of the console's pages, as people copy it from a browser.
func Root(address url.URL) string {
	address.Path, _, _ = strings.Cut(address.Path+"/", Path)
	address.RawQuery, address.Fragment = "", ""
	return strings.TrimRight(address.String(), "/")
}

//go:embed assets templates
var files embed.FS

// contentPolicy lets a page use the embedded assets and nothing else, so markup that got into one could do nothing.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxFormBytes is room for the largest value that can be edited, however it is encoded.
const maxFormBytes = 16 * maxEditedBytes

type console struct {
	pipelines ops.Pipelines
	tokens    access.Tokens
}

// New returns the handler of everything below Path.
func New(pipelines ops.Pipelines, tokens access.Tokens) http.Handler {
	c := &console{pipelines, tokens}
	mux := http.NewServeMux()
	// Each form is posted to the URL of its page, which is where a sign-in in between returns to.
	for page, handlers := range map[string]struct{ get, post handler }{
		"{$}":        {get: overview},
		"partitions": {get: partitions},
		"cause":      {get: cause},
		"letters":    {letters, findKey},
		"key":        {get: key},
		"letter":     {get: letter},
		"value":      {get: download},
		"edit":       {editForm, edit},
		"change":     {preview, submit},
		"jobs":       {get: jobs},
		"job":        {job, steer},
		"audit":      {get: audit},
	} {
		mux.Handle("GET "+Path+page, c.inPipeline(handlers.get))
		if handlers.post != nil {
			mux.Handle("POST "+Path+page, c.inPipeline(handlers.post))
		}
	}
	mux.Handle("GET "+Path+"pipelines", c.signedIn(c.choose))
	mux.Handle("GET "+Path+"session", c.signedIn(func(v *visit) error { v.w.WriteHeader(http.StatusNoContent); return nil }))
	mux.Handle("GET "+Path+"sign-in", http.RedirectHandler(Path, http.StatusSeeOther))
	mux.Handle("POST "+Path+"sign-in", c.open(c.signIn))
	mux.Handle("POST "+Path+"sign-out", c.open(signOut))
	mux.Handle(Path, c.signedIn(func(v *visit) error { return v.problem(http.StatusNotFound, "the console has no such page") }))
	assets, _ := fs.Sub(files, "assets") // the name is valid
	mux.HandleFunc("GET "+Path+"assets/{name}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, r.PathValue("name")) })
	return c.guard(mux)
}

func (c *console) guard(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(c.open(func(v *visit) error {
		return v.problem(http.StatusForbidden, "the form came from another site, so nothing was changed; if a proxy is in front, it must pass the Host header on")
	}))
	next = protection.Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		// With no-referrer a browser would hide a form's origin from the check above too.
		w.Header().Set("Referrer-Policy", "same-origin")
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		next.ServeHTTP(w, r)
	})
}

// A handler answers a visit, or returns the error to show instead.
type handler func(*visit) error

// open serves anyone.
func (c *console) open(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{w: w, r: r, ctx: r.Context(), Session: c.session(r), Several: len(c.pipelines) > 1}
		err := v.parse()
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			_ = v.problem(ops.HTTPStatus(err), err.Error()) // there is nothing plainer to show
		}
	}
}

func (c *console) signedIn(handle handler) http.HandlerFunc {
	return c.open(func(v *visit) error {
		if v.Session.Role == access.Nobody {
			return askSignIn(signInPage{visit: v, Next: v.r.URL.RequestURI()})
		}
		return handle(v)
	})
}

func (c *console) inPipeline(handle handler) http.HandlerFunc {
	return c.signedIn(func(v *visit) error {
		name := v.take("pipeline")
		if name == "" && v.Several && v.r.Method != http.MethodPost {
			return c.choose(v)
		}
		service, err := c.pipelines.Find(name)
		if err != nil {
			return err
		}
		v.Pipeline = service.Engine.Pipeline
		v.service = v.Session.Role.Limit(service)
		v.viewer = service.ReadOnly()
		v.Revealed = v.take("payloads") == "show" && v.Admin()
		if v.Revealed {
			v.viewer = v.service
		}
		return handle(v)
	})
}
