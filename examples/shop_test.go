//go:build examples

package examples

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

var (
	shopOrders = flag.Int("shop-orders", 4000, "how many payouts the shop sends")
	shopSeed   = flag.Uint64("shop-seed", 1, "decides what is killed, and when")
)

// payoutsPerWindow is the most. A small run still has fewestWindows.
const (
	payoutsPerWindow = 10_000
	fewestWindows    = 3
)

var shopPayers = []string{"SHOP-0", "SHOP-1", "SHOP-2"}

// market is a site with the example shop. The shop's tables are in the book's database only so that one query can
// compare the two.
type market struct {
	*site
	address string
	key     string
}

func (w world) newMarket(t *testing.T) *market {
	m := &market{site: w.newSiteWithoutServe(t, "shop", "")}
	m.execFile("go-shop/shop.sql")
	port, err := local.FreePorts(1)
	m.must(err)
	m.address = fmt.Sprint("127.0.0.1:", port)
	created := m.settlebatch("keys", "create", "--name", "shop", "--role", "submitter",
		"--payer", strings.Join(shopPayers, ","))
	m.key, _, _ = strings.Cut(created, "\n")
	m.start(nil, m.program("settlebatch"), "consume", "--out", t.TempDir(), "--group", m.name,
		"--from", "earliest", "--log-level", "warn")
	return m
}

func (m *market) keepsItsLedgerThroughKills() {
	endpoint := m.addEndpointThatIsDown()
	stopKilling := m.runAndKillAtRandom()
	windows := max(fewestWindows, *shopOrders/payoutsPerWindow)
	for window := range windows {
		from, to := *shopOrders*window/windows, *shopOrders*(window+1)/windows
		m.sendPayoutsPastAnOpenTransaction(from, to)
		m.holdReleaseAndCancelSome(window)
		m.pay(5, "OTHER") // This closes the window.
		m.await("bool_and(consumed_at is not null) from settlement.batches")
		m.answerAsTheBank()
	}
	m.Logf("kills: %v", stopKilling())

	ids := m.eventIDs()
	m.await(fmt.Sprintf("after >= '%s' from shop_cursor", ids[len(ids)-1]))
	m.expectShopsLedgerEqualsBook()
	if !m.isTrue(fmt.Sprintf("events_taken = %d from shop_cursor", len(ids))) {
		taken := m.texts("select events_taken::text from shop_cursor")
		m.Errorf("the shop took %s events, and there are %d", taken, len(ids))
	}
	m.expectEachOnTopic(ids)
	endpoint.expectEachOnceItIsBack(ids)
}

// runAndKillAtRandom starts serve and the shop, and sends one of them SIGKILL about once a second. Both go on running
// after stop, which gives the count of kills.
func (m *market) runAndKillAtRandom() (stop func() map[string]int) {
	starts := map[string]func() (kill func()){
		"serve": func() func() {
			return m.start(nil, m.program("settlebatch"), "serve", "--listen", m.address, "--log-level", "warn")
		},
		"shop": func() func() {
			env := []string{"SETTLEBATCH_URL=http://" + m.address, "SETTLEBATCH_API_KEY=" + m.key}
			return m.start(env, m.program("go-shop"))
		},
	}
	kill := map[string]func(){"serve": starts["serve"](), "shop": starts["shop"]()}
	kills := map[string]int{}
	random := rand.New(rand.NewPCG(*shopSeed, 0))
	ctx, cancel := context.WithCancel(m.Context())
	var killer sync.WaitGroup
	killer.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Duration(random.IntN(2500)) * time.Millisecond):
			}
			victim := []string{"serve", "shop"}[random.IntN(2)]
			kill[victim]()
			kills[victim]++
			kill[victim] = starts[victim]()
		}
	})
	return func() map[string]int {
		cancel()
		killer.Wait()
		return kills
	}
}

