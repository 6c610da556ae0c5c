//go:build long

package main

import (
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

func TestEveryFrontEndValidatesApprovesAndAuditsAlike(t *testing.T) {
	for _, row := range operationRows {
		t.Run(row.name, func(t *testing.T) {
			compareFrontEnds(newShell(t), row, tryWithoutFourEyes)
		})
		t.Run(row.name+" under four eyes", func(t *testing.T) {
			compareFrontEnds(newShell(t), row, tryUnderFourEyes, withFourEyes)
		})
	}
}

// compareFrontEnds tries the operation through each front end that offers it, each on a book of its own. They must
// leave the same state and the same audit entries, down to the details.
func compareFrontEnds(sh *shell, row operationRow, try func(trial), settings ...func(*book.Settings)) {
	var first string
	for i, front := range row.frontEnds() {
		tr := trial{trialBook: newTrialBook(sh, settings...), row: row, front: front}
		tr.Exec(row.setup)
		try(tr)
		left := tr.state() + "\n" + tr.auditDetails()
		if i == 0 {
			first = left
		}
		if left != first {
			sh.t.Errorf("the %s leaves\n%s\nbut the %s leaves\n%s", front.name, left, row.frontEnds()[0].name, first)
		}
	}
}

func tryWithoutFourEyes(tr trial) {
	ana := tr.person("ana", keys.Admin)
	before := tr.state()
	for _, bad := range tr.row.bad {
		tr.expectRefusal(ana, bad)
	}
	if !tr.front.isCommand {
		tr.expectRefusal(tr.person("auditor", keys.Auditor), badInput{kind: ops.Forbidden, says: "may not"})
	}
	tr.expectState(before)
	tr.expectAudit(nil)

	tr.expectDone(ana)
	tr.expectAudit(entriesBy(ana.name, tr.row.audit...))
}

func tryUnderFourEyes(tr trial) {
	if tr.row.needsApproval {
		tryWithTwoPeople(tr)
		return
	}
	alone := trialPerson{name: atAShell}
	if !tr.front.isCommand {
		alone = tr.person("ana", keys.Admin)
	}
	tr.expectDone(alone)
	tr.expectAudit(entriesBy(alone.name, tr.row.audit...))
}

func tryWithTwoPeople(tr trial) {
	ana := tr.person("ana", keys.Operator)
	rui := tr.person("rui", keys.Operator)
	before := tr.state()

	// Neither a refused person nor a refused input leaves a request for somebody else to approve.
	tr.expectRefusal(tr.person("auditor", keys.Auditor), badInput{kind: ops.Forbidden, says: "may not"})
	if tr.front.isCommand {
		tr.expectRefusal(trialPerson{}, badInput{kind: ops.UnknownKey, says: "set SETTLEBATCH_API_KEY"})
	}
	if tr.front.takesLimitedKeys {
		refusal := badInput{kind: ops.Forbidden}
		if tr.row.hiddenFromOthers {
			refusal.kind = ops.NotFound
		}
		tr.expectRefusal(tr.person("outsider", keys.Operator, "OTHER"), refusal)
	}
	for _, bad := range tr.row.bad {
		tr.expectRefusal(ana, bad)
	}
	tr.expectAudit(nil)

	// To ask twice is not to be two people.
	waits := badInput{kind: ops.NeedsApproval, says: "second person"}
	tr.expectRefusal(ana, waits)
	tr.expectRefusal(ana, waits)
	// To ask for something else is a request of its own.
	for _, other := range tr.row.otherTerms {
		waits.change = other
		tr.expectRefusal(rui, waits)
	}
	tr.expectState(before)

	tr.expectDone(rui)
	_, subjectAndReason, _ := strings.Cut(tr.row.audit[0], " ")
	ask := "approval.ask " + subjectAndReason
	tr.expectAudit(slices.Concat(
		entriesBy(ana.name, ask, ask),
		slices.Repeat(entriesBy(rui.name, ask), len(tr.row.otherTerms)),
		entriesBy(rui.name, "approval.give "+subjectAndReason),
		entriesBy(rui.name, tr.row.audit...),
	))
}
