//go:build crashpoints

package rolling

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

func sharesRequestsForApproval(t *testing.T, binary string) {
	fourEyes := func(s *book.Settings) { s.FourEyes = true }
	f := booktest.New(t, fourEyes)
	d := approvalDesk{site: site{Fixture: f, t: t, binary: binary}, service: ops.New(f.Pool, ops.Config{})}
	ana, anaAgain, ben := d.key("ana", "Ana Lima"), d.key("laptop", "Ana Lima"), d.key("ben", "")

	// Either release approves what the other was asked.
	d.hold("old-asks")
	d.releasesOfOld(ana, "old-asks", "second person")
	d.approvesByID(ben, "order:A/old-asks")
	d.hold("old-approves")
	d.asksToRelease(ana, "old-approves")
	d.releasesOfOld(ben, "old-approves", "PENDING")

	// It is held to today's rules.
	d.hold("own")
	d.asksToRelease(ana, "own")
	d.releasesOfOld(anaAgain, "own", "can't approve it")
	d.hold("sent")
	d.Exec("update settlement.order_records set sender = 'key:ben' where id = 'sent'")
	d.asksToRelease(ana, "sent")
	d.releasesOfOld(ben, "sent", "can't approve it")
	d.hold("changed")
	d.asksToRelease(ana, "changed")
	d.Exec("update settlement.order_records set seq = seq + 1 where id = 'changed'")
	d.releasesOfOld(ben, "changed", "has changed")

	// What it changes ends a request.
	d.hold("cancelled")
	d.asksToRelease(ana, "cancelled")
	d.succeeds("orders", "cancel", "A", "cancelled", "--reason", "why")
	_, err := d.service.Approvals(t.Context(), ops.ShellUser("sam", nil), ops.ApprovalFilter{Limit: 10})
	d.Must(err)

	d.Expect("old-asks PENDING APPROVED key:ben, old-approves PENDING APPROVED key:ben, own HELD WAITING -, "+
		"sent HELD WAITING -, changed HELD LAPSED -, cancelled CANCELLED LAPSED -", `
		select o.id, o.status, r.status, coalesce(nullif(r.ended_by, ''), '-')
		from settlement.approval_requests r join settlement.orders o on r.subject = 'order:A/' || o.id
		order by r.number`)

	// Its request for a delivery has nothing but terms to go by.
	d.CloseOffline()
	folder := filepath.Join(t.TempDir(), `for "the" bank`)
	d.runsOfOld(ana, "second person", "batches", "deliver", "A-1", "--out", folder, "--reason", "why")
	d.approvesByID(ben, "batch:A-1")
	if _, err := os.Stat(filepath.Join(folder, "A-1.csv")); err != nil {
		t.Fatal(err)
	}
}

// approvalDesk is a site with today's operations beside the first release's. Its people are their keys' secrets.
type approvalDesk struct {
	site
	service *ops.Service
}

func (d approvalDesk) key(name, owner string) (secret string) {
	key := ops.NewKey{Name: name, Role: "operator", Owner: owner}
	created, err := d.service.CreateKey(d.t.Context(), ops.ShellUser("sam", nil), key)
	d.Must(err)
	return created.Secret
}

func shellWithKey(secret string) ops.Caller {
	return ops.ShellUser("sam", func() (string, error) { return secret, nil })
}

func (d approvalDesk) hold(id string) {
	d.Submit(booktest.Order("A", id, 100))
	d.Must(d.Do(book.Hold, "A", id))
}

func (d approvalDesk) asksToRelease(secret, id string) {
	d.t.Helper()
	change := ops.OrderChange{Action: book.Release, Payer: "A", ID: id, Reason: "why"}
	if _, err := d.service.ChangeOrder(d.t.Context(), shellWithKey(secret), change); ops.WaitingRequestID(err) == "" {
		d.t.Fatalf("asking to release %s gives %v", id, err)
	}
}

func (d approvalDesk) approvesByID(secret, subject string) {
	d.t.Helper()
	id := d.Text("select id from settlement.approval_requests where subject = $1", subject)
	_, err := d.service.Approve(d.t.Context(), shellWithKey(secret), ops.Decision{ID: id})
	d.Must(err)
}

func (d approvalDesk) releasesOfOld(secret, id, says string) {
	d.t.Helper()
	d.runsOfOld(secret, says, "orders", "release", "A", id, "--reason", "why")
}

func (d approvalDesk) runsOfOld(secret, says string, args ...string) {
	d.t.Helper()
	cmd := d.command(args...)
	cmd.Env = append(cmd.Env, "SETTLEBATCH_API_KEY="+secret)
	if out, err := cmd.CombinedOutput(); !strings.Contains(string(out), says) {
		d.t.Fatalf("%v: got %v, and want it to say %q:\n%s", args, err, says, out)
	}
}
