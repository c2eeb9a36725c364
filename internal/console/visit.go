package console

import (
	"bytes"
	"context"
	"errors"
	"html/template"
	"io/fs"
	"math"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"

	"cordon/internal/access"
	"cordon/internal/ops"
)

// A visit is one request. Each page's data embeds it, for the frame and the links.
type visit struct {
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context
	// query has the parameters that have not been taken.
	query url.Values
	// service does all that the role may. Pages read through viewer, which has no payloads unless they were asked for.
	service, viewer *ops.Service

	Session  access.Session
	Pipeline string
	// Several is set if there are pipelines to choose from.
	Several  bool
	Revealed bool
}

// Admin reports whether the visitor may change things and see payloads.
func (v *visit) Admin() bool { return v.Session.Role == access.Admin }

func (v *visit) parse() error {
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return ops.Refusef("the form is larger than %s; give a value that large with cordon edit --value-file", size(maxFormBytes))
	}
	if err != nil {
		return ops.Refusef("the address or the form cannot be read: %v", err)
	}
	v.query = v.r.URL.Query()
	return nil
}

// take takes a parameter out of the query, so that what is left is the filter.
func (v *visit) take(name string) string {
	defer v.query.Del(name)
	return v.query.Get(name)
}

func (v *visit) number(name string, usual int64) (int64, error) {
	return parseNumber(name, v.take(name), usual)
}

func (v *visit) before() (int64, error) { return v.number("before", math.MaxInt64) }

func parseNumber(name, typed string, usual int64) (int64, error) {
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return usual, nil
	}
	n, err := strconv.ParseInt(typed, 10, 64)
	if err != nil || n < 0 {
		return 0, ops.Refusef("%s must be a whole number", name)
	}
	return n, nil
}

// filter reads the rest of the query. A form sends its empty fields too.
func (v *visit) filter() (ops.Filter, error) {
	if v.query.Has("key") {
		return ops.Filter{}, ops.Refusef("a key in an address would be shared with it; type the key into the box on the page of letters")
	}
	for name, values := range v.query {
		if strings.TrimSpace(strings.Join(values, "")) == "" {
			v.query.Del(name)
		}
	}
	return ops.ParseFilter(v.query)
}

// Link returns a page's URL in this pipeline, given names and values. An empty value leaves its name out.
func (v *visit) Link(page string, pairs ...string) string { return v.LinkWith(page, nil, pairs...) }

// LinkWith is Link, starting from other parameters.
func (v *visit) LinkWith(page string, base url.Values, pairs ...string) string {
	query := url.Values{}
	for name, values := range base {
		query[name] = values
	}
	pairs = append([]string{"pipeline", v.Pipeline}, pairs...)
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
		if pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return strings.TrimSuffix(Path+page+"?"+query.Encode(), "?")
}

// Here is the Link to this page, with some parameters changed.
func (v *visit) Here(pairs ...string) string { return v.LinkWith(v.Page(), v.r.URL.Query(), pairs...) }

// Page is the last part of the page's path.
func (v *visit) Page() string { return strings.TrimPrefix(v.r.URL.Path, Path) }

// Param returns a parameter of the page's URL.
func (v *visit) Param(name string) string { return v.r.URL.Query().Get(name) }

func (v *visit) redirect(link string) error {
	http.Redirect(v.w, v.r, link, http.StatusSeeOther)
	return nil
}

// templates has each page, with the frame and the parts that pages share. Parsing them would be a third of any command's start.
var templates = sync.OnceValue(func() map[string]*template.Template {
	frame := template.Must(template.New("frame.html").Funcs(formats).ParseFS(files, "templates/frame.html", "templates/parts.html"))
	names, _ := fs.Glob(files, "templates/pages/*.html") // the pattern is valid
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(frame.Clone()).ParseFS(files, name))
	}
	return pages
})

// A page is the data of a template. It is a visit, or embeds one.
type page interface{ writer() http.ResponseWriter }

func (v *visit) writer() http.ResponseWriter { return v.w }

func show(name string, data page) error { return showWith(http.StatusOK, name, data) }

func showWith(status int, name string, data page) error {
	var html bytes.Buffer
	if err := templates()[name].Execute(&html, data); err != nil {
		return err
	}
	w := data.writer()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the browser has gone
	return nil
}

func (v *visit) problem(status int, text string) error {
	return showWith(status, "problem", struct {
		*visit
		Status int
		Text   string
	}{v, status, text})
}
