package console_test

import (
	"testing"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
)

func TestPagesShowAGapBetweenProofsAndAWrongClock(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("A", "1", 100))
	r.Exec("update settlement.order_records set received_at = '2020-03-09 12:00Z'")
	cookie := r.signIn("ann", keys.Operator)
	r.expect(200, "2020-03-09 balances", "GET /proof?date=2020-03-09", "", "Cookie", cookie)
	r.Exec("delete from settlement.order_records")
	const gap = "2020-03-09 closes at BRL 1.00, but 2020-03-10 opens at BRL 0.00"
	r.expect(200, gap, "GET /proof?date=2020-03-10", "", "Cookie", cookie)

	r.ShiftClock(time.Hour)
	cookie = r.signIn("ben", keys.Operator) // The jump has used up the other session's idle time.
	r.expect(200, "1h 0m ahead of this host", "GET /", "", "Cookie", cookie)
}
