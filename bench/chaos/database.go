package main

import (
	"context"
	"database/sql"
	"fmt"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver

	"cordon/bench/chaos/checker"
	"cordon/internal/testenv"
)

// All tables have the same columns. The state is for state machines, and the marks for patches.
const columns = `id bigint NOT NULL, serial bigint NOT NULL, amount bigint NOT NULL, times bigint NOT NULL,
	sound integer CHECK (sound = 1), state varchar(16) NOT NULL DEFAULT '',
	mark_0 bigint NOT NULL DEFAULT 0, mark_1 bigint NOT NULL DEFAULT 0, mark_2 bigint NOT NULL DEFAULT 0, mark_3 bigint NOT NULL DEFAULT 0`

type server interface {
	Addr() string
	Start() error
	Crash() error
}

// A database is a server with its default, durable settings.
type database struct {
	server server
	db     *sql.DB
	sink   string
	// commit is what a COMMIT looks like on the wire.
	commit []byte
	// countSessions counts the connections of everyone else.
	countSessions string
	// counter is the type of a column that numbers rows.
	counter string
	// afterWrites takes a table, and a statement to run after each write of one of its rows.
	afterWrites string
}

var databases = map[string]func(context.Context, *testenv.Lab) (*database, error){
	"postgres": startPostgres,
	"mariadb":  startMariaDB,
}

func startPostgres(_ context.Context, lab *testenv.Lab) (*database, error) {
	postgres, err := lab.StartPostgres()
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("pgx", postgres.URL("postgres"))
	if err != nil {
		return nil, err
	}
	return &database{
		server:        postgres,
		db:            db,
		sink:          postgres.URL("postgres"),
		commit:        []byte("COMMIT\x00"),
		countSessions: "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'",
		counter:       "bigserial",
		afterWrites: `CREATE FUNCTION audit_%[1]s() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN %[2]s; RETURN NULL; END';
			CREATE TRIGGER audit AFTER INSERT OR UPDATE ON %[1]s FOR EACH ROW EXECUTE FUNCTION audit_%[1]s();`,
	}, nil
}

func startMariaDB(ctx context.Context, lab *testenv.Lab) (*database, error) {
	maria, err := lab.StartMySQL()
	if err != nil {
		return nil, err
	}
	root := maria.Connect("")
	defer root.Close()
	if _, err := root.ExecContext(ctx, "CREATE DATABASE chaos CHARACTER SET utf8mb4"); err != nil {
		return nil, err
	}
	return &database{
		server:        maria,
		db:            maria.Connect("chaos"),
		sink:          maria.URL("chaos"),
		commit:        []byte("COMMIT;"),
		countSessions: "SELECT count(*) - 1 FROM information_schema.processlist WHERE user = 'root'",
		counter:       "bigint AUTO_INCREMENT",
		afterWrites: `CREATE TRIGGER %[1]s_inserts AFTER INSERT ON %[1]s FOR EACH ROW %[2]s;
			CREATE TRIGGER %[1]s_updates AFTER UPDATE ON %[1]s FOR EACH ROW %[2]s;`,
	}, nil
}

// createTables makes a route's table and its history, which for an append are one.
func (d *database) createTables(ctx context.Context, route checker.Route) error {
	var script string
	if route.History != "" {
		script += fmt.Sprintf("CREATE TABLE %s (number %s PRIMARY KEY, %s);", route.History, d.counter, columns)
	}
	if route.History != route.Name {
		script += fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (id));", route.Name, columns)
	}
	if route.History != "" && route.History != route.Name {
		copyRow := "INSERT INTO " + route.History + " (id, serial, amount, times, state) VALUES (NEW.id, NEW.serial, NEW.amount, NEW.times, NEW.state)"
		script += fmt.Sprintf(d.afterWrites, route.Name, copyRow)
	}
	_, err := d.db.ExecContext(ctx, script)
	return err
}

// progress is how many records the ledger has read, and how many letters are open.
type progress struct{ read, open int64 }

func (d *database) progress(ctx context.Context) (p progress, _ error) {
	err := d.db.QueryRowContext(ctx, `SELECT coalesce(sum(next_offset), 0),
		(SELECT count(*) FROM cordon_letters WHERE closed_at IS NULL) FROM cordon_positions`).Scan(&p.read, &p.open)
	return p, err
}
