package main

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestCommandsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.produce(&kgo.Record{Topic: r.name, Key: []byte("a "), Value: []byte(`{"id":"a","balance":"ten"}`)})
	d := r.serve()
	d.expectLines(1, "[INFO]", "console", "http://"+d.addr)
	d.awaitLine("diverted")

	d.do(fine, "cordon status --admin 'http://%s/console/letters?status=held'", d.addr).says("1 diverted")
	d.do(failed, "cordon status --admin 8472").says("give HOST:PORT")
	d.do(fine, "cordon letters list --topic '%s ' --key 'a '", r.name).says("schema/wrong_type/balance")
	d.do(failed, "cordon skip --offset ' ' --reason x --yes").says("what follows --offset is empty")
	d.do(fine, `echo '{"id":"a","balance":10}' | cordon edit 1 --value-file - --yes`).says("1 edited")
	d.do(failed, "cordon reconcile --source sqlite:nothing.db --query 'SELECT 1' --reason x").says("cannot connect to --source")
	d.do(failed, `printf '{\n"id": "a"\n}' | cordon check --records - --table t --semantics upsert`).says("one record a line")
}
