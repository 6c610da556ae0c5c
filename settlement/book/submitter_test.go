package book_test

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// shopRig is a book with a role that may submit for SHOP and for LATE, which is suspended. OTHER is not its payer.
type shopRig struct {
	*booktest.Fixture
	t    *testing.T
	shop *pgxpool.Pool
}

var shopsLongID = strings.Repeat("long", 16)

func TestSubmittersRole(t *testing.T) {
	t.Parallel()
	f := booktest.New(t, func(s *book.Settings) { s.MaxBatchTotal = "5000" })
	r := shopRig{Fixture: f, t: t, shop: f.PoolOf(f.LoginFor(rights.Submit, "SHOP", "LATE", "UNLISTED"))}
	r.Exec(`insert into settlement.participants (code, suspended)
		values ('SHOP', false), ('OTHER', false), ('LATE', true)`)
	r.Submit(booktest.Order("OTHER", "theirs", 100))
	var controls store.Controls
	r.Must(json.Unmarshal([]byte(`{"hold_above": {"BRL": "100"}, "duplicates_within": 3600000000000}`), &controls))
	r.SetControls(controls)

	r.getsTheAnswersThatTheOwnerGets()
	r.isRefusedAsTheOwnerIsAndForOtherPayers()
	r.cannotReachTheTables()
	r.cannotGetRoundTheRulesWithItsOwnJSON()
	r.isWaitedForByTheClose()
	r.knowsEveryCurrency()
}

func (r shopRig) submit(orders ...settlement.Order) (results []book.Result, err error) {
	err = pgx.BeginFunc(r.t.Context(), r.shop, func(tx pgx.Tx) (err error) {
		results, err = book.SubmitTx(r.t.Context(), tx, orders...)
		return err
	})
	return results, err
}

func (r shopRig) getsTheAnswersThatTheOwnerGets() {
	detailed := booktest.Detailed("shop", shopsLongID, 250)
	metadata, err := settlement.NewMetadata(map[string]string{"cart": `"7" <é>`})
	r.Must(err)
	detailed.Metadata = metadata
	later := booktest.Order("SHOP", "later", 1)
	later.SettleOn = "2199-12-31"
	later.PayeeAgent, later.PayeeAccount = "021000021", "12345"
	r.NoteChanges(store.AccountChange{
		Payer: "SHOP", RoutingNumber: "021000021", Account: "12345", Code: "C01", CorrectedAccount: "67890"})
	twin := later
	twin.ID = "twin"
	orders := []settlement.Order{detailed, later, booktest.Order("SHOP", "large", 100_01), twin, later}

	first, err := r.submit(orders...)
	r.Must(err)
	again, err := r.submit(orders...)
	r.Must(err)
	owners := r.Submit(orders...)
	for i := range orders {
		if wantNew := i < 4; first[i].New != wantNew {
			r.t.Errorf("orders[%d] is new: %v", i, first[i].New)
		}
		first[i].New = false
	}
	if !reflect.DeepEqual(first, owners) || !reflect.DeepEqual(again, owners) || owners[1].Warning == "" {
		r.t.Errorf("first: %+v\nagain: %+v\nowner: %+v", first, again, owners)
	}
	r.Expect("larg HELD 2 false, late null null true, long null null false, twin HELD 8 true", `
		select left(id, 4), withdrawn, held_for, ready_at = '2199-12-31 00:00Z'
		from settlement.order_records where payer = 'SHOP' order by id`)
}

func (r shopRig) isRefusedAsTheOwnerIsAndForOtherPayers() {
	for want, order := range map[string]settlement.Order{
		"OTHER is not one that the database role": booktest.Order("OTHER", "theirs", 100),
		"LATE is suspended":                       booktest.Order("LATE", "1", 1),
		"UNLISTED is not in the directory":        booktest.Order("UNLISTED", "1", 1),
		"the most that a batch may total":         booktest.Order("SHOP", "huge", 5000_01),
		"already given with another amount":       booktest.Order("SHOP", "large", 1),
		"would go to the bank as":                 booktest.Order("SHOP", settlement.ShortID(shopsLongID), 1),
	} {
		_, err := r.submit(booktest.Order("SHOP", "beside", 7), order)
		if refusal, ok := errors.AsType[*book.OrderError](err); !ok || refusal.Index != 1 ||
			!strings.Contains(err.Error(), want) {
			r.t.Errorf("want %q, got %v", want, err)
		}
	}
	r.Expect("0", "select count(*) from settlement.orders where id = 'beside'")
}

