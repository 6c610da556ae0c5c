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
	"slices"
	"syscall"
)

type options struct {
	only         *regexp.Regexp
	runs, orders int
	// against is the absolute path of another settlebatch binary, or empty.
	against string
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

func parseOptions() (o options, err error) {
	only := flag.String("only", "", "run the trials whose names match this regular expression")
	against := flag.String("against", "", "also run each chosen close and intake with this other settlebatch `binary`")
	flag.IntVar(&o.runs, "runs", 3, "runs of each trial; the median is reported")
	flag.IntVar(&o.orders, "orders", 1_000_000,
		"orders in a trial, a multiple of 20,000; the growth trials and the console use ten times as many")
	flag.Parse()

	if o.runs < 1 {
		return o, errors.New("--runs must be above zero")
	}
	if o.orders < 1 || o.orders%(2*ordersPerCall) != 0 {
		return o, errors.New("--orders must be a multiple of 20,000")
	}
	o.only, err = regexp.Compile(*only)
	if err != nil {
		return o, fmt.Errorf("--only: %w", err)
	}
	if *against != "" {
		o.against, err = findBinary(*against)
		if err != nil {
			return o, fmt.Errorf("--against: %w", err)
		}
	}
	return o, nil
}

func run(ctx context.Context) (err error) {
	o, err := parseOptions()
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(trials(o.orders), func(t trial) bool { return !o.only.MatchString(t.name) })
	if o.against != "" && len(againstGoals(chosen)) == 0 {
		return errors.New("--against compares closes and intake, and --only chooses none; try --only '^(close|bulk)$'")
	}

	r := &rig{templates: map[templateKey]*site{}}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.start(ctx); err != nil {
		return err
	}
	if o.against != "" {
		if err := describeBuilds(os.Stdout, r.ownBinary(), o.against); err != nil {
			return err
		}
	}
	measured, err := measureAll(ctx, r, chosen, o)
	if err != nil {
		return err
	}
	report(os.Stdout, slices.Concat(goals, againstGoals(chosen)), measured)
	return nil
}

// measureAll has the contenders take turns, so a slow minute of the machine doesn't fall on one of them alone.
func measureAll(ctx context.Context, r *rig, chosen []trial, o options) (samples, error) {
	all := samples{}
	for run := 1; run <= o.runs; run++ {
		for _, t := range withOtherBinary(chosen, o.against, run) {
			measured, err := r.try(ctx, t)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", t.name, err)
			}
			fmt.Fprintf(os.Stderr, "run %d  %-26s %s\n", run, t.name, measured)
			all.add(t.name, measured)
		}
	}
	return all, nil
}
