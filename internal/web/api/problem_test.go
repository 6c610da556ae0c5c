package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/requestid"
	"example.com/settlebatch/internal/ops/errcode"
)

// checkProblem is applied to every error that any of this package's tests gets.
func checkProblem(response *httptest.ResponseRecorder) error {
	var p problem
	header := response.Header()
	if err := json.Unmarshal(response.Body.Bytes(), &p); err != nil || header.Get("Content-Type") != problemType {
		return errors.New("it is no problem document")
	}
	isItsCode := func(c errcode.Code) bool { return c.Name == string(p.Code) && c.Status == response.Code }
	switch {
	case !slices.ContainsFunc(errcode.All(), isItsCode) || p.Status != response.Code:
		return fmt.Errorf("its code doesn't go with the status %d", response.Code)
	case p.RequestID == "" || p.RequestID != header.Get(requestIDHeader):
		return fmt.Errorf("its header has the request id %q", header.Get(requestIDHeader))
	case (response.Code == 429 || response.Code == 503) != (header.Get(retryHeader) != ""):
		return fmt.Errorf("its Retry-After is %q", header.Get(retryHeader))
	}
	return nil
}

func (r rig) expectCode(code errcode.Code, route, body string) {
	r.t.Helper()
	r.expect(code.Status, `"code":"`+code.Name+`"`, route, body)
}

func TestEachRefusalHasTheCodeOfItsCause(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "batched", 1))
	r.CloseOffline()
	r.expect(201, "", "POST /v1/orders", order("A", "1", "1.00"))
	r.expect(201, "", "POST /v1/orders", order("F", "1", "1.00"))
	r.Exec(`
		insert into settlement.unknown_batches
			(id, payer, sequence, sha256, order_count, total_minor, currency, message, kafka_partition, kafka_offset)
		values ('F-1', 'F', 1, repeat('0', 64), 1, 1, 'BRL', '', 0, 0)`)
	const reason = `{"reason":"r"}`
	for _, c := range []struct {
		code        errcode.Code
		route, body string
	}{
		{errcode.NoSuchRoute, "GET /v2", ""},
		{errcode.MethodNotAllowed, "DELETE /v1/orders", ""},
		{errcode.Malformed, "POST /v1/orders", "{"},
		{errcode.Malformed, "POST /v1/pause", "{"},
		{errcode.TooLarge, "POST /v1/orders", strings.Repeat(" ", 5000)},
		{errcode.TooLarge, "POST /v1/pause", strings.Repeat(" ", 70_000)},
		{errcode.Invalid, "POST /v1/orders", order("A", "2", "-1")},
		{errcode.Invalid, "GET /v1/batches?limit=0", ""},
		{errcode.BadFile, "POST /v1/bank/status", "<a>"},
		{errcode.InvalidRows, "POST /v1/runs", "id,payer,payee,amount,currency\n2,A,B,x,BRL\n"},
		{errcode.NotFound, "GET /v1/orders/A/2", ""},
		{errcode.OrderConflict, "POST /v1/orders", order("A", "1", "2.00")},
		{errcode.OrderConflict, "POST /v1/orders/bulk", orders(order("A", "1", "2.00"))},
		{errcode.AlreadyBatched, "POST /v1/orders/A/batched/cancel", reason},
		{errcode.Refused, "POST /v1/orders/A/batched/requeue", reason},
		{errcode.StaleVersion, "POST /v1/orders/A/1/hold", `{"reason":"r","version":"0"}`},
		{errcode.StaleVersion, "POST /v1/orders/A/batched/hold", `{"reason":"r","version":"0"}`},
		{errcode.PayerFrozen, "POST /v1/orders/F/1/cancel", reason},
		{errcode.OrdersInTheWay, "POST /v1/orders/bulk/cancel", `{"reason":"r","payer":"A","ids":["1","batched"]}`},
	} {
		r.expectCode(c.code, c.route, c.body)
	}

	ofB := r.as("b", keys.Operator, "B")
	ofB.expectCode(errcode.Forbidden, "POST /v1/orders", order("B", "1", "1.00"))
	ofB.expectCode(errcode.PayerForbidden, "GET /v1/orders/A/1", "")
	ofB.expectCode(errcode.PayerForbidden, "GET /v1/status", "")
	r.as("shop", keys.Submitter, "B").expectCode(errcode.PayerForbidden, "POST /v1/orders", order("A", "2", "1.00"))
	ofB.secret = "sbk_none"
	ofB.expectCode(errcode.KeyUnknown, "GET /v1/batches", "")
	ofB.secret = ""
	ofB.expectCode(errcode.KeyMissing, "GET /v1/batches", "")

	r.Exec(`update settlement.settings set settings = settings || '{"four_eyes":true}'`)
	r.expect(200, "", "POST /v1/orders/A/1/hold", reason)
	r.expectCode(errcode.ApprovalPending, "POST /v1/orders/A/1/release", reason)
	approval := "POST /v1/approvals/" + r.Text("select id from settlement.approval_requests")
	r.expectCode(errcode.ApproverBarred, approval+"/approve", "{}")
	r.expect(200, "", approval+"/withdraw", "{}")
	r.as("ben", keys.Operator).expectCode(errcode.ApprovalEnded, approval+"/approve", "{}")
}

