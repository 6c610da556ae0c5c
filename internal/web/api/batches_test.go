package api

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/store"
)

func TestUnansweredListHasOnlyTheCallersLateBatches(t *testing.T) {
	const route = "GET /v1/batches?unanswered=true"
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 1), booktest.Order("B", "1", 1), booktest.Order("C", "1", 1))
	r.CloseOffline()
	r.Exec("update settlement.batch_states set consumed_at = now() - interval '3 days' where payer <> 'C'")
	r.expect(422, "set bank.answer_within_days", route, "")

	r.Must(store.SaveBankSettings(t.Context(), r.Pool, store.BankSettings{AnswerWithinDays: 2}))
	list := r.as("some", keys.Submitter, "A", "C").expect(200, `"A-1"`, route, "")
	if strings.Contains(list, "B-1") || strings.Contains(list, "C-1") {
		t.Errorf("got %s", list)
	}
}
