package reconcile

import (
	"fmt"
	"strings"
	"time"
)

const (
	stepReachKafka = "Bring Kafka back, or check SETTLEBATCH_KAFKA_BROKERS, and run reconcile again; serve also retries by itself."
	stepRestore    = "Run `settlebatch restore check`, and follow docs/restore.md."
	stepMendTopic  = "Mend what the broker names (a missing topic, its max.message.bytes, or a permission) and run reconcile again."
)

// diagnose gives each batch its cause, and marks with WouldRepublish those to send.
// found is in order of payer and sequence.
func (p *pass) diagnose(found []*candidate) {
	var head *candidate // the payer's first unsent batch
	for _, c := range found {
		switch {
		case p.frozen[c.Payer]:
			c.freeze()
		case len(p.BatchIDs) > 0:
			c.Cause, c.Why, c.Action = Requested, "asked for", WouldRepublish
		case !c.unsent:
			p.diagnoseUnconfirmed(c)
		case head != nil && head.Payer == c.Payer:
			c.Cause, c.Why, c.Action = BehindAnother, "behind "+head.ID, head.Action
		default:
			head = c
			p.diagnoseUnsent(c)
		}
	}
}

func (c *candidate) freeze() {
	c.Cause, c.Why, c.Action, c.NextStep = PayerFrozen, "its payer is frozen", None, stepRestore
}

func (p *pass) diagnoseUnsent(c *candidate) {
	c.Action = WouldRepublish
	switch c.failure {
	case "unreachable":
		c.Cause, c.Why = BrokerUnreachable, "broker unreachable"
	case "refused":
		c.Cause, c.Why = RefusedByBroker, "refused by the broker"
		// An operator's run always tries: it is how the batch goes out once the topic is mended.
		if p.job && c.resends >= p.config.MaxResends {
			c.Action, c.NextStep = None, stepMendTopic
		} else if p.backingOff(c, p.config.StuckAfter) {
			c.Action = Waiting
		}
	default:
		c.Cause, c.Why = NeverSent, "never sent"
	}
}

func (p *pass) diagnoseUnconfirmed(c *candidate) {
	c.Action = None
	resend := fmt.Sprintf("`settlebatch reconcile --batch %s`", c.ID)
	switch {
	case len(c.disagreeing) > 0:
		c.Cause, c.Why = ReceiptDisagrees, "the receipt of "+strings.Join(c.disagreeing, ", ")+" disagrees"
		c.NextStep = fmt.Sprintf("Compare what the consumer did with `settlebatch batches show %s`; another copy would not mend it.", c.ID)
		return
	case len(c.deadLettered) > 0:
		c.Cause, c.Why = DeadLettered, "dead-lettered by "+strings.Join(c.deadLettered, ", ")
		c.NextStep = "Read the error with `settlebatch dead-letters list`, mend its cause, then run `settlebatch dead-letters replay --all`."
		return
	case p.topic.err != nil:
		c.Cause, c.Why, c.Error, c.NextStep = BrokerUnreachable, "no receipt, and Kafka can't be read", p.topic.err.Error(), stepReachKafka
		return
	}

	c.Cause, c.Why = p.locate(c)
	switch {
	case c.Cause == NotReached:
		c.Action = Waiting
		if c.now.Sub(*c.sentAt) >= p.config.ReceiptTimeout {
			c.NextStep = "Check that the consumers of " + strings.Join(c.silent, ", ") + " are running, and read their logs."
		}
	case c.resends >= p.config.MaxResends:
		c.NextStep = fmt.Sprintf("It was re-sent %d times. Find out why %s sends no receipt, then run %s.", c.resends, strings.Join(c.silent, ", "), resend)
	case p.backingOff(c, p.config.ReceiptTimeout):
		c.Action = Waiting
	default:
		c.Action = WouldRepublish
	}
}

// locate compares where the latest copy landed with where the topic and its groups are.
func (p *pass) locate(c *candidate) (Cause, string) {
	if c.offset == nil {
		// Only some other group's receipt shows that it is on the topic.
		return PassedNoReceipt, "no receipt from " + strings.Join(c.silent, ", ")
	}
	span, exists := p.topic.spans[*c.partition]
	switch {
	case !exists || *c.offset >= span.End:
		return LostByKafka, "lost by Kafka"
	case *c.offset < span.Oldest:
		return AgedOff, "aged off the topic"
	}
	for _, group := range c.silent {
		if p.topic.next[group][*c.partition] > *c.offset {
			return PassedNoReceipt, group + " passed it with no receipt"
		}
	}
	return NotReached, strings.Join(c.silent, ", ") + " hasn't reached it"
}

func (p *pass) backingOff(c *candidate, first time.Duration) bool {
	if !p.job || c.resentAt == nil {
		return false
	}
	pause := first
	for n := 1; n < c.resends && pause < p.config.MaxBackoff; n++ {
		pause *= 2
	}
	return c.now.Sub(*c.resentAt) < min(pause, p.config.MaxBackoff)
}
