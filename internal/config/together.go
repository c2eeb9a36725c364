package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"

	"cordon/engine"
)

// A placedRoute is a route, and where it was set.
type placedRoute struct {
	Route
	origin origin
}

// A writer is a route, as the checks between routes see it.
type writer struct {
	placedRoute
	run   *Run
	built *engine.Route
	// target is alike for routes into one table.
	target string
}

// checkTogether refuses pipelines and routes that are each right alone.
func checkTogether(runs []*Run, formats Formats) error {
	var writers []writer
	groups := map[string]*Run{}
	for _, run := range runs {
		if other := groups[run.Group]; other != nil {
			return run.Locate(fmt.Errorf("--group %s is that of the pipeline on line %d too; give each its own, or make them routes of one", run.Group, other.origin.line))
		}
		if run.UntilEnd != runs[0].UntilEnd {
			return run.Locate(errors.New("--until-end is set for only some pipelines, so the process would never end; set it for all or for none"))
		}
		groups[run.Group] = run
		settings, err := run.Engine(formats)
		access, accessErr := run.Access()
		if err = cmp.Or(err, accessErr); err != nil {
			return run.Locate(err)
		}
		for i, route := range run.listed {
			w := writer{route, run, &settings.Routes[i], databaseOf(access.URL) + " " + tableOf(route.Table)}
			for j := range writers {
				if err := w.besides(&writers[j]); err != nil {
					return err
				}
			}
			writers = append(writers, w)
		}
	}
	return nil
}

func (w *writer) besides(other *writer) error {
	topic := cmp.Or(w.Topic, w.TopicRegex)
	otherTopic := cmp.Or(other.Topic, other.TopicRegex)
	var err error
	switch sameTopic := w.Topic == other.Topic && w.TopicRegex == other.TopicRegex; {
	case sameTopic && w.run == other.run:
		err = fmt.Errorf("--topic %s has a route on line %d too; a second table needs a pipeline of its own", topic, other.origin.line)
	case w.target != other.target || w.run == other.run: // within a pipeline the engine judges, by the names that the database gives
	case sameTopic && reflect.DeepEqual(w.Mapping, other.Mapping) && reflect.DeepEqual(w.run.Brokers, other.run.Brokers):
		err = fmt.Errorf("the route on line %d takes topic %s to table %s too, so each record would be written twice; remove one", other.origin.line, topic, w.Table)
	default:
		a, b := *w.built, *other.built
		a.Topic, b.Topic = topic, otherTopic
		if err = cmp.Or(a.MayShare(&b, w.Table), b.MayShare(&a, w.Table)); err != nil {
			err = fmt.Errorf("with the route on line %d, %w", other.origin.line, err)
		}
	}
	return w.origin.locate(err)
}

// databaseOf leaves out of a URL what two pipelines into one database may spell differently, such as the user.
func databaseOf(sink string) string {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(sink), ":")
	if strings.HasPrefix(strings.ToLower(scheme), "sqlite") {
		file, _, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "?")
		file, _ = filepath.Abs(file) // without a working folder, the sink fails
		return file
	}
	u, err := url.Parse("sink:" + rest)
	if err != nil {
		return sink
	}
	host := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(u.Host), ":5432"), ":3306")
	query := u.Query()
	return fmt.Sprintf("%q", []string{host, u.Path, query.Get("host"), query.Get("port"), query.Get("dbname"), query.Get("search_path"), query.Get("options")})
}

func tableOf(name string) string {
	name = strings.TrimSpace(name)
	if !strings.ContainsAny(name, "\"`") {
		name = strings.ToLower(name)
	}
	return strings.TrimPrefix(strings.NewReplacer(`"`, "", "`", "").Replace(name), "public.")
}
