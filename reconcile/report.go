package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/settlement"
)

// Cause is why a batch is stuck.
type Cause string

// Causes of a batch that no broker has acknowledged.
const (
	NeverSent         Cause = "never_sent"
	BrokerUnreachable Cause = "broker_unreachable"
	RefusedByBroker   Cause = "refused_by_broker"
	// BeingSent is in the hands of a process that is still at work.
	BeingSent Cause = "being_sent"
	// BehindAnother waits for an earlier batch of its payer.
	BehindAnother Cause = "behind_another"
)

// Causes of a batch that is published but not confirmed.
const (
	// NotReached is on the topic, ahead of the consumer. Another copy would not help.
	NotReached       Cause = "not_reached"
	PassedNoReceipt  Cause = "passed_no_receipt"
	AgedOff          Cause = "aged_off"
	LostByKafka      Cause = "lost_by_kafka"
	DeadLettered     Cause = "dead_lettered"
	ReceiptDisagrees Cause = "receipt_disagrees"
	// Skipped was published before a required group began. That group will never take a copy.
	Skipped Cause = "skipped"
)

// Causes after a restore from a backup.
const (
	// UnknownToBook is on the topic but not in the book. It freezes its payer.
	UnknownToBook Cause = "unknown_to_book"
	PayerFrozen   Cause = "payer_frozen"
)

// Requested is the cause given for a batch that an operator named.
const Requested Cause = "requested"

// Action is what a run did about a batch.
type Action string

// The actions.
const (
	Republished    Action = "republished"
	WouldRepublish Action = "would_republish"
	// Failed means that it was to be re-published, but got no acknowledgment.
	Failed Action = "failed"
	// Waiting means that the batch needs only time.
	Waiting Action = "waiting"
	// None means that another copy would not help.
	None Action = "none"
)

// Stuck is one batch in a report.
type Stuck struct {
	ID         string `json:"id"`
	Payer      string `json:"payer"`
	OrderCount int    `json:"order_count"`
	Currency   string `json:"currency"`
	// Total is a plain decimal.
	Total string `json:"total"`
	// Status is the batch's status before the run acted.
	Status settlement.Status `json:"status"`
	// AgeSeconds is the time since the batch was made.
	AgeSeconds int64 `json:"age_seconds"`
	Cause      Cause `json:"cause"`
	// Why is the cause in words.
	Why    string `json:"why"`
	Action Action `json:"action"`
	// Error is what Kafka said, or why it could not be asked.
	Error string `json:"error,omitempty"`
	// NextStep is set when the batch needs a person.
	NextStep string `json:"next_step,omitempty"`
}

// Total is the sum of a report's batches in one currency.
type Total struct {
	Currency string `json:"currency"`
	Orders   int64  `json:"orders"`
	// Total is a plain decimal.
	Total string `json:"total"`
}

// Report is what a run found and did.
type Report struct {
	DryRun  bool    `json:"dry_run"`
	Batches []Stuck `json:"batches"`
	Totals  []Total `json:"totals"`
	// NeedsPerson is true if any batch has a NextStep.
	NeedsPerson bool `json:"needs_person"`
	// More is true if there were more stuck batches than one run takes.
	More bool `json:"more"`
	// ReceiptsError is why the newest receipts could not be read.
	ReceiptsError string `json:"receipts_error,omitempty"`
	// KafkaUnreachable is true if a run with a KafkaPatience found Kafka silent or down.
	KafkaUnreachable bool `json:"-"`
}

// Version changes whenever a dry run would send other batches. See Options.IfVersion.
func (r Report) Version() string {
	var toSend []string
	for _, batch := range r.Batches {
		if batch.Action == WouldRepublish {
			toSend = append(toSend, fmt.Sprint(batch.ID, " ", batch.Status))
		}
	}
	slices.Sort(toSend)
	return settlement.Digest([]byte(strings.Join(toSend, "\n")))
}

// Count is the number of batches with the given action.
func (r Report) Count(action Action) (n int) {
	for _, batch := range r.Batches {
		if batch.Action == action {
			n++
		}
	}
	return n
}

func (p *pass) report(found []*candidate) Report {
	report := Report{DryRun: p.DryRun, Batches: []Stuck{}, Totals: []Total{}, More: len(found) >= maxPerRun}
	if p.topic.err != nil {
		report.ReceiptsError = p.topic.err.Error()
		report.KafkaUnreachable = p.gaveUpOnKafka()
	}
	var totals tally.Totals
	for _, c := range found {
		if c.sentByAnother {
			continue
		}
		report.Batches = append(report.Batches, c.Stuck)
		report.NeedsPerson = report.NeedsPerson || c.NextStep != ""
		totals.Add(c.OrderCount, c.facts.Total)
	}
	for _, total := range totals.List() {
		report.Totals = append(report.Totals, Total(total))
	}
	return report
}
