//go:build crashpoints

package rolling

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func besideLongIDsAndMetadata(t *testing.T, binary string) {
	for name, test := range map[string]func(site){
		"its consumer writes the files that ours does":           consumeLongIDs,
		"it closes, requeues and verifies orders with metadata":  workWithMetadata,
		"it is refused a close, and a take-back, with a long id": closeAndTakeBackLongIDs,
		"its intake can't give two orders one id at the bank":    submitShortForms,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			noRequiredGroup := func(s *book.Settings) { s.RequiredGroups = nil }
			s := site{Fixture: booktest.New(t, noRequiredGroup), t: t, binary: binary}
			s.AtNoon()
			payer := settlement.Party{Name: "Acme GmbH", Account: "DE89370400440532013000"}
			s.Must(store.SaveParticipants(t.Context(), s.Pool, []store.Participant{{Code: "A", Party: payer}}))
			test(s)
		})
	}
}

func withMetadata(id string) settlement.Order {
	o := order(id, settlement.Details{})
	o.Metadata = booktest.Metadata("cart", "private")
	return o
}

func consumeLongIDs(s site) {
	// The last two differ only in their 64th character.
	ids := []string{"short", booktest.LongID("1"), strings.Repeat("ü", 63) + "1", strings.Repeat("ü", 63) + "2"}
	for _, id := range ids {
		s.Submit(withMetadata(id))
	}
	s.Close()
	for _, name := range []string{"csv", "pain.001", "pacs.008", "pacs.009"} {
		format, err := rail.Find(name)
		s.Must(err)
		var ours bytes.Buffer
		s.Must(format.Write(&ours, s.Batches()[0]))
		if theirs := s.consumeOneFile(format); theirs != ours.String() {
			s.t.Errorf("as %s, it writes\n%s\nand we write\n%s", name, theirs, &ours)
		}
		for _, id := range ids {
			if strings.Count(ours.String(), settlement.ShortID(id)+",")+
				strings.Count(ours.String(), ">"+settlement.ShortID(id)+"</EndToEndId>") != 1 {
				s.t.Errorf("as %s, the file doesn't have order %s once", name, id)
			}
		}
		if strings.Contains(ours.String(), "private") {
			s.t.Errorf("as %s, the file has metadata", name)
		}
	}
	s.ReadFromBank("batch_id,order_id,status\nA-1," + settlement.ShortID(ids[3]) + ",ACSC")
	s.Expect(ids[3], "select id from settlement.orders where status = 'SETTLED'")
}

// consumeOneFile runs the released consumer, in a group of its own, until it has written batch A-1.
func (s site) consumeOneFile(format rail.Format) string {
	folder := s.t.TempDir()
	cmd := s.command("consume", "--out", folder, "--format", format.Name,
		"--group", testkit.Name(s.t, "files")+"."+format.Name, "--from", "earliest")
	cmd.Stderr = s.t.Output()
	s.Must(cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test's context has killed it.
	var file []byte
	testkit.Eventually(s.t, "the file of batch A-1", func() bool {
		var err error
		file, err = os.ReadFile(filepath.Join(folder, "A-1."+format.Extension))
		return err == nil
	})
	return string(file)
}

func workWithMetadata(s site) {
	s.Submit(withMetadata("1"))
	s.succeeds("close", "--reason", "testing")
	s.ReadFromBank("batch_id,order_id,status\nA-1,1,RJCT")
	s.succeeds("orders", "requeue", "A", "1", "--reason", "testing")
	s.Expect("1 private, 2 private", "select attempt, metadata ->> 'cart' from settlement.orders order by 1")
	s.Expect("1", "select count(distinct coalesce(metadata_checksum, 0)) from settlement.order_records")
	s.succeeds("close", "--reason", "testing")
	s.succeeds("verify")

	s.ReadFromBank("batch_id,order_id,status\nA-2,1,ACSC")
	s.PassDay()
	s.PassDay()
	out, err := s.command("prune", "--older-than", "1h", "--archive-dir", s.t.TempDir()).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "would not archive the metadata") {
		s.t.Errorf("its prune gives %v:\n%s", err, out)
	}
}

func closeAndTakeBackLongIDs(s site) {
	restored := site{Fixture: s.Backup(), t: s.t, binary: s.binary}
	id := booktest.LongID("1")
	s.Submit(withMetadata(id))
	s.isRefusedAClose("upgrade it")
	s.Expect(id+" null", whereOrdersAre)
	s.Close()

	out, err := restored.command("restore", "take-back", "--reason", "testing").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "upgrade it") {
		s.t.Errorf("its take-back gives %v:\n%s", err, out)
	}
	restored.Expect("", whereOrdersAre)
}

func submitShortForms(s site) {
	submitter := buildSubmitter(s.t, s.binary+"-source", "short-forms")
	submit := func(id string) error {
		return exec.CommandContext(s.t.Context(), submitter, s.URL, string(pgx.ReadCommitted), "A", id).Run()
	}
	ours, theirs := booktest.LongID("ours"), booktest.LongID("theirs")
	s.Submit(euroToAna("A", ours))
	if submit(settlement.ShortID(ours)) == nil {
		s.t.Error("it stored the short form of our order")
	}
	// While no order has the long id, its short form is an id like any other, and can be repeated.
	s.Must(submit(settlement.ShortID(theirs)))
	s.Must(submit(settlement.ShortID(theirs)))
	if _, err := s.Book.Submit(s.t.Context(), euroToAna("A", theirs)); err == nil {
		s.t.Error("we stored an order whose short form is the id of its order")
	}
	s.Expect("2", "select count(*) from settlement.orders")
}
