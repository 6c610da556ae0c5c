package ops_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/intake/participants"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
)

const wholeDirectory = "select code, name, account, agent, company_id from settlement.participants order by code"

func (r *rig) readParticipants(content string) participants.File {
	r.t.Helper()
	file, err := participants.Read(r.csv(content))
	r.Must(err)
	return file
}

func (r *rig) loadParticipantsAs(caller ops.Caller, content string) error {
	_, err := r.service.LoadParticipants(r.ctx, caller, r.readParticipants(content))
	return err
}

func TestChangeOfAPayersAccountNeedsTwoPeople(t *testing.T) {
	const header = "code,name,account,agent,company_id\n"
	r := newRig(t, fourEyes)
	ana, ben := r.operatorAtShell("ana", keys.Operator), r.operatorAtShell("ben", keys.Operator)
	// One person can add a payer with an account of its own, and rename one.
	r.loadParticipants(header + "A,Acme,111,BANK1,1234567890\n")
	r.loadParticipants(header + "A,Acme Ltd,111,BANK1,1234567890\nB,Bolt,DE89370400440532013000,BANK1,\n")

	for _, c := range []struct{ rows, shows string }{
		{"A,Acme Ltd,999,BANK1,1234567890\nC,New,333,,\n", "A.account 111 999 C.code none C C.account none 333"},
		{"A,Acme Ltd,999,BANK2,1234567890\n", "A.agent BANK1 BANK2"},
		{"A,Acme Ltd,999,BANK2,1234567899\n", "A.company_id 1234567890 1234567899"},
		{"A,Acme Ltd,,BANK2,1234567899\n", "A.account 999 none"},
		{"A,Acme Ltd,111,BANK2,1234567899\n", "A.account none 111"},
		{"B2,Bolt,532 013 000,,\n", "the new payer B2, whose account ends like that of B"},
	} {
		before, file := r.Text(wholeDirectory), header+c.rows
		r.expectKind(ops.UnknownKey, r.loadParticipantsAs(r.shell, file))
		// This is the statement of a program that asks nobody.
		err := store.SaveParticipants(r.ctx, r.Pool, r.readParticipants(file).Participants)
		if !strings.Contains(fmt.Sprint(err), "takes two people") {
			t.Fatalf("%s: got %v; want the database to refuse", c.rows, err)
		}
		err = r.loadParticipantsAs(ana, file)
		if shown := strings.Join(strings.Fields(fmt.Sprint(err)), " "); !strings.Contains(shown, c.shows) {
			t.Fatalf("got %v; want it to show %s", err, c.shows)
		}
		id := r.waitingID(err)
		if r.approveByID(ana, id) == nil || r.loadParticipantsAs(ana, file) == nil {
			t.Fatalf("%s: ana has approved her own request", c.rows)
		}
		r.Expect(before, wholeDirectory)
		r.Must(r.approveByID(ben, id))
		if again := r.loadParticipants(file); again.Added+again.Changed > 0 {
			t.Fatalf("%s: the approval left %+v to do", c.rows, again)
		}
	}

	// A request must not resume a payer that was suspended after it was made.
	const file = "code,account\nA,777\n"
	id := r.waitingID(r.loadParticipantsAs(ana, file))
	_, err := r.service.SetSuspension(r.ctx, r.shell, ops.Suspension{Payer: "A", Suspended: true, Reason: "why"})
	r.Must(err)
	r.expectKind(ops.Refused, r.approveByID(ben, id))
	r.waitingID(r.loadParticipantsAs(ana, file))
	r.Must(r.loadParticipantsAs(ben, file))
	r.Expect("777 true", "select account, suspended::text from settlement.participants where code = 'A'")
}
