// Command failovertest puts settlebatch through failovers of a Patroni cluster. Run it from the module's folder.
package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"example.com/settlebatch/internal/dev/crashtest"
	"example.com/settlebatch/internal/format/duration"
)

type flags struct {
	Seed      uint64 `default:"1" help:"Fixes the orders."`
	Failovers uint   `xor:"count" help:"How many failovers; by default, one of each kind."`
	Only      string `xor:"kinds" placeholder:"REGEXP" help:"Choose among kill, freeze, switchover and cut-off."`
	Async     bool   `xor:"count,kinds" help:"Lose paid batches to an asynchronous standby, and follow the runbook."`
	Sabotage  string `placeholder:"NAME" help:"Build in one of the crash test's flaws, such as no-guard."`

	TTL          time.Duration `default:"20s" help:"Patroni's ttl."`
	LoopWait     time.Duration `default:"2s" help:"Patroni's loop_wait."`
	RetryTimeout time.Duration `default:"5s" help:"Patroni's retry_timeout."`
}

const description = "Fails PostgreSQL over under load, and checks that every order took effect exactly once."

func main() {
	var f flags
	cli := kong.Parse(&f, kong.Description(description), duration.Flags())
	cli.FatalIfErrorf(f.run())
}

func (f flags) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "settlebatch-failovertest-")
	if err != nil {
		return err
	}
	report, err := crashtest.RunFailovers(ctx, crashtest.FailoverConfig{
		Config: crashtest.Config{
			Seed:     f.Seed,
			Faults:   int(f.Failovers),
			Brokers:  1,
			Only:     f.Only,
			Sabotage: f.Sabotage,
			Patience: 2 * time.Minute,
			Root:     root,
			Dir:      dir,
			Progress: os.Stderr,
		},
		Asynchronous: f.Async,
		TTL:          f.TTL,
		LoopWait:     f.LoopWait,
		RetryTimeout: f.RetryTimeout,
	})
	if err != nil {
		return fmt.Errorf("%w\n%sThe logs are in %s", err, report.Findings.String(), dir)
	}
	f.printSummary(report)
	if findings := report.Findings.String(); findings != "" {
		fmt.Print(findings)
		return fmt.Errorf("the promise was broken; the logs and files are in %s", dir)
	}
	fmt.Println("None lost, doubled or invented.")
	return os.RemoveAll(dir)
}

func (f flags) printSummary(r *crashtest.FailoverReport) {
	fmt.Printf("%d orders in %d files, in %s.\n", r.Orders, r.Files, r.Took.Round(time.Second))
	if f.Async {
		fmt.Printf("The failover lost %d batches, and the guard froze their %d payers.\n",
			r.LostBatches, r.FrozenPayers)
		return
	}
	elections, pauses := map[string][]time.Duration{}, map[string][]time.Duration{}
	for _, failover := range r.Failovers {
		elections[failover.Kind] = append(elections[failover.Kind], failover.Election)
		pauses[failover.Kind] = append(pauses[failover.Kind], failover.Pause)
	}
	fmt.Printf("With ttl %s, loop_wait %s and retry_timeout %s:\n", f.TTL, f.LoopWait, f.RetryTimeout)
	fmt.Println("KIND        FAILOVERS  MEDIAN ELECTION  MEDIAN PAUSE  WORST PAUSE")
	for _, kind := range slices.Sorted(maps.Keys(pauses)) {
		fmt.Printf("%-10s  %9d  %13.1f s  %10.1f s  %9.1f s\n", kind, len(pauses[kind]),
			median(elections[kind]).Seconds(), median(pauses[kind]).Seconds(), slices.Max(pauses[kind]).Seconds())
	}
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
