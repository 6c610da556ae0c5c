package ops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

const (
	strictFile = `
four_eyes: {enabled: true, release_above: {EUR: 100, other: 200}}
bank: {other_traffic: []}
controls:
  hold_above: {EUR: 1000, other: 2000}
  daily_total: {EUR: 5000}
  duplicates_within: 30d
  new_accounts: true
  changed_accounts: true
  hold_all: true
  payers: {A: {hold_above: {EUR: 10}}}
`
	higherLimit = "controls: {hold_above: {EUR: 1001, other: 2000}}\n"
)

// operatorAtShell is a user at a shell who has set a key of their own.
func (r *rig) operatorAtShell(name string, role keys.Role, payers ...string) ops.Caller {
	secret := r.secret(name, role, payers...)
	return ops.ShellUser(name, func() (string, error) { return secret, nil })
}

func (r *rig) migrateAs(caller ops.Caller, yaml string) error {
	_, err := r.serviceWith(yaml).Migrate(r.ctx, caller, ops.Migration{SkipTopics: true})
	return err
}

// inForce gives the controls, the four-eyes rule and the rules for other traffic, as a text to compare.
func (r *rig) inForce() string {
	r.t.Helper()
	controls, err := r.service.Controls(r.ctx, r.shell, "")
	r.Must(err)
	bank, err := store.ReadBankSettings(r.ctx, r.Pool)
	r.Must(err)
	return fmt.Sprint(controls, bank)
}

func (r *rig) expectInForce(want string) {
	r.t.Helper()
	if got := r.inForce(); got != want {
		r.t.Fatalf("\n got %s\nwant %s", got, want)
	}
}

func TestOnlyAnotherOperatorOfAllPayersCanApproveWeakerSettings(t *testing.T) {
	r := newRig(t)
	ana, ben := r.operatorAtShell("ana", keys.Admin), r.operatorAtShell("ben", keys.Operator)
	r.Must(r.migrateAs(r.shell, strictFile))
	strict := r.inForce()
	file := higherLimit + nightlyToo
	r.expectKind(ops.UnknownKey, r.migrateAs(r.shell, file))
	id := r.waitingID(r.migrateAs(ana, file))
	for _, caller := range []ops.Caller{
		ana, r.shell, r.operatorAtShell("books", keys.Auditor), r.operatorAtShell("of-a", keys.Operator, "A"),
	} {
		if r.approveByID(caller, id) == nil || r.migrateAs(caller, file) == nil {
			t.Errorf("%s has approved", caller.Name())
		}
	}
	r.waitingID(r.migrateAs(ben, higherLimit)) // That is another request.
	r.Must(r.serve(r.serviceWith(file)))
	_, err := r.serviceWith(file).Migrate(r.ctx, ben, ops.Migration{SkipTopics: true, IgnoreWeaker: true})
	r.Must(err)
	r.expectInForce(strict)
	r.Expect("default", "select name from settlement.schedules")

	r.Must(r.migrateAs(ben, file))
	r.Expect("default, nightly", "select name from settlement.schedules order by position")
	r.Expect("sam null 1000.00, key:ben 1000.00 1001.00", `
		select actor, detail #>> '{before,hold_above,EUR}' as before, detail #>> '{after,hold_above,EUR}' as after
		from settlement.audit where action = 'controls.change' order by id`)

	// The book has moved on from the strict file, so a replica that still has it changes nothing.
	approved := r.inForce()
	r.Must(r.serve(r.serviceWith(strictFile)))
	r.expectInForce(approved)

	// A request must not undo what was tightened after it was made.
	id = r.waitingID(r.migrateAs(ana, "controls: {hold_all: off}"))
	r.Must(r.migrateAs(r.shell, "controls: {duplicates_within: 60d}"))
	tightened := r.inForce()
	r.expectKind(ops.Refused, r.approveByID(ben, id))
	r.expectInForce(tightened)
}