func TestCodeDocumentAndManualListTheSameCodes(t *testing.T) {
	var names, rows []string
	for _, code := range errcode.All() {
		names = append(names, code.Name)
		rows = append(rows, fmt.Sprintf("| `%s` | %d | %s |", code.Name, code.Status, code.Meaning))
	}
	manual, err := os.ReadFile("../../../docs/errors.md")
	if err != nil {
		t.Fatal(err)
	}
	inManual := regexp.MustCompile("(?m)^\\| `\\w+` \\| \\d+ \\| [^|]+ \\|").FindAllString(string(manual), -1)
	if !slices.Equal(inManual, rows) {
		t.Errorf("the rows in docs/errors.md should start:\n%s", strings.Join(rows, "\n"))
	}

	document := newRig(t).handler.(*Gate).document(t)
	for _, schema := range []string{"ErrorModel", "SetProblem"} {
		code := document.Components.Schemas[schema].Properties["code"]
		if !slices.Equal(code.Known, names) || code.Enum != nil {
			t.Errorf("%s lists the codes %v, and has the closed list %v", schema, code.Known, code.Enum)
		}
	}
	for path, operations := range document.Paths {
		for _, operation := range operations {
			for _, status := range []string{"429", "503"} {
				if headers := operation.Responses[status].Headers; headers[retryHeader] == nil {
					t.Errorf("the %s of %s has the headers %v", status, path, headers)
				}
			}
		}
	}
}

type codesInDocument struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct{ Headers map[string]any }
	}
	Components struct {
		Schemas map[string]struct {
			Properties map[string]struct {
				Known []string `json:"x-extensible-enum"`
				Enum  []any
			}
		}
	}
}

func (g *Gate) document(t *testing.T) (document codesInDocument) {
	response := httptest.NewRecorder()
	g.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/openapi.json", nil))
	if err := json.Unmarshal(response.Body.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func TestLogHasEachRefusalOnceUnderItsRequestID(t *testing.T) {
	var log bytes.Buffer
	r := newRig(t, func(c *Config) {
		c.Logger = slog.New(requestid.Logged(slog.NewTextHandler(&log, nil)))
		c.Pages = map[string]http.HandlerFunc{"GET /broken": func(http.ResponseWriter, *http.Request) { panic("oops") }}
	})
	expectLine := func(code errcode.Code, route, body string, texts ...string) {
		t.Helper()
		log.Reset()
		var p problem
		r.Must(json.Unmarshal([]byte(r.expect(code.Status, "", route, body)), &p))
		line := log.String()
		for _, text := range append(texts, "request_id="+p.RequestID, "code="+code.Name) {
			if !strings.Contains(line, text) || strings.Count(line, "\n") != 1 {
				t.Errorf("%s: want one line with %s, got\n%s", route, text, line)
			}
		}
		if strings.Contains(line, "PRIVATE") || strings.Contains(line, r.secret) {
			t.Errorf("%s: the log tells too much: %s", route, line)
		}
	}
	r.expect(201, "", "POST /v1/orders", order("A", "PRIVATE", "1.00"))
	if log.Len() > 0 {
		t.Errorf("an accepted order is in the log: %s", &log)
	}
	expectLine(errcode.OrderConflict, "POST /v1/orders", order("A", "PRIVATE", "2.00"), "caller=key:root")
	expectLine(errcode.Invalid, "GET /v1/batches?payee=PRIVATE", "", `route="GET /v1/batches"`)
	expectLine(errcode.NotFound, "GET /v1/orders/PRIVATE/PRIVATE", "")
	expectLine(errcode.NoSuchRoute, "GET /PRIVATE", "")
	expectLine(errcode.Internal, "GET /broken", "", "level=ERROR", "oops", "problem_test.go")

	// A flood without a key is cut short, counted, and hides nobody else's failure.
	const flood = 20 * logBurst
	stranger := r
	stranger.secret = ""
	log.Reset()
	began := time.Now()
	for range flood {
		stranger.do("GET /v1/batches", "")
	}
	allowed := logBurst + 1 + int(time.Since(began).Seconds()*logLinesPerSecond)
	if lines := strings.Count(log.String(), "\n"); lines > allowed {
		t.Errorf("%d requests made %d lines", flood, lines)
	}
	testkit.Eventually(t, "a count of the lines that were left out", func() bool {
		stranger.do("GET /v1/batches", "")
		return strings.Contains(log.String(), "unlogged_before=")
	})
	r.Exec("alter table settlement.batch_states rename to lost")
	expectLine(errcode.Unavailable, "GET /v1/batches", "", "level=ERROR", "batch_states")

	for own, kept := range map[string]bool{
		"6f1c2a9e-0b7d-4c55-9a43-2f0d8e7b1c11": true,
		"Root=1-67891233-abcdef012345678912":   true,
		"":                                     false,
		`a" level=ERROR`:                       false,
		strings.Repeat("a", 129):               false,
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/healthz", nil)
		request.Header.Set(requestIDHeader, own)
		response := httptest.NewRecorder()
		r.handler.ServeHTTP(response, request)
		if got := response.Header().Get(requestIDHeader); got == "" || (got == own) != kept {
			t.Errorf("the id %q came back as %q", own, got)
		}
	}
}
