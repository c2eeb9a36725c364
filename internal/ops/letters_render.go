package ops

import (
	"context"
	"time"

	"cordon/engine/decode"
	"cordon/policy"
	"cordon/sinks"
)

// registryPatience keeps letters readable, as bytes, while the registry is down.
const registryPatience = 2 * time.Second

// views returns letters as operators get them, with JSON beside each value that has a schema in a registry.
func (s *Service) views(ctx context.Context, letters []sinks.Letter) []Letter {
	ctx, cancel := context.WithTimeout(ctx, registryPatience)
	defer cancel()
	views, renderers := make([]Letter, len(letters)), map[string]*decode.Renderer{}
	for i := range letters {
		l, route := &letters[i], s.route(letters[i].Topic)
		// What has crashed a decoder must not be decoded for a look at it.
		views[i] = s.view(l)
		if l.SchemaID == "" || route == nil || s.readOnly || l.Failure.Class == policy.Crash {
			continue
		}
		if renderers[l.Topic] == nil {
			renderers[l.Topic] = decode.NewRenderer(route.Decoding, route.Meaning.Semantics)
		}
		var err error
		if views[i].Parsed, err = renderers[l.Topic].JSON(ctx, l.Current()); err != nil {
			cancel()
		}
	}
	return views
}
