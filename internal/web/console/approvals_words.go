package console

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/ops"
)

// approvalView words a request for the person who looks at it.
type approvalView struct{ ops.Review }

// Waits is false once the request has ended.
func (a approvalView) Waits() bool { return a.Status == approval.StatusWaiting }

// State is the status in lower case.
func (a approvalView) State() string { return strings.ToLower(string(a.Status)) }

// Mark is the sign and tone of the status.
func (a approvalView) Mark() mark {
	return map[approval.Status]mark{
		approval.StatusWaiting:   {"○", "warn"},
		approval.StatusApproved:  {"✓", "good"},
		approval.StatusDeclined:  {"✕", "bad"},
		approval.StatusWithdrawn: {"–", "wait"},
		approval.StatusLapsed:    {"–", "wait"},
	}[a.Status]
}

// Kind is what it asks for, such as "a release".
func (a approvalView) Kind() string { return approval.ActionInWords(a.Action) }

const (
	releaseEffect = "What is held becomes pending, and is paid with the next cutoff that is due for it. " +
		"It can still be held or cancelled until then."
	requeueEffect = "What the bank rejected is sent again as a new attempt, with the same payee, account and amount. " +
		"It is paid with the next cutoff, unless a control holds it."
)

// approvalEffects says what approving does, for each action.
var approvalEffects = map[string]string{
	"order.release":  releaseEffect,
	"orders.release": releaseEffect,
	"order.requeue":  requeueEffect,
	"orders.requeue": requeueEffect,
	"order.replace": "A new order with the corrected details is paid with the next cutoff, unless a control holds " +
		"it. The rejected order is never sent again. Check a new account with the payee, by a way that you trust.",
	"break.resolve": "Each break is closed as shown below. If that makes an order settled or rejected, the proof " +
		"counts it so, and a rejected order can be paid again.",
	"gaps.accept": "The differences below between one day's proof and the next are accepted, and are no longer " +
		"reported. No money moves.",
	"batch.deliver": "The batch's payment file is written to a folder, and the batch counts as delivered. " +
		"If the bank also gets it by another way, it may be paid twice.",
	"gateway.arrived": "The batch counts as delivered, and the gateway doesn't upload it again. " +
		"If the bank doesn't have the file after all, its orders go unpaid.",
	"gateway.resend": "The gateway uploads the file once more. " +
		"If the bank has it already, its orders may be paid twice, so ask the bank first.",
	"gateway.by_hand": "The gateway gives the upload up, and the file is written to a folder for a person to take " +
		"to the bank. If the bank has it already, its orders may be paid twice.",
	"gateway.take": "The gateway gives the upload up. Whoever approves then downloads the file on the upload's " +
		"page, and gives it to the bank. If the bank has it already, its orders may be paid twice.",
	"gateway.dismiss": "The file is put aside unread. Whatever the bank says in it about payments doesn't reach " +
		"the book.",
	"pause.resume": "The pause ends. The orders that it keeps back go with the next cutoff, and so do any that " +
		"come in before then.",
	"settings.change": "The settings below take effect at once, for every payer. At least one of them weakens a " +
		"control.",
	"participants.load": "The details below are stored. Payment files that are made from then on use them, so " +
		"check each account by a way that you trust.",
}

// Effect says what approving does.
func (a approvalView) Effect() string {
	return cmp.Or(approvalEffects[a.Action], "What the summary says is carried out.")
}

// WhyNotYou says why the visitor can't approve a request that waits. It is empty if they can.
func (a approvalView) WhyNotYou() string {
	switch a.Bar {
	case approval.NoBar:
		return ""
	case approval.BarAsker:
		return "You asked for this, so another person has to approve it."
	case approval.BarSender:
		return "You sent orders that this covers, so another operator has to approve it."
	case ops.BarRole:
		return "Your role may look, but only an operator or an admin may approve or decline."
	case ops.BarAnonymous:
		return "Your sign-in doesn't say who you are. To decide, sign out, and sign in as yourself."
	case ops.BarMachine:
		return "This writes a file on the machine that has the folder, so a platform engineer has to approve it there."
	case ops.BarRelease:
		return "A later release of settlebatch made this request. Ask a platform engineer to upgrade this server."
	default:
		return "An earlier release recorded this, and can't say who asked. Decline it, and have it asked for again."
	}
}

// Turn says in a few words whose move it is.
func (a approvalView) Turn() string {
	switch a.Bar {
	case approval.NoBar:
		return "You can approve it."
	case approval.BarAsker:
		return "You asked for it."
	case approval.BarSender:
		return "You sent its orders."
	default:
		return "Another person has to approve it."
	}
}

// MayDecline is false for the asker, who withdraws instead.
func (a approvalView) MayDecline() bool {
	return !a.IsOwn && a.Bar != ops.BarRole && a.Bar != ops.BarAnonymous
}

// NeedsEngineer is true if only the command can approve it.
func (a approvalView) NeedsEngineer() bool { return a.Bar == ops.BarMachine }

// FieldName words the Field of one of the request's changes.
func (a approvalView) FieldName(field string) string {
	switch a.Action {
	case "order.replace", "settings.change":
		return strings.ReplaceAll(words(field), ".", ": ")
	case "participants.load":
		code, name, _ := strings.Cut(field, ".")
		return code + ": " + words(name)
	default:
		return field
	}
}

type approvalLink struct{ Label, URL string }

// About leads to the pages of what the request is about. Its orders have links of their own.
func (a approvalView) About() (links []approvalLink) {
	add := func(label, address string) { links = append(links, approvalLink{label, address}) }
	switch kind, name, _ := strings.Cut(a.Subject, ":"); kind {
	case "run":
		add("Run "+name, "/runs/"+url.PathEscape(name))
	case "batch":
		add("Batch "+name, "/batches/"+url.PathEscape(name))
		if strings.HasPrefix(a.Action, "gateway.") {
			add("The upload", "/gateway/uploads/"+url.PathEscape(name))
		}
	case "file":
		add("The gateway", "/gateway")
	case "break":
		// The subject of very many breaks is cut short, and their changes name them all.
		for _, id := range firstOf(strings.Fields(name), maxLinkedBreaks) {
			add("Break "+id, "/breaks/"+url.PathEscape(id))
		}
		if len(strings.Fields(name)) > maxLinkedBreaks {
			add("The other breaks", "/breaks")
		}
	case "pause":
		target, _ := pauseOfSubject(a.Subject)
		add(fmt.Sprintf("The pause of %s", scopeOf(target)), pauseURL(scopeOf(target)))
	case "participants":
		add("Participants", "/participants")
	case "proof":
		add("The proof", "/proof")
	}
	return links
}

const maxLinkedBreaks = 20
