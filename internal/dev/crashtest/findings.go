package crashtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Kind is a way to break the promise.
type Kind string

// These are the kinds of finding.
const (
	Lost          Kind = "orders lost"
	Doubled       Kind = "orders doubled"
	Invented      Kind = "orders invented or altered"
	CreditedTwice Kind = "orders that the bank credited twice"
	PaidAnyway    Kind = "orders paid although cancelled or held"
	BatchedAnyway Kind = "batches made during a pause"
	FalseAnswer   Kind = "answers about a run that were not true"
	WrongOutcome  Kind = "outcomes that differ from the bank's ledger"
	BookUnsound   Kind = "failures of verify or the proof"
	InventedBatch Kind = "batches invented"
	WrongTotal    Kind = "totals that differ"
	Gap           Kind = "gaps in a sequence"
	OutOfOrder    Kind = "batches first sent out of order"
	DeadLettered  Kind = "dead letters"
	Stalled       Kind = "stalls"
	Untested      Kind = "kinds of work that never succeeded"
	Misbehaved    Kind = "other misbehaviour"
)

// Findings counts each kind, and keeps its first case.
type Findings struct {
	mu    sync.Mutex
	count map[Kind]int
	first map[Kind]string
}

func (f *Findings) add(kind Kind, format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == nil {
		f.count = map[Kind]int{}
		f.first = map[Kind]string{}
	}
	f.count[kind]++
	if f.count[kind] == 1 {
		f.first[kind] = fmt.Sprintf(format, args...)
	}
}

// Count is how many of a kind were found.
func (f *Findings) Count(kind Kind) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count[kind]
}

// String has a line for each kind that was found, and is empty if none was.
func (f *Findings) String() string {
	var lines strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(f.count)) {
		fmt.Fprintf(&lines, "%s: %d; the first: %s\n", kind, f.count[kind], f.first[kind])
	}
	return lines.String()
}
