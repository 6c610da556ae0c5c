package lookup

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// silentBank is a book whose bank has one business day to answer.
type silentBank struct {
	*booktest.Fixture
	t *testing.T
}

func newSilentBank(t *testing.T, changes ...func(*book.Settings)) silentBank {
	t.Parallel()
	b := silentBank{Fixture: booktest.New(t, changes...), t: t}
	b.Must(store.SaveBankSettings(t.Context(), b.Pool, store.BankSettings{AnswerWithinDays: 1}))
	return b
}

// makeBatch gives the payer a batch of two orders.
func (b silentBank) makeBatch(payer string) {
	b.Submit(booktest.Orders(payer, "x", 2)...)
	b.CloseOffline()
}

// mark sets one of the times of the payer's batch.
func (b silentBank) mark(payer, column, at string) {
	b.Exec("update settlement.batch_states set "+column+" = $1::text::timestamptz where payer = $2", at, payer)
}

// expectAt checks the problem that status would report at that time. A count of 0 means none.
func (b silentBank) expectAt(now string, count int, oldest string) {
	b.t.Helper()
	in, err := newInspector(b.t.Context(), b.Pool, Patience{})
	b.Must(err)
	in.now, err = time.Parse(time.RFC3339, now)
	b.Must(err)
	problems, err := in.unansweredBatches(b.t.Context())
	b.Must(err)
	var got, want string
	for _, problem := range problems {
		got += problem.Summary
	}
	const rest = " orders with no outcome from the bank after 1 business day. The oldest is "
	if count == 1 {
		want = "1 batch has" + rest + oldest
	} else if count > 1 {
		want = fmt.Sprint(count, " batches have", rest, oldest)
	}
	if got != want {
		b.t.Errorf("at %s:\n got %q\nwant %q", now, got, want)
	}
}

func TestEachBatchIsLateByItsOwnSchedule(t *testing.T) {
	b := newSilentBank(t)
	euro, brazil := booktest.Rare("default"), booktest.Rare("brazil")
	euro.Timezone, euro.Calendar = "Europe/Berlin", "TARGET"
	brazil.Timezone, brazil.Calendar = "America/Sao_Paulo", "BR"
	b.Must(scheduler.Record(b.t.Context(), b.Pool, []scheduler.Definition{euro, brazil}))
	b.makeBatch("EU")
	inBrazil := booktest.Order("BR", "1", 1)
	inBrazil.Schedule = "brazil"
	b.Submit(inBrazil)
	_, err := b.Scheduler(testkit.UnusedAddr(t)).CloseNow(t.Context(), "brazil", "sam", "why")
	b.Must(err)

	// It is the day before Good Friday. Easter Monday is a day off only for TARGET.
	b.mark("EU", "consumed_at", "2026-04-02T14:00:00Z")
	b.mark("BR", "consumed_at", "2026-04-02T15:00:00Z")
	b.expectAt("2026-04-06T14:59:59Z", 0, "")
	b.expectAt("2026-04-06T15:00:00Z", 1, "BR-1, delivered 4d 0h ago.")
	b.expectAt("2026-04-07T13:59:59Z", 1, "BR-1, delivered 4d 22h ago.")
	b.expectAt("2026-04-07T14:00:00Z", 2, "EU-1, delivered 5d 0h ago.")

	// Once its schedule is gone, a batch goes by the first one.
	b.Must(scheduler.Record(t.Context(), b.Pool, []scheduler.Definition{euro, booktest.Rare("always")}))
	b.expectAt("2026-04-07T14:59:59Z", 1, "EU-1, delivered 5d 0h ago.")
	b.expectAt("2026-04-07T15:00:00Z", 2, "EU-1, delivered 5d 1h ago.")
}

func TestBanksTimeStartsWhenTheRequiredGroupsHaveTheBatch(t *testing.T) {
	b := newSilentBank(t)
	b.makeBatch("A")
	b.mark("A", "published_at", "2026-06-01T12:00:00Z")
	b.expectAt("2026-06-09T12:00:00Z", 0, "")
	b.mark("A", "consumed_at", "2026-06-09T12:00:00Z")
	b.expectAt("2026-06-10T11:59:59Z", 0, "")
	b.expectAt("2026-06-12T12:00:00Z", 1, "A-1, delivered 3d 0h ago.")
}

func TestBanksTimeStartsAtPublicationIfNoGroupIsRequired(t *testing.T) {
	b := newSilentBank(t, func(s *book.Settings) { s.RequiredGroups = nil })
	b.makeBatch("A")
	b.expectAt("2100-01-01T00:00:00Z", 0, "")
	b.mark("A", "published_at", "2026-06-09T12:00:00Z")
	b.expectAt("2026-06-10T11:59:59Z", 0, "")
	b.expectAt("2026-06-12T12:00:00Z", 1, "A-1, delivered 3d 0h ago.")
}

func TestAnsweredBatchesAreNotRead(t *testing.T) {
	b := newSilentBank(t)
	b.makeBatch("A")
	b.mark("A", "consumed_at", "2020-01-01T00:00:00Z")
	b.Exec(`
		with old as (
			insert into settlement.batch_records (id, payer, sequence, window_id, part, schedule, currency, digits,
				after_at, after_seq, through_at, through_seq, order_count, total_minor, source, sha256, message)
			select 'P' || n || '-1', 'P' || n, 1, window_id, 1, schedule, currency, 2,
			       '-infinity', 0, now(), 1, 1, 1, source, '', ''
			from settlement.batch_records, generate_series(1, 2000) n
			returning id, payer)
		insert into settlement.batch_states (id, payer, sequence, published_at, consumed_at, answered_at)
		select id, payer, 1, '2020-01-01', '2020-01-01', '2020-01-02' from old`)
	b.Pool.Reset() // A connection adds to the statistics when it closes, at the latest.
	b.Await("2001", "select n_tup_ins from pg_stat_user_tables where relname = 'batch_states'")

	pool := testkit.Pool(t, b.URL+"&pool_max_conns=1")
	rowsRead := func() int {
		_, err := pool.Exec(t.Context(), "select pg_stat_force_next_flush()")
		b.Must(err)
		rows, err := strconv.Atoi(b.Text(`
			select sum(seq_tup_read + idx_tup_fetch) from pg_stat_user_tables
			where relname in ('batch_states', 'batch_records')`))
		b.Must(err)
		return rows
	}
	before := rowsRead()
	count, err := CountUnanswered(t.Context(), pool)
	b.Must(err)
	page, err := Batches(t.Context(), pool, BatchQuery{Unanswered: true, Limit: 50})
	b.Must(err)
	_, err = Problems(t.Context(), pool, Patience{})
	b.Must(err)
	if read := rowsRead() - before; count != 1 || len(page.Batches) != 1 || read < 3 || read > 100 {
		t.Errorf("counted %d and listed %d, by reading %d rows", count, len(page.Batches), read)
	}
}
