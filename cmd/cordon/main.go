// Command cordon moves Kafka topics into database tables. It sets bad records
// aside without breaking the order of their key, and waits out outages without
// setting anything aside.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"cordon/internal/complete"
)

func main() {
	args := respell(os.Args[1:])
	if args[0] == complete.Command { // a line that is half typed would not parse
		exitOn(complete.Answer(os.Stdout, newParser().Model.Node, args[1:]))
		return
	}
	ctx := context.Background()
	switch args[0] {
	case "run", "demo", "bench":
		// The other commands have nothing to finish, and a signal must end them at a question too.
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
		// A second signal ends the process at once, which is safe too.
		context.AfterFunc(ctx, stop)
	case "check": // which takes whatever run takes
	default:
		exitOn(checkFilled(args))
	}
	command, err := newParser().Parse(args)
	exitOn(err)
	command.BindTo(ctx, (*context.Context)(nil))
	exitOn(command.Run())
}
