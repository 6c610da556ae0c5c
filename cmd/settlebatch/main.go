// Command settlebatch takes payment orders, batches them at each cutoff, and delivers every batch exactly once.
//
// Each subcommand has a file. It parses its flags, calls a method of ops.Service and prints the answer; verify.go is
// the shortest example.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	kongcompletion "github.com/jotaen/kong-completion"

	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/rail"
)

type commands struct {
	globals

	Demo         demoCmd         `cmd:"" help:"Show the whole flow, with failures, on local services."`
	Dev          devCmd          `cmd:"" help:"Run local services, serve and consume, with data kept in a folder."`
	Migrate      migrateCmd      `cmd:"" help:"Create or upgrade the tables and topics."`
	Serve        serveCmd        `cmd:"" help:"Run the API, the scheduler, the receipt reader and the reconcile job."`
	Consume      consumeCmd      `cmd:"" help:"Write each batch to a file, once."`
	Gateway      gatewayCmd      `cmd:"" help:"Upload each batch to a bank, once, and read its answers."`
	Import       importCmd       `cmd:"" help:"Take in the orders of a file."`
	Runs         runsCmd         `cmd:"" help:"Follow, hold, release or cancel all the orders of an import or a bulk."`
	Approvals    approvalsCmd    `cmd:"" help:"See, approve or decline what waits for a second person."`
	Controls     controlsCmd     `cmd:"" help:"Show which orders intake holds."`
	Next         nextCmd         `cmd:"" help:"Show what the next cutoff will pay, and what waits for approval."`
	Pause        pauseCmd        `cmd:"" help:"Stop making batches of a payer, a schedule or everything."`
	Resume       resumeCmd       `cmd:"" help:"Lift a pause."`
	Close        closeCmd        `cmd:"" help:"Close a window now."`
	Reconcile    reconcileCmd    `cmd:"" help:"Find stuck batches, say why, and re-publish them."`
	Schedule     scheduleCmd     `cmd:"" help:"Show the next cutoffs."`
	Status       statusCmd       `cmd:"" help:"Show what is pending, on its way and in need of a person."`
	Orders       ordersCmd       `cmd:"" help:"Look up, cancel, hold, release or requeue orders."`
	Batches      batchesCmd      `cmd:"" help:"Look up batches, or deliver one by hand."`
	Bank         bankCmd         `cmd:"" help:"Take in the bank's status reports and statements."`
	Breaks       breaksCmd       `cmd:"" help:"List and resolve where the bank and the book disagree."`
	Report       reportCmd       `cmd:"" help:"Prove a business date, or a range of them, to the cent."`
	Export       exportCmd       `cmd:"" help:"Write every order of a range of days, with its outcome."`
	Gaps         gapsCmd         `cmd:"" help:"Decide about a day that doesn't open where the last one closed."`
	Verify       verifyCmd       `cmd:"" help:"Check every hash, total and sequence against the orders."`
	Audit        auditCmd        `cmd:"" help:"Show who did what, when and why."`
	Events       eventsCmd       `cmd:"" help:"Show what has happened to orders, batches, runs, approvals and breaks."`
	Webhooks     webhooksCmd     `cmd:"" help:"Send events to other services."`
	Participants participantsCmd `cmd:"" help:"Keep the directory of who may pay."`
	DeadLetters  deadLettersCmd  `cmd:"" help:"List and replay the batches that consumers gave up."`
	Restore      restoreCmd      `cmd:"" help:"Fix a book that was restored from a backup."`
	Clock        clockCmd        `cmd:"" help:"Fix a book after the database's clock was wrong."`
	Prune        pruneCmd        `cmd:"" help:"Archive finished batches, and remove their content from the book."`
	Doctor       doctorCmd       `cmd:"" help:"Check the connections, and the settings that the promise rests on."`
	Version      versionCmd      `cmd:"" help:"Show the version, as --version does."`
	Help         helpCmd         `cmd:"" help:"Explain a command, as --help does."`
	Keys         keysCmd         `cmd:"" help:"Manage API keys."`
	Sessions     sessionsCmd     `cmd:"" help:"List and end sign-ins to the console."`
	Roles        rolesCmd        `cmd:"" help:"Give each process only the rights that it needs."`

	Completion kongcompletion.Completion `cmd:"" help:"Show how to complete commands in bash, zsh or fish."`
}

const (
	exitFailed      = 1
	exitUsage       = 2
	exitNeedsPerson = 3
)

// errNeedsPerson ends a command that has already printed what is to be done.
var errNeedsPerson = errors.New("something needs a person")

// usageError is a fault in the flags or settings, rather than in the work.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	err := execute(ctx, args, stdout, stderr)
	if err == nil {
		return 0
	}
	if errors.Is(err, errNeedsPerson) {
		return exitNeedsPerson
	}
	_, _ = fmt.Fprintln(stderr, "settlebatch:", err) // There is nowhere left to report a failure.
	return exitStatus(err)
}

func exitStatus(err error) int {
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		return exitUsage
	}
	switch ops.KindOf(err) {
	case ops.Invalid:
		return exitUsage
	case ops.NeedsApproval:
		return exitNeedsPerson
	default:
		return exitFailed
	}
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var cli commands
	showedHelp := false
	parser, err := kong.New(&cli,
		kong.Name("settlebatch"),
		kong.Description("Takes payment orders, batches them at each cutoff, and delivers every batch exactly once."),
		kong.Writers(stdout, stderr),
		duration.Flags(),
		kong.Vars{"formats": strings.Join(rail.Names(), ","), "default_format": rail.Default},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Exit(func(int) { showedHelp = true }))
	if err != nil {
		return err
	}
	kongcompletion.Register(parser, kongcompletion.WithExitFunc(os.Exit))
	if len(args) == 0 {
		return errors.Join(execute(ctx, []string{"--help"}, stderr, stderr), usagef("name one of these commands"))
	}
	command, err := parser.Parse(withVersionFlag(args))
	if showedHelp {
		return nil
	}
	if err != nil {
		return usageFault(err)
	}
	// These two work even if the settings are broken.
	switch command.Selected().Path() {
	case "help":
		return execute(ctx, append(cli.Help.Command, "--help"), stdout, stderr)
	case "version":
		return cli.Version.Run(&app{globals: cli.globals, stdout: stdout})
	}
	a, err := newApp(cli.globals, stdout, stderr)
	if err != nil {
		return err
	}
	defer a.close()
	if err := a.startTracing(ctx); err != nil {
		return err
	}
	command.BindTo(ctx, (*context.Context)(nil))
	return a.printWaiting(a.explainRefusal(ctx, command.Run(a)))
}
