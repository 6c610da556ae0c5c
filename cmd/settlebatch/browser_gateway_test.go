//go:build long

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/sftptest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/scheduler"
)

const gatewayUploadStates = "select batch_id, state from settlement.gateway_uploads order by batch_id"

func TestBrowserFinanceAnswersForTheGateway(t *testing.T) {
	bank := sftptest.NewBank(t)
	schedule := booktest.Rare("default")
	schedule.PayingGroup = testkit.Name(t, "bank")
	d := newDesk(t, "four_eyes: {enabled: true}\n"+bank.Settings("acme", bank.Address,
		filepath.Join(t.TempDir(), "keep"), "group: "+schedule.PayingGroup, "format: csv", `file_name: "{batch}.{ext}"`,
		"download_dir: out", "stable_for: 0s", "poll_every: 200ms"))
	d.Must(scheduler.Record(t.Context(), d.Pool, []scheduler.Definition{schedule}))
	d.serve()
	ana, ben := d.signIn("ana", keys.Operator), d.signIn("ben", keys.Operator)
	ana.open("/gateway").see("1 gateway is not running", "None yet").inspect("gateway-empty")

	d.Submit(booktest.Order("A", "1", 150025), booktest.Order("B", "1", 200), booktest.Order("C", "1", 300))
	d.Close()
	files := map[string]string{}
	for _, batch := range d.Batches() {
		format, err := rail.Find("csv")
		d.Must(err)
		var content strings.Builder
		d.Must(format.Write(&content, batch))
		files[batch.ID+".csv"] = content.String()
	}
	financeTakesABatchToThePortal(d, ana, ben, files["C-1.csv"])

	// A file of the same name puts the upload in doubt.
	inTheWay := bank.Path(sftptest.UploadDir, "A-1.csv")
	d.Must(os.WriteFile(inTheWay, []byte("another file"), 0o600))
	bank.Offer("news.txt", "Dear customer")
	d.sh.start("gateway", "--bank", "acme")
	d.Await("A-1 in_doubt, B-1 delivered, C-1 delivered", gatewayUploadStates)
	d.Await("unreadable", "select state from settlement.gateway_files")
	ana.open("/gateway").see("1 upload is in doubt, 1 file could not be read", "acme is running")
	ana.inspect("gateway-trouble")
	financeResendsABatch(d, ana, ben, func() { d.Must(os.Remove(inTheWay)) })
	financeDealsWithUnreadableFiles(d, ana, ben)

	ana.open("/gateway").see("No upload or file needs you").inspect("gateway-calm")
	got := bank.Take()
	if len(got) != 2 || got[0].Content != files[got[0].Name] || got[1].Content != files[got[1].Name] ||
		got[0].Name+got[1].Name != "A-1.csvB-1.csv" {
		t.Fatalf("the bank has %q", got)
	}
}

func financeTakesABatchToThePortal(d *desk, ana, ben *tab, want string) {
	ana.reload().press("C-1").fill("Reason", "SFTP is down").pressTwice("Take it from the gateway").see("second person")
	d.Expect("C-1 waiting", gatewayUploadStates)
	ben.approveLatest()
	ana.open("/gateway/uploads/C-1/file").see("Only the person who took batch C-1")
	file := ben.open("/gateway/uploads/C-1").inspect("gateway-taken").download("Download the file")
	if file.name != "C-1.csv" || string(file.content) != want {
		d.t.Fatalf("downloaded %s: %q", file.name, file.content)
	}
	ben.fill("How you know", "the portal says 4712").pressTwice("The bank has it").see("second person")
	ana.approveLatest()
	d.Expect("C-1 delivered", gatewayUploadStates)
	ben.open("/gateway/uploads/C-1/file").see("only until the bank is known to have it")
}

func financeResendsABatch(d *desk, ana, ben *tab, clearTheWay func()) {
	const resent = "select count(*) from settlement.audit where action = 'gateway.resend'"
	const asked = "select count(*) from settlement.approval_requests where action = 'gateway.resend'"
	fillIn := func(b *tab, batchID string) *tab {
		return b.choose("The bank told me").fill("Who at the bank", "Rita, by telephone").fill("Type A-1", batchID)
	}
	const send = "Send BRL 1,500.25 again"

	ana.press("Look into A-1").see("Have you received the file in/A-1.csv, with 1 order for BRL 1,500.25?")
	ana.inspect("gateway-doubt").press("Send it again").inspect("gateway-resend")
	stale := ana.secondTab().open("/gateway/uploads/A-1").press("Send it again")
	fillIn(ana, "B-1").press(send).see("Nothing was done")
	d.Expect("0", asked)
	fillIn(ana, "a-1").pressTwice(send).see("second person")
	ben.approveLatest()

	// The name is still taken, so this is a second doubt, of which the bank's first answer says nothing.
	d.Await("A-1 in_doubt, B-1 delivered, C-1 delivered", gatewayUploadStates)
	fillIn(stale, "A-1").press(send).see("Nothing was done: this upload").back().see("no longer applies")
	d.Expect("1", asked)

	clearTheWay()
	fillIn(stale.press("Send it again"), "A-1").press(send)
	ben.approveLatest()
	d.Await("A-1 delivered, B-1 delivered, C-1 delivered", gatewayUploadStates)
	d.Expect("2", resent)
}

func financeDealsWithUnreadableFiles(d *desk, ana, ben *tab) {
	const files = "select name, state from settlement.gateway_files"
	d.Exec(`
		insert into settlement.gateway_files (consumer_group, name, listed_as, state, error)
		select consumer_group, 'locked.csv', '', 'unreadable', 'permission denied' from settlement.gateways`)
	ana.open("/gateway").within("locked.csv").pressTwice("Try again").see("will try “locked.csv” again")
	d.Expect("news.txt unreadable", files)

	stale := ana.secondTab().open("/gateway")
	ana.fill("Why it need not be read", "a newsletter").pressTwice("Dismiss").see("second person")
	ben.approveLatest()
	stale.press("Try again").see("Nothing was done: that file")
	d.Expect("news.txt dismissed", files)
}
