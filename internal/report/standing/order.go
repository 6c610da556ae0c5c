package standing

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

// Order is where an order stands.
type Order struct {
	Standing
	// ForSupplier is a text that may be sent to the payee.
	ForSupplier string `json:"for_supplier"`
	// Actions are those of hold, release, cancel, requeue, replace and close that the book would take as things stand.
	Actions []string `json:"actions,omitempty"`
}

// OfOrder says where the latest attempt of an order stands.
func OfOrder(ctx context.Context, pool *pgxpool.Pool, story lookup.Story) (Order, error) {
	f, err := readOrderFacts(ctx, pool, story)
	if err != nil {
		return Order{}, err
	}
	return f.describe(), nil
}

func (f *orderFacts) describe() Order {
	var s Standing
	switch f.Status {
	case settlement.Pending:
		f.tellPending(&s)
	case settlement.Held:
		f.tellHeld(&s)
	case settlement.Cancelled:
		s.Where = "Not paid, and it will not be. It is cancelled."
		f.tellWho(&s, "cancelled it", f.latest("cancelled"))
		s.then("Nothing more happens to it. To pay the payee after all, send a new order with another id.")
	case settlement.Settled:
		f.tellSettled(&s)
	case settlement.Rejected:
		f.tellRejected(&s)
	default:
		f.delivery.tell(&s, f.clock, "Its batch, "+f.BatchID+",")
		if f.PaymentDate != "" {
			s.because("Its file asks the bank to pay on %s.", dateInWords(f.PaymentDate))
		}
	}
	f.tellDoubt(&s)
	s.tellBreaks(f.breaks)
	if f.Pruned {
		s.because("Its batch is finished and archived, so its payee, account and reference are only in the archive.")
	}
	return Order{Standing: s, ForSupplier: f.forSupplier(), Actions: f.actions()}
}

func (f *orderFacts) tellWho(s *Standing, did string, event lookup.Event) {
	if event.Actor != "" {
		s.because("On %s, %s %s: %q.", f.moment(event.At), event.Actor, did, event.Reason)
	}
}

func (f *orderFacts) tellPending(s *Standing) {
	s.Where = "Not paid yet. It waits for its cutoff."
	if f.Attempt > 1 {
		f.tellWho(s, "requeued it", f.latest("requeued"))
	}
	if f.SettleOn != "" {
		s.because("It is not to go before %s.", dateInWords(f.SettleOn))
	}
	if f.isFrozen || len(f.pauses) > 0 {
		s.Where = "Not paid yet. It is stopped, and no cutoff will take it as things stand."
		f.tellStops(s)
		return
	}
	switch cutoff := f.cutoff(); {
	case cutoff.IsZero():
		s.ask("Schedule %s has no cutoff to come. To send it, run `settlebatch close --schedule %[1]s --reason …`.",
			f.Schedule)
	case cutoff.After(f.now):
		s.then("It goes into a batch at the cutoff on %s (schedule %s). Until then it can be held or cancelled.",
			f.moment(cutoff), f.Schedule)
		if date := f.schedule.PaymentDate(cutoff); date != "" {
			s.then("The bank will be asked to pay it on %s.", dateInWords(date))
		}
	default:
		f.tellMissedCutoff(s, cutoff)
	}
}

// closeTakes is how long after its cutoff an order may still be pending with nothing wrong.
const closeTakes = time.Minute

func (f *orderFacts) tellMissedCutoff(s *Standing, cutoff time.Time) {
	if f.CloseFailure == "" && f.now.Sub(cutoff) < closeTakes {
		s.then("Its cutoff, on %s, has just passed, so it should be in a batch within moments.", f.moment(cutoff))
		return
	}
	s.Where = "Not paid yet. It is late."
	s.because("Its cutoff, on %s, has passed without taking it.", f.moment(cutoff))
	if f.CloseFailure != "" {
		s.because("The close failed for payer %s: %q.", f.Payer, f.CloseFailure)
	}
	s.ask("Run `settlebatch status`, which says what is wrong. It goes with the first close that works.")
}

// tellStops tells what keeps the order out of every batch, whatever its own status.
func (f *orderFacts) tellStops(s *Standing) {
	if f.isFrozen {
		s.tellFrozen(f.Payer)
	}
	for _, p := range f.pauses {
		s.because("On %s, %s paused %s: %q.", f.moment(p.PausedAt), p.PausedBy, p.PauseScope, p.Reason)
		s.ask("No cutoff takes it until %s is resumed. For that, run `settlebatch resume %s --reason …`.",
			p.PauseScope, lookup.PauseFlag(p.PauseScope))
	}
}

func (f *orderFacts) tellHeld(s *Standing) {
	s.Where = "Not paid. It is held, and no cutoff takes it until it is released."
	if f.HeldAtIntake != nil && !f.HeldAgain {
		s.because("A control held it when it came in, because %s.", f.HeldAtIntake.Why)
	}
	if f.Unfit != "" {
		s.because("The close held it, since the file for the bank can't carry it: %q.", f.Unfit)
	} else if event := f.latest("held", "released"); event.What == "held" {
		f.tellWho(s, "held it", event)
	}
	if f.ScreenedBy != "" {
		s.because("It has passed screening, by %s.", f.ScreenedBy)
	}
	switch {
	case f.isFrozen:
	case f.WhyNotPay != "":
		s.ask("It can't be released as things stand. It can be cancelled.")
	case len(f.requests) > 0:
		f.tellRequests(s)
	case f.Unfit != "":
		s.ask("If the fault is in the payer's details, have those mended and release it. " +
			"Otherwise cancel it, and send it again under another id.")
	case f.awaitsScreening():
		s.then("It waits for the screening service, which passes or cancels it.")
	default:
		s.ask("Somebody has to release or cancel it. Once released, it goes with the next cutoff that it is due for.")
	}
	f.tellStops(s)
}

