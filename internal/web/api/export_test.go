package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
)

// download fetches from a real server, whose time to write an answer has run out before any handler starts.
func (r rig) download(path string) (http.Header, string) {
	r.t.Helper()
	server := httptest.NewUnstartedServer(r.handler)
	server.Config.WriteTimeout = time.Nanosecond
	server.Start()
	defer server.Close()
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, server.URL+path, nil)
	r.Must(err)
	request.Header.Set("Authorization", "Bearer "+r.secret)
	response, err := server.Client().Do(request)
	r.Must(err)
	defer func() { r.Must(response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	r.Must(err)
	if response.StatusCode != http.StatusOK {
		r.t.Fatalf("%s: %s %s", path, response.Status, body)
	}
	return response.Header, string(body)
}

func TestMonthEndOverHTTP(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "of-a", 100), booktest.Order("B", "of-b", 300))
	r.Exec("update settlement.order_records set received_at = '2020-02-03 12:00Z'")
	const days = "from=2020-02-03&to=2020-02-04"
	onlyB := r.as("b", keys.Auditor, "B")

	if _, proof := onlyB.download("/v1/report?" + days); strings.Contains(proof, `"A"`) ||
		!strings.Contains(proof, `"opening":"0.00","received":"3.00"`) || !strings.Contains(proof, `"final":true`) {
		t.Errorf("the proof is %s", proof)
	}
	header, file := onlyB.download("/v1/export?" + days)
	if !strings.Contains(file, "\nB,of-b,1,,Payee of of-b,,,,BRL,3.00,PENDING,,,3.00,,,,3.00,2020-02-03 12:00:00") ||
		strings.Contains(file, "of-a") {
		t.Errorf("the export is %s", file)
	}
	got := []string{header.Get("Content-Length"), header.Get(rowsHeader), header.Get("Content-Disposition")}
	want := fmt.Sprintf(`[%d 1 attachment; filename="orders-2020-02-03-to-2020-02-04.csv"]`, len(file))
	if fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	onlyB.expect(403, "payer A", "GET /v1/export?payer=a&"+days, "")
	onlyB.expect(403, "limited", "GET /v1/audit?format=csv", "")
	r.expect(422, "query.date", "GET /v1/report?date=2020-02-03&month=2020-02", "")

	// A failure must give its slot back, so there are more of these than slots.
	r.Exec("update settlement.order_records set amount_minor = 101 where payer = 'A'")
	for range downloadSlots {
		r.expect(409, "is BRL 1.01 in the orders, and BRL 1.00 in the proof", "GET /v1/export?"+days, "")
	}
	if header, _ := r.download("/v1/export?allow_differences=true&" + days); header.Get(differencesHeader) != "2" {
		t.Errorf("the headers are %v", header)
	}

	r.expect(200, "", "POST /v1/orders/B/of-b/hold", `{"reason":"=1+1"}`)
	r.expect(200, `"subject":"order:B/of-b"`, "GET /v1/audit?person=root&action=hold", "")
	r.expect(200, `{"entries":[]}`, "GET /v1/audit?person=b", "")
	const entry = `,key:root,key:root,order.hold,order:B/of-b,'=1+1,` +
		`"Key root held order of-b of payer B, for BRL 3.00.","{""`
	if _, file := r.download("/v1/audit?format=csv&subject=of-b"); !strings.Contains(file, entry) {
		t.Errorf("the audit's export is %s", file)
	}
}
