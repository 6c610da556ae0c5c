package approval

import (
	"cmp"
	"fmt"
	"strings"
)

// This file says in words what a request is for.

// actionWords has every action that can need approval.
var actionWords = map[string]string{
	"order.release":     "a release",
	"order.requeue":     "a requeue",
	"order.replace":     "a replacement",
	"orders.release":    "a release",
	"orders.requeue":    "a requeue",
	"break.resolve":     "the resolution of a break",
	"gaps.accept":       "the acceptance of a gap",
	"batch.deliver":     "a delivery by hand",
	"gateway.arrived":   "the confirmation of an upload",
	"gateway.resend":    "a second upload",
	"gateway.by_hand":   "an upload by hand",
	"gateway.take":      "an upload by hand",
	"gateway.dismiss":   "the dismissal of a bank file",
	"pause.resume":      "the end of a pause",
	"settings.change":   "a change of the settings",
	"participants.load": "a change of participants",
}

// ActionInWords gives what follows "asked for": "a release" for order.release. An action of a later release keeps its
// code.
func ActionInWords(action string) string { return cmp.Or(actionWords[action], action) }

// subjectInWords writes the subject "batch:A-1" as "batch A-1", and "pause:payer/A" as "the pause of payer A".
func subjectInWords(subject string) string {
	if payer, id, isOrder := ParseOrderSubject(subject); isOrder {
		return fmt.Sprintf("order %q of payer %s", id, payer)
	}
	switch kind, name, _ := strings.Cut(subject, ":"); {
	case subject == "pause:all":
		return "the pause of everything"
	case kind == "pause":
		return "the pause of " + strings.Replace(name, "/", " ", 1)
	default:
		return strings.Replace(subject, ":", " ", 1)
	}
}

// verbs start the summary of a request that came with none: one for a single order, or one of the first release's.
var verbs = map[string]string{
	"order.release": "Release",
	"order.requeue": "Requeue",
	"order.replace": "Replace",
	"break.resolve": "Resolve",
	"batch.deliver": "Deliver",
}

// recipient is whom a request's only order pays. It is zero for any other request, and for an order that is pruned.
type recipient struct{ payee, account string }

// summarize completes a request's stored summary, which may be empty.
func summarize(a Approval, to recipient) string {
	summary := a.Summary
	if summary == "" {
		summary = cmp.Or(verbs[a.Action], "Carry out "+ActionInWords(a.Action)+" for") + " " + subjectInWords(a.Subject)
	}
	// A replacement pays the corrected order's payee, whom its summary or its terms name.
	if to.payee != "" && a.Action != "order.replace" {
		summary += fmt.Sprintf(", to pay %q", to.payee)
		if to.account != "" {
			summary += " at " + to.account
		}
	}
	if a.Summary == "" && a.Terms != "" {
		summary += " (" + a.Terms + ")"
	}
	return summary
}
