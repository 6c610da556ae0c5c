package ops_test

import (
	"strings"
	"sync"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/intake/participants"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
)

type unseenRows struct{}

func (unseenRows) Begin([]string) error          { return nil }
func (unseenRows) Valid(importer.ValidRow) error { return nil }
func (unseenRows) Invalid(orderfile.Row) error   { return nil }

// previewed gives a list, and the submission that agrees to its preview.
func (r *rig) previewed(caller ops.Caller, content, prefix string) (ops.List, ops.ListSubmission) {
	r.t.Helper()
	options := orderfile.Options{Payer: "A", Currency: "EUR", IDPrefix: prefix}
	list := ops.List{Name: "list.csv", Content: []byte(content), Options: options}
	seen, err := r.service.PreviewList(r.ctx, caller, list, unseenRows{})
	r.Must(err)
	if seen.Preview == nil {
		r.t.Fatalf("there is no preview: %+v", seen)
	}
	return list, ops.ListSubmission{Expectation: importer.Expectation{Version: seen.Preview.Version}}
}

func TestAListIsStoredOnlyAsItWasPreviewed(t *testing.T) {
	r := newRig(t)
	ana := r.key("ana", keys.Operator)
	submit := func(list ops.List, x ops.ListSubmission) error {
		_, err := r.service.SubmitList(r.ctx, ana, list, x)
		return err
	}
	const stored = "select count(*) || ' ' || count(withdrawn) from settlement.order_records"

	list, agreed := r.previewed(ana, "id,payee,amount\n1,Ann,1234.00\n2,Bob,none\n", "")
	r.expectKind(ops.Invalid, submit(list, agreed)) // Nobody agreed to leave row 3 out.
	agreed.SkipInvalid = true
	for _, wrong := range []string{"1.23", "1234.01", "-1234", "USD 1234", "all"} {
		agreed.Totals = map[string]string{"EUR": wrong}
		r.expectKind(ops.Invalid, submit(list, agreed))
	}
	agreed.Totals["EUR"] = "€ 1.234"
	r.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAll: true}})
	r.expectKind(ops.Refused, submit(list, agreed))
	r.Expect("0 0", stored)
	agreed.Hold = true // The controls' holds then make no difference.
	r.Must(submit(list, agreed))
	r.Expect("1 1", stored)
	r.SetControls(store.Controls{})

	// Of two who send one list under different names at once, the second has to be warned first.
	rent := "payee,amount\n" + strings.Repeat("Landlord,900\n", 2)
	may, agreedToMay := r.previewed(ana, rent, "MAY")
	june, agreedToJune := r.previewed(ana, rent+"\n", "JUNE")
	// An import stores its run last, so this keeps the first from committing until the second has begun.
	gate := r.BeginOurs()
	_, err := gate.Exec(r.ctx, "lock settlement.runs in share mode")
	r.Must(err)
	var errs [2]error
	var both sync.WaitGroup
	both.Go(func() { errs[0] = submit(may, agreedToMay) })
	both.Go(func() { errs[1] = submit(june, agreedToJune) })
	r.Await("2", `
		select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`)
	r.Must(gate.Rollback(r.ctx))
	both.Wait()
	if (errs[0] == nil) == (errs[1] == nil) {
		t.Errorf("exactly one should be refused: %v", errs)
	}
	r.expectKind(ops.Invalid, submit(r.previewed(ana, rent, "JULY")))
	r.Expect("3 1", stored)
}

func TestUnderFourEyesASessionMustSayWhoItIsToLetAPayerPay(t *testing.T) {
	r := newRig(t, fourEyes)
	link, err := r.service.CreateSignInLink(r.ctx, r.shell)
	r.Must(err)
	secret, err := r.service.SignInWithLink(r.ctx, link)
	r.Must(err)
	nobody, err := r.service.SessionCaller(r.ctx, secret)
	r.Must(err)
	file, err := participants.Read(r.csv("code,name\nA,Acme\n"))
	r.Must(err)

	_, err = r.service.LoadParticipants(r.ctx, nobody, file)
	r.expectKind(ops.Forbidden, err)
	_, err = r.service.LoadParticipants(r.ctx, r.key("ana", keys.Admin), file)
	r.Must(err)
	_, err = r.service.SetSuspension(r.ctx, nobody, ops.Suspension{Payer: "A", Suspended: true, Reason: "a doubt"})
	r.Must(err)
	_, err = r.service.SetSuspension(r.ctx, nobody, ops.Suspension{Payer: "A", Reason: "cleared"})
	r.expectKind(ops.Forbidden, err)
	r.Expect("true", "select suspended::text from settlement.participants")
}
