//go:build long

package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

func TestEveryRequestCanBeDeclinedWithdrawnAndApprovedByItsID(t *testing.T) {
	for _, row := range operationRows {
		if !row.needsApproval {
			continue
		}
		t.Run(row.name, func(t *testing.T) {
			tr := trial{trialBook: newTrialBook(newShell(t), withFourEyes), row: row, front: commandFrontEnd}
			if row.api.route != "" {
				tr.front = apiFrontEnd
			}
			tr.Exec(row.setup)
			tryDecisionsByID(tr)
		})
	}
}

// tryDecisionsByID has one book to work on, so the front ends take turns.
func tryDecisionsByID(tr trial) {
	ana, rui := tr.person("ana", keys.Operator), tr.person("rui", keys.Operator)
	before := tr.state()

	declined := tr.askForID(ana)
	tr.decision(apiFrontEnd, "decline", declined).expectAnswer(rui, "DECLINED")
	tr.decision(apiFrontEnd, "approve", declined).
		expectRefusal(rui, badInput{kind: ops.Refused, says: "was declined by key:rui"})

	tr.decision(consoleFrontEnd, "approve", declined).
		expectRefusal(rui, badInput{kind: ops.Refused, says: "was declined by key:rui"})

	withdrawn := tr.askForID(ana)
	tr.decision(consoleFrontEnd, "withdraw", withdrawn).
		expectRefusal(rui, badInput{kind: ops.Forbidden, says: "may withdraw it"})
	withdrawal := tr.decision(commandFrontEnd, "withdraw", withdrawn)
	tr.decision(apiFrontEnd, "withdraw", withdrawn).expectRefusal(rui, badInput{kind: ops.Forbidden, says: "only"})
	withdrawal.expectAnswer(ana, "is withdrawn")

	approved := tr.askForID(ana)
	tr.expectPagesOfRequest(approved, ana, rui)
	approval := tr.decision(tr.front, "approve", approved)
	approval.expectRefusal(ana, badInput{kind: ops.Forbidden, says: "another person must approve it"})
	tr.expectState(before)
	approval.expectDone(rui)
	after := tr.state()
	tr.decision(apiFrontEnd, "approve", approved).expectAnswer(rui, `"changed":false`)
	tr.expectState(after)

	_, subjectAndReason, _ := strings.Cut(tr.row.audit[0], " ")
	tr.expectAudit(slices.Concat(
		slices.Repeat(entriesBy(ana.name, "approval.ask "+subjectAndReason), 3),
		entriesBy(rui.name, "approval.decline "+subjectAndReason),
		entriesBy(ana.name, "approval.withdraw "+subjectAndReason),
		entriesBy(rui.name, "approval.give "+subjectAndReason),
		entriesBy(rui.name, tr.row.audit...),
	))
}

// expectPagesOfRequest checks that the console leads to a request, and explains it in words.
func (tr trial) expectPagesOfRequest(id string, asker, other trialPerson) {
	tr.shell.t.Helper()
	page := func(path string) trial {
		row := operationRow{console: webCall{route: "GET " + path}}
		return trial{trialBook: tr.trialBook, front: consoleFrontEnd, row: row}
	}
	page("/").expectAnswer(other, `href="/approvals/`+id)
	page("/approvals").expectAnswer(other, `href="/approvals/`+id)
	page("/approvals/"+id).expectAnswer(asker, "You asked for this")

	action, _, _ := strings.Cut(tr.row.audit[0], " ")
	_, text := page("/approvals/"+id).ask(other, nil)
	if !strings.Contains(text, "/decline") || strings.Contains(text, action) ||
		strings.Contains(text, "What the summary says") {
		tr.failf("want a form to decline, and words of its own for %s:\n%.3000s", action, text)
	}
}

// askForID sends the row's good input, and gives the id that the answer's JSON has.
func (tr trial) askForID(who trialPerson) string {
	tr.shell.t.Helper()
	tr.row.command += " --json"
	status, text := tr.ask(who, nil)
	var answer struct{ Approval string }
	// The command's error follows its JSON.
	err := json.NewDecoder(strings.NewReader(text)).Decode(&answer)
	if status != tr.front.refused[ops.NeedsApproval] || err != nil || answer.Approval == "" {
		tr.failf("want the id of a waiting request, got status %d and %v\n%s", status, err, text)
	}
	return answer.Approval
}

// decision gives a trial of `approvals VERB ID` on the same book, whose effect is the row's.
func (tr trial) decision(front frontEnd, verb, id string) trial {
	tr.front = front
	tr.row.command = "approvals " + verb + " {id} --reason={reason}"
	tr.row.api = webCall{route: "POST /v1/approvals/{id}/" + verb, body: `{"reason": "{reason}"}`}
	tr.row.console = webCall{route: "POST /approvals/{id}/" + verb, body: "reason={reason}"}
	tr.row.good = rowInput{"id": id, "reason": paddedReason}
	return tr
}

func (tr trial) expectAnswer(who trialPerson, says string) {
	tr.shell.t.Helper()
	status, text := tr.ask(who, nil)
	if !slices.Contains(tr.front.done, status) || !strings.Contains(text, says) {
		tr.failf("%s: want %q, got status %d\n%.600s", tr.row.command, says, status, text)
	}
}