// sendPayoutsPastAnOpenTransaction stores one order first, and commits it only when the shop has read the events of
// all the later ones. A cursor that followed the order of writing would skip it.
func (m *market) sendPayoutsPastAnOpenTransaction(from, to int) {
	tx, err := m.db.Begin(m.Context())
	m.must(err)
	defer func() { _ = tx.Rollback(context.Background()) }() // It fails only after the commit.
	_, err = book.SubmitTx(m.Context(), tx, settlement.Order{
		ID:     fmt.Sprint("LATE-", from),
		Payer:  shopPayers[0],
		Payee:  "Seller 0",
		Amount: settlement.Money{Minor: 1, Currency: "EUR"},
	})
	m.must(err)

	m.exec(`
		insert into payouts (invoice, payer, seller, amount, currency)
		select 'INV-' || n, ($3::text[])[n % 3 + 1], 'Seller ' || n % 997, (n % 1000 + 1) * 1.01,
		       case when n % 5 = 0 then 'USD' else 'EUR' end
		from generate_series($1::int, $2::int - 1) n`, from, to, shopPayers)
	m.await(fmt.Sprintf("count(*) = %d from shop_ledger where attempt = 1 and invoice is not null", to))
	m.must(tx.Commit(m.Context()))
}

// holdReleaseAndCancelSome leaves some orders held. They are released in the next window, if there is one.
func (m *market) holdReleaseAndCancelSome(window int) {
	change := func(action, status, least, most string) {
		m.settlebatch("orders", "bulk", action, "--status", status, "--currency", "EUR",
			"--min-amount", least, "--max-amount", most, "--reason", "test")
	}
	if window > 0 {
		change("release", "held", "1", "60")
	}
	change("cancel", "pending", "1", "20")
	change("hold", "pending", "40", "80")
}

// answerAsTheBank settles most of what is delivered, rejects some, and leaves some for the next window. It returns a
// few that were settled before. Finance requeues those that were rejected for lack of funds.
func (m *market) answerAsTheBank() {
	rows := m.texts(`
		select concat_ws(',', batch_id, id, answer) from (
			select batch_id, id, case
				when status = 'SETTLED' and lot = 0 then 'returned,AC04'
				when status = 'SETTLED' or lot < 10 then null
				when lot < 13 then 'rejected,AM04'
				else 'settled,' end as answer
			from (
				select *, get_byte(sha256((id || (select max(cutoff) from settlement.batches))::bytea), 0) % 100 as lot
				from settlement.orders where status in ('CONSUMED', 'SETTLED') and payer = any ($1)) drawn) answered
		where answer is not null`, shopPayers)
	for i, row := range rows {
		fields := strings.Split(row, ",")
		fields[1] = settlement.ShortID(fields[1]) // That is all that the bank has seen of a UUID.
		rows[i] = strings.Join(fields, ",")
	}
	m.settlebatch("bank", "status", m.file("status.csv", "batch_id,order_id,status,reason\n"+strings.Join(rows, "\n")))
	m.settlebatch("orders", "bulk", "requeue", "--reason-code", "AM04", "--reason", "test")
}

func (m *market) expectShopsLedgerEqualsBook() {
	const book = `
		select payer, id, attempt::int, amount, currency, status, batch_id, metadata ->> 'invoice'
		from settlement.orders where payer <> 'OTHER'`
	const ledger = "select payer, id, attempt, amount, currency, status, batch_id, invoice from shop_ledger"
	for name, query := range map[string]string{
		"only in the book":   book + " except all " + ledger,
		"only in the ledger": ledger + " except all " + book,
		"owed, but not in the ledger": `
			select id::text, amount, invoice from payouts
			except all select id, amount, invoice from shop_ledger where attempt = 1`,
	} {
		if rows := m.texts("select difference::text from (" + query + ") difference limit 3"); len(rows) > 0 {
			m.Errorf("%s: %q", name, rows)
		}
	}
	statuses := m.texts("select status || ' ' || count(*) from shop_ledger group by status order by status")
	m.Logf("the ledger has %q", statuses)
	if !m.isTrue("array_agg(status) @> '{PENDING,HELD,CANCELLED,CONSUMED,SETTLED,REJECTED}' from shop_ledger") {
		m.Error("the run left out a status")
	}
}
