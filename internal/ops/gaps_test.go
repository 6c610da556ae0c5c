package ops_test

import (
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
)

func TestGapThatTwoPeopleAcceptStaysOnShowAndHidesNoOther(t *testing.T) {
	r := newRig(t, fourEyes)
	ana, ben := r.key("ana", keys.Operator), r.key("ben", keys.Operator)
	expect := func(date string, final bool, acceptedBy string, differences int) {
		t.Helper()
		report, err := r.service.Proof(r.ctx, ana, date)
		r.Must(err)
		verified, err := r.service.Verify(r.ctx, ana)
		r.Must(err)
		if report.Final != final || report.Balanced != final || len(report.Gaps) != 1 ||
			report.Gaps[0].AcceptedBy != acceptedBy || verified.DifferenceCount != differences {
			t.Fatalf("the report is %+v, and verify found %v", report, verified.Differences)
		}
	}
	r.Submit(booktest.Orders("A", "x", 2)...)
	r.Exec("update settlement.order_records set received_at = '2020-03-08 12:00Z'")
	_, err := r.service.Proof(r.ctx, ana, "2020-03-09")
	r.Must(err)
	r.Exec("delete from settlement.order_records where id = 'x-1'")
	expect("2020-03-10", false, "", 2)

	_, err = r.service.AcceptGaps(r.ctx, ana, "", "deleted by a script")
	id := r.waitingID(err)
	expect("2020-03-10", false, "", 2)
	r.Must(r.approveByID(ben, id))
	expect("2020-03-10", true, "key:ben", 0)
	expect("2020-03-09", true, "key:ben", 0)

	r.Exec("delete from settlement.order_records")
	expect("2020-03-11", false, "", 2)
}
