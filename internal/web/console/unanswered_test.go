package console_test

import (
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/store"
)

func TestOverviewNamesTheOldestUnansweredBatchAndTheNextStep(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("A", "1", 1))
	r.CloseOffline()
	r.Exec("update settlement.batch_states set consumed_at = now() - interval '72h'")
	r.Must(store.SaveBankSettings(t.Context(), r.Pool, store.BankSettings{AnswerWithinDays: 2}))
	cookie := r.signIn("ann", keys.Operator)
	r.expect(200, "The oldest is A-1, delivered 3d 0h ago.", "GET /", "", "Cookie", cookie)
	r.expect(200, "/batches?unanswered=true", "GET /", "", "Cookie", cookie)
}