func TestGoProgramCanTightenFourEyesButNotWeakenThem(t *testing.T) {
	r := newRig(t, fourEyes, func(s *book.Settings) { s.ReleaseAbove = "100" })
	configure := func(fourEyes bool, releaseAbove string) error {
		settings := r.Settings
		settings.FourEyes, settings.ReleaseAbove = fourEyes, releaseAbove
		return r.Book.Configure(r.ctx, settings)
	}
	isRefused := func(words string, err error) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("got %v; want a refusal with %q", err, words)
		}
	}
	// A permit ends with its transaction.
	r.Must(postgres.InTx(r.ctx, r.Pool, func(tx pgx.Tx) error { return store.PermitWeakening(r.ctx, tx) }))
	isRefused("two people", configure(false, "100"))
	isRefused("two people", configure(true, "100.01"))
	r.Must(configure(true, "99"))

	r.Must(r.migrateAs(r.shell, "four_eyes: {release_above: {EUR: 50, JPY: 5, other: 20}}"))
	isRefused("two people", configure(true, "20"))
	isRefused("by currency", configure(true, "4"))
	r.Must(configure(true, "5"))
	r.Expect("50.00 5 20.00", `
		select settlement.release_above('EUR')::text as eur, settlement.release_above('JPY')::text as jpy,
		       settlement.release_above('USD')::text as usd`)
	thresholds, err := store.ReadReleaseThresholds(r.ctx, r.Pool)
	r.Must(err)
	for amount, want := range map[settlement.Money]bool{
		{Minor: 5000, Currency: "EUR"}: false,
		{Minor: 5001, Currency: "EUR"}: true,
		{Minor: 6, Currency: "JPY"}:    true,
		{Minor: 2000, Currency: "USD"}: false,
	} {
		if isAbove, err := thresholds.IsAbove(amount); err != nil || isAbove != want {
			t.Errorf("%s is above its threshold: %t, %v", amount, isAbove, err)
		}
	}

	// Without "other", a currency that isn't named has zero, whatever it had before.
	r.Must(r.migrateAs(r.shell, "four_eyes: {release_above: {EUR: 50}}"))
	r.Expect("50.00 0", "select settlement.release_above('EUR')::text as eur, settlement.release_above('USD')::text")
}

func TestFileChangesOnlyTheControlsThatItStatesAndPayersGoOnInheriting(t *testing.T) {
	r := newRig(t)
	r.loadParticipants("code,name\nA,Acme\n")
	const first = `
controls:
  hold_above: {BRL: 9}
  daily_total: {BRL: 1}
  payers: {A: {hold_above: {USD: 9}, daily_total: off}, AMCE: {hold_all: true}}`
	migrated, err := r.serviceWith(first).Migrate(r.ctx, r.shell, ops.Migration{SkipTopics: true})
	if err != nil || len(migrated.Warnings) != 1 || migrated.Warnings[0].Setting != "controls.payers.AMCE" {
		t.Fatalf("got %+v, %v; want a warning of AMCE", migrated, err)
	}
	r.Must(r.serve(r.serviceWith("controls: {hold_above: {BRL: 5}}")))
	r.Must(r.serve(r.serviceWith("controls: {duplicates_within: 1d12h}")))
	r.Must(r.serve(r.serviceWith("batch: {max_orders: 7}")))
	r.Must(r.serve(r.serviceWith(first))) // It is superseded.

	ofA := r.key("of-a", keys.Auditor, "A")
	controls, err := r.service.Controls(r.ctx, ofA, "")
	const want = "map[A:{map[BRL:5.00 USD:9.00] map[] 1d12h false false false}]"
	if got := fmt.Sprint(controls.Payers); err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	_, err = r.service.Controls(r.ctx, ofA, "amce")
	r.expectKind(ops.Forbidden, err)

	r.Submit(booktest.Order("A", "at", 500), booktest.Order("A", "above", 501))
	r.Expect("above HELD, at PENDING", "select id, status from settlement.orders order by id")
}
