package main

import "context"

// usualPayers is how many payers the orders have, unless a trial's name says otherwise.
const usualPayers = 100

// measure times one contender once, on a site of its own, and checks that every order arrived.
type measure func(context.Context, *site) (figures, error)

// trial is a named measurement.
type trial struct {
	name string
	run  measure
	// from is what the site's database starts with.
	from seed
	// compared marks the trials of settlebatch's own close and intake, with no controls. --against repeats these.
	compared bool
	// otherBinary does all of settlebatch's work in this trial. If it is empty, this checkout's build does.
	otherBinary string
}

// trials lists every trial, for n orders.
func trials(n int) []trial {
	return []trial{
		closeTrial("close", n, usualPayers),
		eventsOff("close", timeClose(n), pendingOrders(n, usualPayers)),
		{name: "close/read", run: readInOrder(n, usualPayers), from: pendingOrders(n, usualPayers)},
		{name: "close/scan", run: scanUnordered(n), from: pendingOrders(n, usualPayers)},
		{name: "close/textbook", run: textbookClose(n, usualPayers), from: textbookOrders(n, usualPayers)},
		closeTrial("close/1-payer", n, 1),
		closeTrial("close/10000-payers", n, 10_000),
		eventsOff("close/10000-payers", timeClose(n), pendingOrders(n, 10_000)),
		{name: "events/read", run: readEvents(n), from: pendingOrders(n, usualPayers)},
		{name: "bulk", run: bulkIntake(n), from: emptyBook, compared: true},
		eventsOff("bulk", bulkIntake(n), emptyBook),
		{name: "bulk/copy", run: plainCopy(n), from: emptyBook},
		{name: "controls/none", run: bulkUnderControls(n, noControls, 0), from: knownAccounts},
		{name: "controls/all", run: bulkUnderControls(n, allControls, n), from: knownAccounts},
		{name: "controls/passing", run: bulkUnderControls(n, selectiveControls, 0), from: knownAccounts},
		{name: "single", run: singlePosts, from: emptyBook, compared: true},
		eventsOff("single", singlePosts, emptyBook),
		{name: "single/pgbench", run: pgbench, from: emptyBook},
		{name: "flow", run: ourFlow(n), from: emptyBook},
		{name: "flow/river", run: riverFlow(n / 2), from: emptyBook},
		{name: "flow/outbox", run: outboxFlow(n, withoutInbox), from: emptyBook},
		{name: "flow/outbox-inbox", run: outboxFlow(n, withInbox), from: emptyBook},
		{name: "latency", run: latency(n), from: pendingOrders(n, usualPayers)},
		closeTrial("growth/close", 10*n, usualPayers),
		{name: "growth/new", run: dailyJobs(0), from: emptyBook},
		{name: "growth/old", run: dailyJobs(10 * n), from: oldBook(10 * n)},
		{name: "console", run: consolePages(10 * n), from: busyMonth(10 * n)},
		{name: "idle", run: idle, from: emptyBook},
	}
}

func closeTrial(name string, n, payers int) trial {
	return trial{name: name, run: timeClose(n), from: pendingOrders(n, payers), compared: true}
}
