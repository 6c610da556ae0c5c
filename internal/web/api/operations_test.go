package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/ops/errcode"
	"example.com/settlebatch/settlement"
)

// namesOnPages reads a list one row at a time, and joins one field of each row.
func (r rig) namesOnPages(path, list, field string) string {
	var names []string
	for cursor := ""; ; {
		var page map[string]any
		r.Must(json.Unmarshal([]byte(r.expect(200, "", "GET "+path+"?limit=1&cursor="+cursor, "")), &page))
		names = append(names, page[list].([]any)[0].(map[string]any)[field].(string))
		if cursor, _ = page["next"].(string); cursor == "" {
			return strings.Join(names, " ")
		}
	}
}

func TestOperatorsReadTheStateOfTheBook(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 150), booktest.Order("B", "1", 1))
	r.CloseOffline()
	r.Exec("insert into settlement.participants (code, name) values ('B', 'Ben'), ('A', 'Ana'), ('C', 'Cy')")
	auditor, ofA := r.as("auditor", keys.Auditor), r.as("a", keys.Admin, "A")

	for path, want := range map[string]string{
		"status":        `{"status":"BATCHED","currency":"BRL","orders":2,"total":"1.51"}`,
		"verify":        `"batches":2,"totals":[{"currency":"BRL","orders":2,"total":"1.51"}],"difference_count":0`,
		"settings":      `"late_limit":"1h"}]`,
		"clock":         `"doubted":false,"book_ahead_seconds":0`,
		"search?text=1": `"batch_id":"B-1"`,
	} {
		auditor.expect(200, want, "GET /v1/"+path, "")
	}
	for path := range strings.FieldsSeq(
		"status verify settings clock search?text=1 reconcile restore dead-letters gateway/uploads gateway/files " +
			"keys doctor batches/B-1/message") {
		ofA.expectCode(errcode.PayerForbidden, "GET /v1/"+path, "")
	}
	auditor.expectCode(errcode.Forbidden, "GET /v1/keys", "")
	r.expect(200, `{"name":"PostgreSQL answers","result":"ok"`, "GET /v1/doctor", "")
	ofA.expect(200, `"go":"go1.`, "GET /v1/version", "")
	ofA.expect(200, `{"cutoffs":[{"schedule":"default","cutoff":"2028-02-29T00:00:00Z"`,
		"GET /v1/schedule?from=2026-12-28T10:00:00Z", "")
	ofA.expect(200, `"business_date":"9996-02-29"}]}`, "GET /v1/schedule?from=9990-01-01", "")

	for _, c := range []struct{ got, want string }{
		{r.namesOnPages("/v1/keys", "keys", "name"), "a auditor root"},
		{auditor.namesOnPages("/v1/participants", "participants", "name"), "Ana Ben Cy"},
		{ofA.namesOnPages("/v1/participants", "participants", "name"), "Ana"},
		{
			settlement.Digest([]byte(ofA.expect(200, "", "GET /v1/batches/a-1/message", ""))),
			r.Text("select sha256 from settlement.batches where id = 'A-1'"),
		},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
	r.Exec("set local settlement.pruning = on; update settlement.batch_records set message = '' where id = 'A-1'")
	ofA.expectCode(errcode.BatchPruned, "GET /v1/batches/A-1/message", "")
}

func TestKeyHasOnlyTwoHeavyReadsAtWork(t *testing.T) {
	r := newRig(t)
	tx := r.Begin(pgx.ReadCommitted)
	_, err := tx.Exec(t.Context(), "lock table settlement.unknown_batches")
	r.Must(err)
	statuses := make(chan int, 2)
	for range 2 {
		go func() { statuses <- r.do("GET /v1/restore", "").Code }()
	}
	r.Await("2", "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'relation'")

	testkit.Eventually(t, "a third to be kept from the database", func() bool {
		impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		request := httptest.NewRequestWithContext(impatient, http.MethodGet, "/v1/restore", nil)
		request.Header.Set("Authorization", "Bearer "+r.secret)
		response := httptest.NewRecorder()
		r.handler.ServeHTTP(response, request)
		return strings.Contains(response.Body.String(), `"code":"busy"`)
	})
	r.as("other", keys.Auditor).expect(200, "", "GET /v1/gateway/uploads", "")
	r.Must(tx.Rollback(t.Context()))
	if first, second := <-statuses, <-statuses; first != 200 || second != 200 {
		t.Errorf("the first two got %d and %d", first, second)
	}
}

func TestReadEndsAtItsTimeLimit(t *testing.T) {
	endless := func(ctx context.Context, _ ops.Caller, _ *struct{}) (int, error) {
		<-ctx.Done()
		return 0, ctx.Err()
	}
	_, err := withTimeLimit(time.Millisecond, endless)(t.Context(), ops.Caller{}, nil)
	if p, ok := errors.AsType[*problem](err); !ok || string(p.Code) != errcode.TimedOut.Name {
		t.Fatalf("got %v", err)
	}
}
