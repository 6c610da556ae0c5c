// Command bench measures settlebatch beside the alternatives, on servers that it starts itself.
// Run it from this folder, on Linux. docs/performance.md explains each row.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"
)

// figures are what one run of a trial measured, by name.
type figures map[string]float64

// trial measures one contender once, on a site of its own, and checks that every order arrived.
type trial struct {
	name string
	run  func(context.Context, *site) (figures, error)
	// from is what the site's database starts with.
	from stock
}

func trials(n int) []trial {
	return []trial{
		{"close", closeOf(n), ordersIn(n, 100)},
		{"close/read", readInOrder(n, 100), ordersIn(n, 100)},
		{"close/scan", scanUnordered(n), ordersIn(n, 100)},
		{"close/textbook", textbookClose(n, 100), textbookOrders(n, 100)},
		{"close/1-payer", closeOf(n), ordersIn(n, 1)},
		{"close/10000-payers", closeOf(n), ordersIn(n, 10_000)},
		{"bulk", bulkIntake(n), emptyBook},
		{"bulk/copy", plainCopy(n), emptyBook},
		{"single", singlePosts, emptyBook},
		{"single/pgbench", pgbench, emptyBook},
		{"flow", ourFlow(n), emptyBook},
		{"flow/river", riverFlow(n / 2), emptyBook},
		{"flow/outbox", outboxFlow(n, false), emptyBook},
		{"flow/outbox-inbox", outboxFlow(n, true), emptyBook},
		{"latency", latency(n), ordersIn(n, 100)},
		{"growth/close", closeOf(10 * n), ordersIn(10*n, 100)},
		{"growth/new", smallJobs(0), emptyBook},
		{"growth/old", smallJobs(10 * n), oldBook(10 * n)},
		{"idle", idle, emptyBook},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	only := flag.String("only", "", "run the trials whose names match this regular expression")
	runs := flag.Int("runs", 3, "runs of each trial; the median is reported")
	orders := flag.Int("orders", 1_000_000, "orders in a trial, a multiple of 20,000; the growth trials use ten times as many")
	flag.Parse()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("--only: %w", err)
	} else if *runs < 1 || *orders < 1 || *orders%(2*callOrders) != 0 {
		return errors.New("--runs must be above zero, and --orders a multiple of 20,000")
	}

	r := &rig{stocks: map[string]*site{}}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.start(ctx); err != nil {
		return err
	}
	// Contenders take turns, so a slow minute of the machine doesn't fall on one of them alone.
	samples := map[string][]float64{}
	for run := 1; run <= *runs; run++ {
		for _, t := range trials(*orders) {
			if !wanted.MatchString(t.name) {
				continue
			}
			measured, err := r.try(ctx, t)
			if err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			fmt.Fprintf(os.Stderr, "run %d  %-20s %s\n", run, t.name, measured)
			for name, value := range measured {
				samples[t.name+" "+name] = append(samples[t.name+" "+name], value)
			}
		}
	}
	report(os.Stdout, samples)
	return nil
}
