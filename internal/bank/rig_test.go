package bank_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// rig has batch A-1, with the orders x, y and z of 1.00, 2.00 and 4.00.
type rig struct {
	*booktest.Fixture
	t *testing.T
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{booktest.New(t, withoutKafka), t}
	r.Submit(booktest.Order("a", "x", 100), booktest.Order("a", "y", 200), booktest.Order("a", "z", 400))
	r.CloseAndDeliver()
	return r
}

func (r rig) read(contents ...string) (last bank.Outcome) {
	r.t.Helper()
	for _, content := range contents {
		last = r.ReadFromBank(content)
	}
	return last
}

// expect takes the first letter of each order's status, and the kinds of the open breaks.
func (r rig) expect(want string) {
	r.t.Helper()
	r.Expect(want, `
		select concat_ws(' ',
			(select string_agg(left(status, 1), '' order by payer, id, attempt) from settlement.orders),
			(select string_agg(kind, ' ' order by id) from settlement.breaks where resolved_at is null))`)
}

func (r rig) resolve(id int64, as store.Decision) {
	r.t.Helper()
	r.Must(r.tryResolve(id, bank.Resolution{As: as}))
}

func (r rig) tryResolve(id int64, resolution bank.Resolution) error {
	ctx := r.t.Context()
	resolution.IDs, resolution.Actor, resolution.Reason = []int64{id}, "tester", "asked the bank"
	return postgres.InTx(ctx, r.Pool, func(tx pgx.Tx) error {
		plan, err := bank.PlanResolution(ctx, tx, resolution)
		if err != nil {
			return err
		}
		_, err = plan.Apply(ctx)
		return err
	})
}

// refuses expects the book to refuse an action on an order of payer A, with these words.
func (r rig) refuses(action book.Action, id, want string) {
	r.t.Helper()
	r.fails(r.Do(action, "a", id), want)
}

func (r rig) fails(err error, want string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.t.Fatalf("got %v, want an error with %q", err, want)
	}
}

const statusHeader = "batch_id,order_id,status,reason,amount\n"

func statuses(rows ...string) string { return statusHeader + strings.Join(rows, "\n") }

func entries(rows ...string) string {
	return "amount,reference,batch_id,type,bank_ref\n" + strings.Join(rows, "\n")
}

// pain002 answers for batch A-1. Each order is an id and a status, such as "x RJCT".
func pain002(file, block string, orders ...string) string {
	for _, o := range orders {
		id, status, _ := strings.Cut(o, " ")
		block += tag("TxInfAndSts", tag("OrgnlEndToEndId", id), tag("TxSts", status))
	}
	return tag("Document", tag("CstmrPmtStsRpt",
		tag("OrgnlGrpInfAndSts", tag("OrgnlMsgId", "A-1"), file),
		tag("OrgnlPmtInfAndSts", tag("OrgnlPmtInfId", "A-1"), block)))
}

func tag(name string, content ...string) string {
	return "<" + name + ">" + strings.Join(content, "") + "</" + name + ">"
}

func signed(amount string) string {
	size, isDebit := strings.CutPrefix(amount, "-")
	direction := "CRDT"
	if isDebit {
		direction = "DBIT"
	}
	return `<Amt Ccy="BRL">` + size + "</Amt>" + tag("CdtDbtInd", direction)
}

// camt is a camt.053 that opens at 10.
func camt(closing string, entries ...string) string {
	balance := func(kind, amount string) string {
		return tag("Bal", tag("Tp", tag("CdOrPrtry", tag("Cd", kind))), signed(amount))
	}
	statement := tag("Stmt", balance("OPBD", "10"), balance("CLBD", closing), strings.Join(entries, ""))
	return tag("Document", tag("BkToCstmrStmt", statement))
}

func entry(amount string, details ...string) string {
	return tag("Ntry", signed(amount), tag("Sts", "BOOK"), tag("NtryDtls", details...))
}

func detail(id string, more ...string) string {
	return tag("TxDtls", tag("Refs", tag("EndToEndId", id)), strings.Join(more, ""))
}
