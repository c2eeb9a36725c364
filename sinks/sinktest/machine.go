package sinktest

import (
	"testing"

	"cordon/policy"
	"cordon/sinks"
)

const orders = "CREATE TABLE t (id integer PRIMARY KEY, state text, v text); INSERT INTO t VALUES (1, 'new', 'x'), (2, NULL, 'x')"

func (s suite) TestLegalTransitions(t *testing.T) {
	numbers := sinks.Meaning{Semantics: policy.StateMachine, StateColumn: "state",
		Machine: policy.Machine{Initial: []string{"0"}, Transitions: []policy.Transition{{From: "0", To: "-1"}}}}
	quotes := sinks.Meaning{Semantics: policy.StateMachine, StateColumn: "state", Machine: policy.Machine{Initial: []string{`it's \ 100%d`}}}
	s.Tell(t, Story{Name: "text", Schema: orders, Meaning: Machine, Want: "1|sent|y; 2|new|z; 3|new|NULL", Records: `
		{"id":1,"state":"paid"}
		{"id":2,"v":"z"}
		{"id":1,"state":"paid","v":"y"}
		{"id":3,"state":"new"}
		{"id":2,"state":"new"}
		{"id":1,"state":"sent"}
		{"id":3,"state":"paid"}
		-{"id":3}
		{"id":3,"state":"new"}`,
	}, Story{Name: "default", Schema: "CREATE TABLE t (id integer PRIMARY KEY, state text DEFAULT 'new')", Meaning: Machine, Want: "1|paid; 2|new", Records: `
		{"id":1}
		{"id":2,"state":"new"}
		{"id":1,"state":"paid"}`,
	}, Story{Name: "integer", Schema: "CREATE TABLE t (id integer PRIMARY KEY, state integer)", Meaning: numbers, Want: "1|-1", Records: `
		{"id":1,"state":0}
		{"id":1,"state":-1}`,
	}, Story{Name: "quotes", Schema: orders, Meaning: quotes, Want: `1|new|x; 2|it's \ 100%d|x`, Records: `{"id":2,"state":"it's \\ 100%d"}`})
}

func (s suite) TestIllegalTransitions(t *testing.T) {
	db := s.Start(t, orders)
	route := db.Route(Machine)
	for record, move := range map[string]policy.Transition{
		`{"id":1,"state":"sent"}`:   {From: "new", To: "sent"},
		`{"id":1,"state":"s3cret"}`: {From: "new", To: Secret},
		`{"id":1,"state":null}`:     {From: "new"},
		`{"id":2,"state":"paid"}`:   {To: "paid"},
		`{"id":3,"state":"paid"}`:   {To: "paid"},
		`{"id":3,"v":"stateless"}`:  {},
		`{"id":4,"state":"sent"}`:   {From: "new", To: "sent"},
	} {
		records := []string{`{"id":4,"state":"new"}`, record, `{"id":5,"state":"new"}`}
		rejection := route.Refused(1, records...)
		WantFailure(t, rejection, policy.Permanent, policy.IllegalTransition)
		wantSame(t, policy.IllegalMove("state", move.From, move.To), rejection.Failure)
	}
	db.WantTable("1|new|x; 2|NULL|x")
}
