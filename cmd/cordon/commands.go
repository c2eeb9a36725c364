package main

import (
	"github.com/alecthomas/kong"

	"cordon/internal/config"
	"cordon/internal/ops"
)

type commands struct {
	Run    runCommand    `cmd:"" help:"Move topics into tables."`
	Check  checkCommand  `cmd:"" help:"Try the flags of run on real records, and change nothing."`
	Bench  benchCommand  `cmd:"" help:"Measure how fast the database takes real records, in a scratch table, and save a profile."`
	Plan   planCommand   `cmd:"" help:"Say what a load needs, from a profile or an instance's metrics. Exits 2 if it cannot be carried."`
	Ledger ledgerCommand `cmd:"" help:"Print the ledger's tables and grants, or migrate it."`
	Demo   demoCommand   `cmd:"" help:"See cordon at work, with nothing else installed."`

	Status  statusCommand  `cmd:"" group:"See" help:"Show each partition, and the letters in sum."`
	Letters lettersCommand `cmd:"" group:"See" help:"Look at the records that were set aside."`
	Verify  verifyCommand  `cmd:"" group:"See" help:"Account for every record read. Exits 2 on an open letter or an unexplained record."`
	Jobs    jobsCommand    `cmd:"" group:"See" help:"Follow and steer the changes that were asked for."`
	Audit   auditCommand   `cmd:"" group:"See" help:"Show who changed what, when and why."`

	Replay    replayCommand    `cmd:"" group:"Act" help:"Apply diverted letters, and then the records held behind them."`
	Edit      editCommand      `cmd:"" group:"Act" help:"Give letters the value to be replayed with."`
	Discard   discardCommand   `cmd:"" group:"Act" help:"Close letters without applying them, and release what they held. Needs --reason."`
	Reconcile reconcileCommand `cmd:"" group:"Act" help:"Write rows from the source of truth, and close the letters they cover. Needs --reason."`
	Erase     eraseCommand     `cmd:"" group:"Act" help:"Wipe a key's data from the ledger. Needs --reason."`
	Skip      skipCommand      `cmd:"" group:"Act" help:"Make a letter of the record that a partition is stuck at. Needs --reason."`
	Seek      seekCommand      `cmd:"" group:"Act" help:"Move partitions to an offset or a time. Needs --reason."`
	Pause     pauseCommand     `cmd:"" group:"Act" help:"Stop reading partitions."`
	Resume    resumeCommand    `cmd:"" group:"Act" help:"Go on reading partitions."`

	Version    versionCommand    `cmd:"" help:"Print the version and the formats it stores."`
	Completion completionCommand `cmd:"" help:"Print the script that completes commands and flags in a shell."`
	Reference  referenceCommand  `cmd:"" hidden:"" help:"Print the flags of run as Markdown."`
}

func newParser() *kong.Kong {
	options := []kong.Option{kong.Name("cordon"), kong.Vars{"replay_rate": number(ops.DefaultRate)},
		kong.Vars{"margin": ops.DefaultMargin, "profile": defaultProfile}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}),
		kong.Description("Moves Kafka topics into database tables, exactly once, and sets bad records aside without breaking their key's order.")}
	// Only these take variables. One left in a shell must not choose letters, or answer --yes.
	return kong.Must(new(commands), append(options, config.Parsing("run", "check", "bench", "ledger")...)...)
}