func (f *orderFacts) awaitsScreening() bool {
	return f.Status == settlement.Held && f.HeldAtIntake != nil && !f.HeldAgain && f.ScreenedBy == "" &&
		slices.Contains(f.HeldAtIntake.Reasons, "screening")
}

func (f *orderFacts) tellRequests(s *Standing) {
	for _, r := range f.requests {
		s.ask("A request by %s for %s waits for a second person. To decide it, run `settlebatch approvals show %s`.",
			r.AskedBy, approval.ActionInWords(r.Action), r.ID)
	}
}

func (f *orderFacts) tellSettled(s *Standing) {
	s.Where = "Paid. The bank has confirmed it."
	event := f.latest("settled")
	if event.Origin == lookup.ResolvedBreak {
		s.Where = "Paid, as a person decided in resolving a break."
		s.because("That was on %s.", f.moment(event.At))
	} else {
		s.because("The bank said so in %q, and that was recorded on %s.", event.Origin, f.moment(event.At))
	}
	if len(f.breaks) == 0 && f.doubt == "" {
		s.then("Nothing more needs doing. If the payee's bank returns the money, it will show here as rejected.")
	}
}

// cameBack reports whether the money left before the order was rejected.
func (f *orderFacts) cameBack() bool {
	return strings.HasPrefix(f.Reason, "returned") || strings.HasPrefix(f.Reason, "reversed") ||
		!f.latest("settled").At.IsZero()
}

func (f *orderFacts) tellRejected(s *Standing) {
	s.Where = "Not paid. The bank refused it."
	if f.cameBack() {
		s.Where = "Not paid. The bank returned it."
	}
	event := f.latest("rejected")
	switch {
	case event.Origin == lookup.ResolvedBreak:
		s.Where = "Not paid, as a person decided in resolving a break."
		s.because("That was on %s.", f.moment(event.At))
	case f.ReasonText == "":
		s.because("The bank gave no reason. Its answer was recorded on %s.", f.moment(event.At))
	default:
		s.because("The bank's reason, recorded on %s, is %q.", f.moment(event.At), f.ReasonText)
	}
	switch {
	case f.ReplacedBy != "":
		f.tellWho(s, "replaced it", f.latest("replaced by order "+f.ReplacedBy))
		s.then("Order %q takes its place, so look there for the payment.", f.ReplacedBy)
	case f.Ending != "":
		f.tellWho(s, "closed it", f.latest("closed, not to be paid"))
		s.then("It is closed, and will not be paid.")
	case !f.Undecided:
		s.then("It can no longer be requeued or replaced. To pay the payee after all, send a new order.")
	case f.isFrozen:
		s.tellFrozen(f.Payer)
	case f.needsReview:
		s.ask("Ask for a requeue. That pays nothing yet, but opens a break in which the rejection can be confirmed.")
	case f.WhyNotPay != "":
		s.ask("It can't be requeued or replaced as things stand. It can be closed.")
	case len(f.requests) > 0:
		f.tellRequests(s)
	default:
		s.ask("Somebody has to decide: requeue it if it was right, replace it if it was wrong, " +
			"or close it if it is not to be paid.")
	}
}

// tellDoubt keeps the headline from saying "not paid" of a payment that may have been made.
func (f *orderFacts) tellDoubt(s *Standing) {
	if f.WhyNotPay != "" {
		s.because("It can't be paid again now: %s.", f.WhyNotPay)
	} else if f.doubt != "" {
		s.because("This payment may have been made before: %s.", f.doubt)
	}
	if f.Status != settlement.Settled && (f.doubt != "" || len(f.breaks) > 0) {
		s.Where = "It is " + strings.ToLower(string(f.Status)) + ", but the payment may have been made. " +
			"Don't pay it in another way."
	} else if len(f.breaks) > 0 {
		s.Where = "It is recorded as paid, but something that the bank said doesn't agree."
	}
}

func (f *orderFacts) actions() (actions []string) {
	if f.isFrozen || f.Pruned {
		return nil
	}
	offer := func(action string, works bool) {
		if works {
			actions = append(actions, action)
		}
	}
	isHeld, mayPay := f.Status == settlement.Held, f.WhyNotPay == ""
	offer("release", isHeld && mayPay)
	// A hold of a held order ends a request for its release, and outlasts the screening service's.
	offer("hold", f.Status == settlement.Pending || isHeld && (len(f.requests) > 0 || f.awaitsScreening()))
	offer("cancel", f.Status == settlement.Pending || isHeld)
	offer("requeue", f.Undecided && (mayPay || f.needsReview))
	offer("replace", f.Undecided && mayPay)
	offer("close", f.Undecided)
	return actions
}