func (r shopRig) cannotReachTheTables() {
	for _, sql := range []string{
		"select from settlement.orders",
		"select from settlement.order_records",
		"select from settlement.participants",
		"update settlement.order_records set withdrawn = null",
		"insert into settlement.order_records (attempt) values (2)",
		"insert into settlement.submitter_payers values (current_user, 'OTHER')",
		"select nextval('settlement.order_numbers')",
		"select setval('settlement.sealed_through', 0)",
		"select settlement.seal_through(1)",
		"select settlement.required_groups_vary()",
		"select settlement.hold_stored_orders('{OTHER}', '{theirs}', '{2}', null, null)",
		`create temporary table mine (like pg_class);
		 create trigger t after insert on mine execute function settlement.control_added_orders()`,
	} {
		if _, err := r.shop.Exec(r.t.Context(), sql); !postgres.Is(err, "42501") {
			r.t.Errorf("%s: got %v", sql, err)
		}
	}
	r.NoteChanges(store.AccountChange{Payer: "OTHER", RoutingNumber: "021000021", Account: "1", Code: "C01"})
	var seen string
	r.Must(r.shop.QueryRow(r.t.Context(), `
		select concat_ws(' ',
			(select string_agg((stored).id, ',') from settlement.submitted_orders('{OTHER, SHOP}', '{theirs, large}')),
			(select count(*) from settlement.submitter_account_changes('{OTHER}', '{021000021}', '{1}')),
			settlement.submitter_rules('{OTHER}') ->> 'participants')`).Scan(&seen))
	if seen != "large 0" {
		r.t.Errorf("of another payer it sees %q", seen)
	}
}

// submitRaw calls the function as plain SQL could, with every variable set that lifts a guard for somebody.
func (r shopRig) submitRaw(changes ...map[string]any) error {
	var rows []map[string]any
	for _, change := range changes {
		row := map[string]any{
			"seq": 0, "payer": "SHOP", "id": "raw", "amount_minor": 900_00, "currency": "BRL", "digits": 2,
			"schedule": "default", "schedule_sent": false, "payee": "P", "payee_account": "", "payee_agent": "",
			"reference": "", "type": "", "settle_on": "", "checksum": 0,
		}
		maps.Copy(row, change)
		rows = append(rows, row)
	}
	var steps pgx.Batch
	steps.Queue(`select set_config('settlement.intake', 'plain', true),
		set_config('settlement.taking_back', 'on', true), set_config('settlement.host_time', '2001-01-01', true)`)
	steps.Queue("select settlement.submit_orders($1)", rows)
	return r.shop.SendBatch(r.t.Context(), &steps).Close()
}

func (r shopRig) cannotGetRoundTheRulesWithItsOwnJSON() {
	const denied, faulty = "42501", "23514"
	for _, c := range []struct {
		field string
		value any
		code  string
	}{
		{"payer", "OTHER", denied}, {"payer", nil, denied}, {"payer", "LATE", faulty}, {"payer", "UNLISTED", faulty},
		{"seq", -1, faulty}, {"seq", 10_000, faulty}, {"digits", 4, faulty}, {"currency", "XXX", faulty},
		{"amount_minor", 5000_01, faulty}, {"schedule", "none", faulty}, {"ready_at", "infinity", faulty},
		{"settle_on", "soon", faulty}, {"settle_on", "2027-02-30", "22008"}, {"payee", "a\nb", faulty},
		{"id", "", faulty}, {"details", []int{1}, faulty}, {"metadata", map[string]int{"a": 1}, faulty},
	} {
		if err := r.submitRaw(map[string]any{c.field: c.value}); !postgres.Is(err, c.code) {
			r.t.Errorf("%s %v: got %v", c.field, c.value, err)
		}
	}
	if err := r.submitRaw(nil, map[string]any{"id": "in the same place"}); !postgres.Is(err, faulty) {
		r.t.Errorf("two orders with one seq: got %v", err)
	}

	r.CloseOffline()
	r.Must(r.submitRaw(map[string]any{
		"attempt": 2, "withdrawn": "PRUNED", "held_for": 0, "run": 1,
		"ready_at": time.Time{}, "received_at": time.Time{},
	}))
	r.Expect("1 HELD 2 null true", `
		select attempt, withdrawn, held_for, run,
		       least(ready_at, received_at) >= (select max(cutoff) from settlement.windows)
		from settlement.order_records where id = 'raw'`)
}

func (r shopRig) isWaitedForByTheClose() {
	r.Must(pgx.BeginFunc(r.t.Context(), r.shop, func(tx pgx.Tx) error {
		_, err := book.SubmitTx(r.t.Context(), tx, booktest.Order("SHOP", "open", 3))
		lock := locks.Intake("SHOP")
		r.Expect("ShareLock", `
			select mode from pg_locks
			where locktype = 'advisory' and (pid, classid::int, objid::int) = ($1, $2, $3)`,
			tx.Conn().PgConn().PID(), lock.Class, lock.Object)
		return err
	}))
}

func (r shopRig) knowsEveryCurrency() {
	var want []string
	for n := range 26 * 26 * 26 {
		code := string([]byte{byte('A' + n/676), byte('A' + n/26%26), byte('A' + n%26)})
		if digits, err := settlement.CurrencyDigits(code); err == nil {
			want = append(want, code+" "+string(rune('0'+digits[0])))
		}
	}
	r.Expect(strings.Join(want, ", "), `
		select code, digits
		from generate_series(0, 17575) n,
		     concat(chr(65 + n / 676), chr(65 + n / 26 % 26), chr(65 + n % 26)) code, settlement.digits_of(code) digits
		where digits is not null order by n`)
}
