package retention_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/internal/upkeep/retention"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// answer applies a status report with these rows.
func answer(f *booktest.Fixture, rows string) { f.ReadFromBank("batch_id,order_id,status\n" + rows) }

func TestOnlyFinishedBatchesGoAndNothingIsForgotten(t *testing.T) {
	f, ctx := booktest.New(t), t.Context()
	f.AtNoon()
	for payer := range strings.FieldsSeq("DONE UNANSWERED UNCONSUMED BROKEN REVISED UNDECIDED") {
		f.Submit(booktest.Order(payer, "1", 100), booktest.Order(payer, "2", 200))
	}
	old := booktest.Order("DONE", "1", 100)
	first := f.Submit(old)[0]
	f.Close()
	f.Exec("update settlement.batch_states set consumed_at = clock_timestamp() where payer <> 'UNCONSUMED'")
	answer(f, "DONE-1,,ACSC\nDONE-1,2,RJCT\nUNANSWERED-1,1,ACSC\nUNCONSUMED-1,,ACSC\n"+
		"BROKEN-1,,ACSC\nREVISED-1,,ACSC\nUNDECIDED-1,,RJCT")
	answer(f, "BROKEN-1,,RJCT")
	f.Must(f.Do(book.Close, "DONE", "2"))
	day, err := proof.Make(ctx, f.Pool, "")
	f.Must(err)
	policy := retention.Policy{ArchiveDir: filepath.Join(t.TempDir(), "archive"), Actor: "tester"}
	if r, err := policy.Prune(ctx, f.Pool); err != nil || r.Batches != 0 {
		t.Fatal("on the same day:", r, err)
	}
	f.PassDay()
	answer(f, "REVISED-1,1,RJCT")
	f.Must(f.Do(book.Close, "REVISED", "1"))

	if _, err := policy.Prune(ctx, f.Pool); !errors.Is(err, os.ErrNotExist) {
		t.Fatal("with no archive:", err)
	}
	f.Expect("12", "select count(*) from settlement.orders")
	f.Must(os.Mkdir(policy.ArchiveDir, 0o700))
	if r, err := policy.Prune(ctx, f.Pool); err != nil || r != (retention.Result{Batches: 1, Orders: 2}) {
		t.Fatal(r, err)
	}
	f.Expect("DONE-1", "select id from settlement.batch_records where message = ''")
	f.Expect("10 0", "select count(*), count(*) filter (where payer = 'DONE') from settlement.orders")

	paths, err := filepath.Glob(policy.ArchiveDir + "/*")
	f.Must(err)
	file, err := os.Open(paths[0])
	f.Must(err)
	unpacked, err := gzip.NewReader(file)
	f.Must(err)
	var archive struct {
		Message  string
		Evidence []json.RawMessage
	}
	f.Must(errors.Join(json.NewDecoder(unpacked).Decode(&archive), file.Close()))
	f.Expect(settlement.Digest([]byte(archive.Message)), "select sha256 from settlement.batches where id = 'DONE-1'")
	if got := fmt.Sprintf("%s", archive.Evidence); len(archive.Evidence) != 2 || !strings.Contains(got, "RJCT") {
		t.Errorf("the archive should have the batch's two statuses, and has %s", got)
	}

	if again := f.Submit(old)[0]; again.New || again.Order != first.Order {
		t.Fatal(again)
	}
	old.Payee = "another"
	if _, err := f.Book.Submit(ctx, old); !strings.Contains(fmt.Sprint(err), "already given with another") {
		t.Fatal(err)
	}
	if err := f.Do(book.Requeue, "DONE", "2"); !strings.Contains(fmt.Sprint(err), "archived") {
		t.Fatal(err)
	}
	stub, err := lookup.FindOrder(ctx, f.Pool, "DONE", "1")
	f.Must(err)
	if !stub.Pruned || stub.Status != settlement.Settled || stub.BatchID != "DONE-1" || stub.Payee != "" {
		t.Fatal(stub)
	}
	f.Submit(booktest.Order("DONE", "3", 1))
	f.Close()
	f.Expect("DONE-2 1", "select id, order_count from settlement.batches where sequence = 2")

	date, err := time.Parse(time.DateOnly, day.BusinessDate)
	f.Must(err)
	past, err := proof.Make(ctx, f.Pool, date.AddDate(0, 0, -1).Format(time.DateOnly))
	f.Must(err)
	if !reflect.DeepEqual(past.Lines, day.Lines) || !reflect.DeepEqual(past.Positions, day.Positions) {
		t.Fatal(past)
	}
	if today, err := proof.Make(ctx, f.Pool, ""); err != nil || !today.Balanced {
		t.Fatal(today, err)
	}
	if r, err := verify.Run(ctx, f.Pool); err != nil || r.DifferenceCount > 0 {
		t.Fatal(r, err)
	}
}

