package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// goal compares two figures, or one with a fixed limit. A figure's name is its trial's, then its own, and ends in its unit.
type goal struct {
	work, ours, against, theirs string
	atLeast, atMost             float64
}

var goals = []goal{
	{"cutoff to last ack, 100 payers", "close s", "reading the same rows", "close/read s", 0, 3},
	{"the same", "close s", "a parallel scan, in no order", "close/scan s", 0, 0},
	{"the same", "close orders/s", "the textbook close", "close/textbook orders/s", 4, 0},
	{"the same, 1 payer", "close/1-payer s", "100 payers", "close s", 0, 2},
	{"the same, 10,000 payers", "close/10000-payers s", "100 payers", "close s", 0, 4},
	{"bulk intake", "bulk orders/s", "COPY", "bulk/copy orders/s", 0.7, 0},
	{"single POSTs, 64 clients", "single orders/s", "pgbench", "single/pgbench orders/s", 0.8, 0},
	{"intake to consumed", "flow orders/s", "River", "flow/river orders/s", 2.5, 0},
	{"the same", "flow orders/s", "an outbox", "flow/outbox orders/s", 3, 0},
	{"the same", "flow orders/s", "an outbox and an inbox", "flow/outbox-inbox orders/s", 0, 0},
	{"p99 of a POST during a close", "latency closing ms", "no close", "latency quiet ms", 0, 3},
	{"closing ten times the orders", "growth/close s", "the first row", "close s", 0, 12},
	{"its peak memory", "growth/close MB", "", "", 0, 300},
	{"old book: closing 10,000", "growth/old close ms", "a new book", "growth/new close ms", 0, 1.5},
	{"old book: `reconcile`", "growth/old reconcile ms", "a new book", "growth/new reconcile ms", 0, 1.5},
	{"old book: `status`", "growth/old status ms", "a new book", "growth/new status ms", 0, 1.5},
	{"old book: an order by HTTP", "growth/old http ms", "a new book", "growth/new http ms", 0, 1.5},
	{"old book: an order by SQL view", "growth/old view ms", "a new book", "growth/new view ms", 0, 1.5},
	{"idle `serve`, of one core", "idle %", "", "", 0, 1},
}

// report prints a Markdown row for each goal whose trials were run.
func report(w io.Writer, samples map[string][]float64) {
	fmt.Fprintln(w, "| work | settlebatch | beside | its figure | ratio | goal |\n|---|--:|---|--:|--:|---|")
	for _, g := range goals {
		if samples[g.ours] == nil || g.theirs != "" && samples[g.theirs] == nil {
			continue
		}
		ours := percentile(samples[g.ours], 50)
		judged, theirs, ratio := ours, "", ""
		if g.theirs != "" {
			base := percentile(samples[g.theirs], 50)
			judged, theirs = ours/base, withUnit(base, g.theirs)
			ratio = fmt.Sprintf("%.2f", judged)
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s |\n", g.work, withUnit(ours, g.ours), g.against, theirs, ratio, g.verdict(judged))
	}
}

func (g goal) verdict(value float64) string {
	text, met := fmt.Sprint("≤ ", g.atMost), value <= g.atMost
	if g.atLeast > 0 {
		text, met = fmt.Sprint("≥ ", g.atLeast), value >= g.atLeast
	} else if g.atMost == 0 {
		return "none"
	}
	if !met {
		return text + ", **missed**"
	}
	return text
}

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}

// withUnit gives three significant digits.
func withUnit(value float64, name string) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", value), 64) // it was just printed
	text := strconv.FormatFloat(rounded, 'f', -1, 64)
	if rounded >= 1000 {
		text = text[:len(text)-3] + "," + text[len(text)-3:]
	}
	return text + " " + name[strings.LastIndex(name, " ")+1:]
}

func (f figures) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		parts = append(parts, fmt.Sprintf("%.6g %s", f[name], name))
	}
	return strings.Join(parts, ", ")
}
