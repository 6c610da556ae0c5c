package main

type runsCmd struct {
	Hold    runsChangeCmd `cmd:"" help:"Keep a run's orders out of batches."`
	Release runsChangeCmd `cmd:"" help:"Let a run's held orders go with the next cutoff."`
	Cancel  runsChangeCmd `cmd:"" help:"Cancel a run's orders."`
	Requeue runsChangeCmd `cmd:"" help:"Make the next attempt of a run's rejected orders."`
}
