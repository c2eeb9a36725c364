package decode

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/internal/testenv"
	"cordon/sinks"
)

// A value is rounded here and then sent in binary, so the database cannot correct it.
func TestRoundingAgreesWithPostgres(t *testing.T) {
	pg, err := testenv.StartPostgres(testenv.PostgresOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer pg.Close()
	ctx := t.Context()
	conn, err := pgx.Connect(ctx, pg.URL("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	compare := func(t *rapid.T, c sinks.Column, text, expression string) {
		var want string
		err := conn.QueryRow(ctx, "SELECT ("+expression+")::text", pgx.QueryExecModeSimpleProtocol, text).Scan(&want)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "22003" {
			want = "!out_of_range"
		} else if err != nil {
			t.Fatal(err)
		}
		wantOutcome(t, fitted(t, c, strconv.Quote(text)), want)
	}
	// PostgreSQL reads a fraction as a float, so it settles an exact tie in the seventh digit by chance.
	moments := rapid.StringMatching(`(1969|1999|2000|2031)-(01-01|12-31) (00:00:00|23:59:59)\.([04599]{1,6}|[04599]{6}[0-9][1-9])(Z|\+05:30|-08)`)
	property.Check(t, func(t *rapid.T) {
		precision, scale := rapid.IntRange(1, 24).Draw(t, "precision"), rapid.IntRange(-6, 10).Draw(t, "scale")
		compare(t, decimalOf(precision, scale), someNumber.Draw(t, "number"), fmt.Sprintf("$1::numeric(%d,%d)", precision, scale))
		compare(t, numeric, someNumber.Draw(t, "unbounded"), "$1::numeric")
		scale = rapid.IntRange(0, 6).Draw(t, "digits")
		compare(t, sinks.Column{Kind: sinks.Timestamp, Scale: scale}, moments.Draw(t, "moment"), fmt.Sprintf("$1::timestamptz(%d) AT TIME ZONE 'UTC'", scale))
	})
}
