package postgres_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"cordon/policy"
	"cordon/sinks/sinktest"
)

func encoded(t *testing.T, encoding string) *sinktest.DB {
	p := newPlace(t)
	at(p.url).Empty(t).Exec(p.named("CREATE DATABASE {} TEMPLATE template0 ENCODING '" + encoding + "'"))
	return at(server.URL(p.schema)).Start(t, sinktest.PlainTable)
}

func TestDatabaseThatIsNotUTF8StoresAnyLetter(t *testing.T) {
	t.Parallel()
	for encoding, message := range map[string]string{"LATIN1": `\u00e9\ud83d\ude00`, "SQL_ASCII": "é😀"} {
		t.Run(encoding, func(t *testing.T) {
			db := encoded(t, encoding)
			letters := sinktest.AwkwardLetters()
			letters[0].Failure.Message = "é😀"
			sinktest.Check(t, db.Commit(sinktest.WithLetters(db.Change(), letters...)))
			letters[0].Failure.Message = message
			if diff := cmp.Diff(letters, db.Letters()); diff != "" {
				t.Errorf("-want +got:\n%.4000s", diff)
			}

			// The position of a pipeline with such a name must be found again.
			db.Fence = 0
			for range 2 {
				change := db.Change()
				change.Position.Pipeline = "café"
				sinktest.Check(t, db.Commit(change))
			}
		})
	}
}

func TestTextOutsideTheEncodingIsTheRecordsFault(t *testing.T) {
	t.Parallel()
	route := encoded(t, "LATIN1").Route(sinktest.Upsert)
	sinktest.WantFailure(t, route.Refused(1, `{"id":1,"v":"é"}`, `{"id":2,"v":"s3cret😀"}`), policy.Permanent, policy.Schema)
}
