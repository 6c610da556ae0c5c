//go:build long

package main

import (
	"errors"
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/dev/testkit"
)

func TestBrowserSignInLeadsBackToThePageAndSaysWhatWasNotDone(t *testing.T) {
	d := newDesk(t, "").serve()
	d.Submit(booktest.Order("A", "1", 100))
	const page = "/order?id=1&payer=A"
	key := d.key("ana", keys.Operator)

	ana := d.newBrowser().open("/nowhere").see("No such page")
	ana.open(page).see("Sign in").inspect("sign-in")
	ana.fill("API key", "wrong").press("Sign in").see("That key is unknown").inspect("sign-in-wrong-key")
	ana.fill("API key", d.key("shop", keys.Submitter)).press("Sign in").see("takes the key of an operator")
	ana.back().see("That key is unknown").fill("API key", key).press("Sign in")
	if got := ana.path(); got != page {
		t.Fatalf("signing in led to %s, not %s", got, page)
	}

	d.Exec("update settlement.sessions set expires_at = now()")
	ana.unfold("Hold it").fill("Reason", "too late").press("Hold this order")
	ana.see("the form that you sent was not carried out")
	ana.fill("API key", key).press("Sign in").see("was not carried out. Send it again")
	if got := ana.path(); got != page {
		t.Fatalf("signing in after a late form led to %s, not %s", got, page)
	}
	d.Expect("PENDING", "select status from settlement.orders")

	ana.open("/orders/nowhere").see("No such page", "Sign out").inspect("no-such-page")
	if ana.status != http.StatusNotFound {
		t.Errorf("an unknown address has the status %d", ana.status)
	}
}

func TestBrowserIsToldWhenPostgreSQLIsFrozen(t *testing.T) {
	d := newDesk(t, "")
	dir, err := os.MkdirTemp("", "settlebatch-test-") // The server's own user can't enter the test's folder.
	d.Must(err)
	t.Cleanup(func() { d.Must(os.RemoveAll(dir)) })
	server, err := local.StartPostgres(t.Context(), local.Options{Dir: dir})
	d.Must(err)
	t.Cleanup(func() { d.Must(server.Stop()) })
	ownBook := "SETTLEBATCH_DATABASE_URL=" + server.Addr
	d.sh = d.sh.with(ownBook)
	d.serve(ownBook)
	d.sh.expect(0, "", "import", d.file("orders.csv", "id,payer,payee,amount,currency\n1,A,B,1.00,EUR\n"))
	ana := d.newBrowser().open("/order?id=1&payer=A").fill("API key", d.sh.key("ana", "operator")).press("Sign in")

	thaw := freezePostgres(d, server.Addr)
	ana.unfold("Hold it").fill("Reason", "in doubt").press("Hold this order")
	ana.see("No answer from PostgreSQL", "whether your form was carried out")
	ana.open("/").see("No answer from PostgreSQL", "reload this page").inspect("postgresql-silent")
	thaw()
	ana.await("Where the money is")
	d.sh.expect(0, "PENDING", "orders", "show", "A", "1")
}

// freezePostgres stops every process of a server that the test has started.
func freezePostgres(d *desk, url string) (thaw func()) {
	pool := testkit.Pool(d.t, url)
	rows, _ := pool.Query(d.t.Context(), `
		select split_part(pg_read_file('postmaster.pid'), e'\n', 1)::int
		union all
		select pid from pg_stat_activity where pid <> pg_backend_pid()`)
	pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	d.Must(err)
	signal := func(signal syscall.Signal) {
		for _, pid := range pids {
			if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
				d.t.Error(err)
			}
		}
	}
	thaw = func() { signal(syscall.SIGCONT) }
	d.t.Cleanup(thaw)
	signal(syscall.SIGSTOP)
	return thaw
}
