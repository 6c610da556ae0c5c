//go:build crashpoints

package rolling

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

func besideActionsOnManyOrders(t *testing.T, binary string) {
	t.Run("it batches no order that a set of many payers has cancelled", func(t *testing.T) {
		t.Parallel()
		closeOvertakenBySet(site{Fixture: booktest.New(t), t: t, binary: binary})
	})
	t.Run("it releases nothing for which today's rule wants more", func(t *testing.T) {
		t.Parallel()
		fourEyes := func(s *book.Settings) { s.FourEyes, s.ReleaseAbove = true, "5" }
		releaseUnderFourEyes(site{Fixture: booktest.New(t, fourEyes), t: t, binary: binary})
	})
}

// closeOvertakenBySet stops the close after it has read the orders, and cancels one of them meanwhile.
func closeOvertakenBySet(s site) {
	ctx := s.t.Context()
	s.Submit(booktest.Order("A", "cancelled", 1), booktest.Order("A", "paid", 2))
	cancel := book.SetCommand{Action: book.Cancel, Actor: "ana", Reason: "testing", Partial: true}
	cancel.Orders = []book.OrderKey{{Payer: "A", ID: "cancelled"}}
	for i := range 250 {
		cancel.Orders = append(cancel.Orders, book.OrderKey{Payer: fmt.Sprint("P", i), ID: "1"})
	}

	gate := s.Begin(pgx.ReadCommitted)
	_, err := gate.Exec(ctx, "lock settlement.batch_records in share mode")
	s.Must(err)
	var output strings.Builder
	closing := s.command("close", "--reason", "testing")
	closing.Stdout, closing.Stderr = &output, &output
	s.Must(closing.Start())
	s.Await("1", "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'relation'")
	_, err = s.Book.DoAll(ctx, cancel)
	s.Must(err)
	s.Must(gate.Rollback(ctx))
	if err := closing.Wait(); err == nil || !strings.Contains(output.String(), "has overtaken batch A-1") {
		s.t.Fatalf("the close gives %v:\n%s", err, &output)
	}

	s.succeeds("close", "--reason", "testing")
	if orders := s.Batches()[0].Orders; len(orders) != 1 || orders[0].ID != "paid" {
		s.t.Errorf("the batch has %v", orders)
	}
}

func releaseUnderFourEyes(s site) {
	ctx := s.t.Context()
	service := ops.New(s.Pool, ops.Config{Logger: s.Log})
	defer service.Close()
	secrets := map[string]string{}
	for _, name := range []string{"ana", "ben"} {
		key, err := service.CreateKey(ctx, ops.ShellUser("sam", nil), ops.NewKey{Name: name, Role: "operator"})
		s.Must(err)
		secrets[name] = key.Secret
	}
	release := func(key, id, says string) {
		s.t.Helper()
		cmd := s.command("orders", "release", "A", id, "--reason", "testing")
		cmd.Env = append(cmd.Env, "SETTLEBATCH_API_KEY="+secrets[key])
		if out, err := cmd.CombinedOutput(); !strings.Contains(string(out), says) {
			s.t.Fatalf("%s releases %s: %v; want %q in\n%s", key, id, err, says, out)
		}
	}
	for id, cents := range map[string]int64{"small": 100, "medium": 300, "large": 900} {
		s.Submit(booktest.Order("A", id, cents))
		s.Must(s.Do(book.Hold, "A", id))
	}
	s.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAll: true}})
	s.Submit(booktest.Order("A", "small-by-intake", 100), booktest.Order("A", "large-by-intake", 900))
	// The first release goes by the one threshold of 5.
	s.Must(store.SaveThresholdsByCurrency(ctx, s.Pool, store.Limits{"BRL": "2"}))

	release("ana", "small", "is now PENDING")
	release("ana", "large", "second person")
	release("ben", "large", "is now PENDING")
	release("ana", "medium", "upgrade it")
	release("ana", "small-by-intake", "upgrade it")
	release("ana", "large-by-intake", "second person")
	release("ben", "large-by-intake", "upgrade it")
	s.Expect("large-by-intake, medium, small-by-intake",
		"select id from settlement.orders where status = 'HELD' order by id")
}
