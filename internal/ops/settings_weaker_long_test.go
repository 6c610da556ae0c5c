//go:build long

package ops_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
)

func TestLongEachWayOfWeakeningNeedsTwoPeopleAndUndoingItNeedsOne(t *testing.T) {
	r := newRig(t)
	ana, ben := r.operatorAtShell("ana", keys.Operator), r.key("ben", keys.Operator)
	r.Must(r.migrateAs(r.shell, strictFile))
	strict := r.inForce()
	for _, c := range []struct{ file, shows string }{
		{higherLimit, "controls.hold_above.EUR EUR 1,000.00 EUR 1,001.00"},
		{"controls: {hold_above: {other: 2000}}", "controls.hold_above.EUR EUR 1,000.00 EUR 2,000.00"},
		{"controls: {hold_above: {EUR: 1000}}", "controls.hold_above.other 2,000.00 off"},
		{"controls: {hold_above: {EUR: 1000, USD: off, other: 2000}}", "controls.hold_above.USD USD 2,000.00 off"},
		{"controls: {daily_total: {EUR: 5000.01}}", "controls.daily_total.EUR EUR 5,000.00 EUR 5,000.01"},
		{"controls: {daily_total: off}", "controls.daily_total.EUR EUR 5,000.00 off"},
		{"controls: {duplicates_within: 29d23h}", "controls.duplicates_within 30d 29d23h"},
		{"controls: {new_accounts: off}", "controls.new_accounts on off"},
		{"controls: {changed_accounts: off}", "controls.changed_accounts on off"},
		{"controls: {hold_all: off}", "controls.hold_all on off"},
		{"controls: {payers: {}}", "controls.payers.A.hold_above.EUR EUR 10.00 EUR 1,000.00"},
		{"controls: {payers: {A: {hold_above: {EUR: 10}}, B: off}}", "controls.payers.B.hold_all on off"},
		{"controls: {payers: {B: {hold_all: off}}}", "controls.payers.A hold_above: {EUR: 10.00} none"},
		{"controls: off", "controls.duplicates_within 30d off"},
		{"four_eyes: {release_above: {EUR: 101, other: 200}}", "four_eyes.release_above.EUR EUR 100.00 EUR 101.00"},
		{"four_eyes: {release_above: {EUR: 100, other: 201}}", "four_eyes.release_above.other 200.00 201.00"},
		{"four_eyes: {release_above: 200}", "four_eyes.release_above.EUR EUR 100.00 EUR 200"},
		{fourEyesOff, "four_eyes.enabled on off"},
		{"bank: {other_traffic: [{name: all, text: e}]}", `bank.other_traffic.all none {"name":"all","text":"e"}`},
	} {
		err := r.migrateAs(ana, c.file)
		if shown := strings.Join(strings.Fields(fmt.Sprint(err)), " "); !strings.Contains(shown, c.shows) {
			t.Fatalf("%s: got %v; want it to show %s", c.file, err, c.shows)
		}
		r.expectInForce(strict)
		r.Must(r.approveByID(ben, r.waitingID(err)))
		if r.inForce() == strict {
			t.Fatalf("%s: the approval changed nothing", c.file)
		}
		r.Must(r.migrateAs(r.shell, strictFile))
		r.expectInForce(strict)
	}
}

func TestLongApprovalByIDAcceptsOnlyTheConsequencesThatItShows(t *testing.T) {
	r := newRig(t, fourEyes)
	ana, ben := r.operatorAtShell("ana", keys.Operator), r.operatorAtShell("ben", keys.Operator)
	const file = fourEyesOff + "reconcile: {required_groups: []}"
	id := r.waitingID(r.migrateAs(ana, file))
	r.makeBatch()
	r.expectKind(ops.Refused, r.approveByID(ben, id))
	r.Expect("true", "select settings -> 'four_eyes' from settlement.settings")
	_, err := r.serviceWith(file).Migrate(r.ctx, ben, ops.Migration{SkipTopics: true, Confirm: true})
	r.Must(err)
	r.Expect("false", "select settings -> 'four_eyes' from settlement.settings")
}

func TestLongAnotherTimeZoneGivesNoSecondDailyTotal(t *testing.T) {
	r := newRig(t, fourEyes)
	inZone := func(zone string) string {
		return "schedules: [{name: default, timezone: " + zone + ", cutoffs: ['0 0 29 2 *']}]\n"
	}
	// These two zones never have the same date.
	r.Must(r.migrateAs(r.shell, inZone("Pacific/Pago_Pago")+"controls: {daily_total: {BRL: 5}}"))
	r.Submit(booktest.Order("A", "1", 500))
	r.Must(r.migrateAs(r.shell, inZone("Pacific/Kiritimati")+"controls: {daily_total: {BRL: 5, EUR: 5}}"))
	r.Submit(booktest.Order("A", "2", 1))
	r.Expect("1 PENDING, 2 HELD", "select id, status from settlement.orders order by id")
}