func TestBatchThatDiffersFromItsOrdersIsNotPruned(t *testing.T) {
	f := booktest.New(t, func(s *book.Settings) { s.RequiredGroups = nil })
	f.AtNoon()
	f.Submit(booktest.Order("A", "1", 100))
	f.Close()
	answer(f, "A-1,,ACSC")
	f.PassDay()
	f.Exec(`
		begin;
		set local session_replication_role = replica; -- turns the triggers off
		update settlement.order_records set payee = 'SOMEONE ELSE';
		commit`)

	policy := retention.Policy{ArchiveDir: t.TempDir(), Actor: "tester"}
	if _, err := policy.Prune(t.Context(), f.Pool); !strings.Contains(fmt.Sprint(err), "prune batch A-1") {
		t.Fatalf("pruning gave %v", err)
	}
	f.Expect("SOMEONE ELSE", "select payee from settlement.orders")
}

func TestRejectionIsKeptUntilItsNextAttemptHasGone(t *testing.T) {
	f := booktest.New(t, func(s *book.Settings) { s.Delivery = book.ByPolling })
	f.AtNoon()
	f.Submit(booktest.Order("A", "1", 100))
	f.CloseAndDeliver()
	answer(f, "A-1,,RJCT")
	policy := retention.Policy{ArchiveDir: t.TempDir(), Actor: "tester"}
	expectPruned := func(want string) {
		t.Helper()
		f.PassDay()
		_, err := policy.Prune(t.Context(), f.Pool)
		f.Must(err)
		f.Expect(want, `
			select coalesce(string_agg(id, ' ' order by id), '') from settlement.batch_records where message = ''`)
	}

	f.Must(f.Do(book.Requeue, "A", "1"))
	expectPruned("")
	f.Must(f.Do(book.Hold, "A", "1"))
	expectPruned("")
	f.Must(f.Do(book.Release, "A", "1"))
	f.CloseAndDeliver()
	answer(f, "A-2,,RJCT")
	expectPruned("")
	replacement := book.Replacement{Payer: "A", ID: "1", Actor: "tester", Reason: "why"}
	replacement.NewID = "2"
	_, err := f.Book.Replace(t.Context(), replacement)
	f.Must(err)
	expectPruned("")
	f.CloseAndDeliver()
	expectPruned("A-1 A-2")
}

func TestLateDebitOfAPrunedAttemptStopsTheThirdAttempt(t *testing.T) {
	for name, debit := range map[string]string{
		"naming its batch":           "A-1,",
		"naming its batch and order": "A-1,P1",
		"naming only its order":      ",P1",
	} {
		t.Run(name, func(t *testing.T) {
			f := booktest.New(t, func(s *book.Settings) { s.Delivery = book.ByPolling })
			f.AtNoon()
			f.Submit(booktest.Order("A", "P1", 100))
			f.CloseAndDeliver()
			answer(f, "A-1,,RJCT")
			f.Must(f.Do(book.Requeue, "A", "P1"))
			f.CloseAndDeliver()
			f.PassDay()
			pruned, err := retention.Policy{ArchiveDir: t.TempDir(), Actor: "tester"}.Prune(t.Context(), f.Pool)
			if err != nil || pruned.Batches != 1 {
				t.Fatal(pruned, err)
			}
			answer(f, "A-2,,RJCT")
			f.Must(f.Do(book.Requeue, "A", "P1"))

			f.ReadFromBank("date,batch_id,order_id,amount\n2026-01-05," + debit + ",-1.00")
			f.Expect("HELD", "select status from settlement.orders where attempt = 3")
			err = f.Do(book.Release, "A", "P1")
			if err == nil || !strings.Contains(err.Error(), "may have been paid") {
				t.Fatalf("the release gave %v; want a refusal", err)
			}
		})
	}
}
