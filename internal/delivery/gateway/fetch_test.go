//go:build crashpoints

package gateway_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/sftptest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/settlement/book"
)

func TestFileThatIsLeftIsReadOnceAndItsNameMayBeUsedAgain(t *testing.T) {
	r := newRig(t, fetching...)
	stop := r.start()
	r.pay("A")
	r.awaitReceipts("A-1")
	r.bank.Offer("today.csv", rejection)
	r.Await("REJECTED", "select status from settlement.orders")
	stop()
	r.start()
	r.bank.Offer("today.csv", debit)
	r.awaitFiles("today.csv read, today.csv read")
	r.Expect("2", "select count(*) from settlement.bank_files")
	if names := r.bank.Names(sftptest.DownloadDir); len(names) != 1 {
		t.Fatalf("the bank has %v", names)
	}
}

func TestFileThatGrowsWhileItIsFetchedIsNotHalfRead(t *testing.T) {
	r := newRig(t, append(fetching, "after_fetch: remove")...)
	path := r.bank.Path(sftptest.DownloadDir, "statement.csv")
	content := "date,amount,description\n"
	// For a while, the bank adds a line at every third request. So a download can reach the end of what is there.
	requests := 0
	r.line.Arm(sftptest.Fault{When: func() bool {
		requests++
		if requests%3 == 0 && strings.Count(content, "\n") < 30 {
			content += "2026-01-02,1.00,interest\n"
			if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
				t.Error(err)
			}
		}
		return false
	}})
	r.start()
	r.awaitFiles("statement.csv read")
	r.awaitEmpty(sftptest.DownloadDir)
	if kept := r.kept(); len(kept) != 1 || strings.Count(kept[0], "\n") != 30 {
		t.Fatalf("it has kept %q", kept)
	}
}

func TestFileThatCannotBeFetchedStaysAtTheBank(t *testing.T) {
	r := newRig(t, append(fetching, "after_fetch: remove")...)
	r.bank.Offer("huge", "x")
	r.Must(os.Truncate(r.bank.Path(sftptest.DownloadDir, "huge"), 257<<20))
	r.bank.Offer("locked.csv", debit)
	r.Must(os.Chmod(r.bank.Path(sftptest.DownloadDir, "locked.csv"), 0))
	r.start()
	r.awaitFiles("huge unreadable, locked.csv unreadable")
	_, err := r.service.DismissFetchedFile(t.Context(), person, r.fileID("huge"), "it is not for us")
	r.Must(err)
	r.Must(os.Chmod(r.bank.Path(sftptest.DownloadDir, "locked.csv"), 0o644))
	r.awaitFiles("huge dismissed, locked.csv read")
	testkit.Eventually(t, "only the file with no copy to stay", func() bool {
		return slices.Equal(r.bank.Names(sftptest.DownloadDir), []string{"huge"})
	})
}

func (r *rig) fileID(name string) (id int64) {
	r.Must(r.Pool.QueryRow(r.t.Context(), "select id from settlement.gateway_files where name = $1", name).Scan(&id))
	return id
}

func TestRejectionThatComesBeforeTheUploadIsOnRecordIsNoBreak(t *testing.T) {
	r := newRig(t, append(fetching, "leaves_temporary_files: true")...)
	// The job's next try is put off, so the bank's answer is fetched while the upload is still sending.
	r.Exec(`
		create function put_off() returns trigger language plpgsql as $$
		begin new.run_after = now() + interval '1 minute'; return new; end $$;
		create trigger put_off before update on settlement_consumer.jobs for each row execute function put_off()`)
	r.cutAtRename(sftptest.LoseReply, "A-1", 1)
	r.start()
	r.pay("A")
	r.Await("pending 1", "select status, attempts from settlement_consumer.jobs")
	r.bank.Offer("status.csv", rejection)
	r.awaitFiles("status.csv fetched")
	r.bank.Offer("z.csv", "date,amount,description\n2026-01-02,1.00,interest\n")
	r.awaitFiles("status.csv fetched, z.csv fetched")

	r.Exec("drop trigger put_off on settlement_consumer.jobs; update settlement_consumer.jobs set run_after = now()")
	r.awaitFiles("status.csv read, z.csv read")
	r.Expect("REJECTED", "select status from settlement.orders")
	r.Expect("", "select kind from settlement.breaks where batch_id = 'A-1'")
}

func TestNoOrderIsRequeuedWhileAFileOfItsBankIsUnread(t *testing.T) {
	r := newRig(t, fetching...)
	r.start()
	r.pay("A")
	r.awaitUploads("A-1 delivered")
	r.bank.Offer("statement.xml", "<Document")
	r.bank.Offer("status.csv", rejection)
	r.awaitFiles("statement.xml unreadable, status.csv read")
	r.expectRefused(r.Do(book.Requeue, "A", "P1"), `the file "statement.xml" of bank acme has not been read`)

	_, err := r.service.DismissFetchedFile(t.Context(), person, r.fileID("statement.xml"), "it has no debit of ours")
	r.Must(err)
	r.Must(r.Do(book.Requeue, "A", "P1"))
}
