package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// runOf sends a bulk or a file, and gives the run that the answer names.
func (r rig) runOf(status int, route, body string) string {
	r.t.Helper()
	var answer struct{ Run string }
	r.Must(json.Unmarshal([]byte(r.expect(status, "", route, body)), &answer))
	return answer.Run
}

// expectRuns reads a list of runs one to a page.
func (r rig) expectRuns(query string, want ...string) {
	r.t.Helper()
	var got []string
	for cursor, more := "", true; more; more = cursor != "" {
		var page lookup.RunPage
		body := r.expect(http.StatusOK, "", "GET /v1/runs?limit=1&cursor="+cursor+query, "")
		r.Must(json.Unmarshal([]byte(body), &page))
		for _, run := range page.Runs {
			got = append(got, run.ID)
		}
		cursor = page.Next
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("%s gave the runs %v; want %v", query, got, want)
	}
}

func TestBulkIsARunThatItsRepeatNames(t *testing.T) {
	const bulk = "POST /v1/orders/bulk"
	r := newRig(t)
	first := orders(order("A", "1", "1.00"), order("A", "1", "1.00"), order("B", "1", "2.00")) + "\n"
	run := r.runOf(201, bulk, first)
	r.expect(200, fmt.Sprintf(`"actor":"key:root","sender":"key:root","sha256":"%x","payers":["A","B"],"orders":2,`+
		`"totals":[{"currency":"BRL","orders":2,"total":"3.00"}]`, sha256.Sum256([]byte(first))),
		"GET /v1/runs/"+strings.ToLower(run), "")

	// The second has an order of the first, so its repeat finds its orders in two runs.
	second := orders(order("A", "1", "1.00"), order("A", "2", "4.00"))
	secondRun := r.runOf(201, bulk, second)
	r.expect(200, `"orders":1,"totals":[{"currency":"BRL","orders":1,"total":"4.00"}]`, "GET /v1/runs/"+secondRun, "")
	for body, want := range map[string]string{first: run, second: secondRun, second + " ": secondRun} {
		if got := r.runOf(200, bulk, body); got != want {
			t.Errorf("the repeat of %s names run %q; want %s", body, got, want)
		}
	}

	r.expect(201, "", "POST /v1/orders", order("A", "alone", "1.00"))
	if got := r.runOf(200, bulk, orders(order("A", "alone", "1.00"))); got != "" {
		t.Errorf("an order that came alone is said to be in run %s", got)
	}
	r.expect(409, "", bulk, orders(order("A", "3", "1.00"), order("A", "1", "9.00")))
	r.expectRuns("", secondRun, run)

	// Of two that raced, the one with the earlier time may have stored its orders last. Then only the hash tells.
	r.Exec("update settlement.runs set first_received_at = first_received_at - interval '1h' where id = $1", secondRun)
	if got := r.runOf(200, bulk, second); got != secondRun {
		t.Errorf("the repeat of the older run names %q; want %s", got, secondRun)
	}

	// A bulk that draws a used id draws again.
	r.Exec(`
		create sequence draws;
		create function collide_once() returns trigger language plpgsql as $$
		begin
			if nextval('draws') = 1 then new.number := (select min(number) from settlement.runs); end if;
			return new;
		end $$;
		create trigger collide before insert on settlement.runs for each row execute function collide_once()`)
	r.expect(200, `"id":"4"`, "GET /v1/runs/"+r.runOf(201, bulk, orders(order("A", "4", "1.00")))+"/orders", "")

	// A run that can't be stored takes its orders with it.
	r.Exec("alter table settlement.runs add constraint refuse check (false) not valid")
	r.expect(503, "", bulk, orders(order("A", "3", "1.00")))
	r.expect(404, "", "GET /v1/orders/A/3", "")
}

func TestAnswersSayHeldOnlyWhileTheOrderIs(t *testing.T) {
	const why = `"reasons":["review"],"why":"its sender asked for a review"`
	r := newRig(t)
	one, both := order("A", "1", "1.00"), orders(order("A", "1", "1.00"), order("A", "2", "2.00"))
	run := r.runOf(201, "POST /v1/orders/bulk", `{"hold":true,`+both[1:])
	r.expect(200, `"held":2,"held_totals":[{"currency":"BRL","orders":2,"total":"3.00"}]`, "POST /v1/orders/bulk", both)
	r.expect(200, `"status":"HELD","held_at_intake":{`+why, "POST /v1/orders", one)
	r.expect(200, `"what":"received","origin":"run `+run+`","actor":"key:root"}`, "GET /v1/orders/A/1", "")
	r.expect(200, `"what":"held at intake","reason":"its sender asked for a review"}]`, "GET /v1/orders/A/1", "")

	r.Must(r.Do(book.Release, "A", "1"))
	r.expect(200, `"held_orders":[{"index":1,"payer":"A","id":"2","amount":"2.00","currency":"BRL",`+why+`}]`,
		"POST /v1/orders/bulk", both)
	r.expect(200, `"held_for":[{`+why+`,"orders":1,"totals":[{"currency":"BRL","orders":1,"total":"2.00"}]}]`,
		"GET /v1/runs/"+run, "")
	if answer := r.expect(200, why, "POST /v1/orders", one); strings.Contains(answer, "HELD") {
		t.Errorf("the repeat of a released order gave %s", answer)
	}

	// Asking for a hold in the query must never leave an order to be paid.
	r.expect(201, `"held":1`, "POST /v1/orders/bulk?hold=true", orders(order("A", "3", "1.00")))
	r.expect(422, "query.hold", "POST /v1/orders/bulk?hold=yes", orders(order("A", "4", "1.00")))
	r.expect(422, "query.hold", "POST /v1/orders?hold=true", order("A", "4", "1.00"))

	r.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAbove: store.Limits{"BRL": "10"}}})
	r.expect(201, `"status":"HELD","held_at_intake":{"reasons":["above_amount"]`,
		"POST /v1/orders", order("A", "5", "10.01"))
}

func TestFileIsImportedAsARunOrRefusedWhole(t *testing.T) {
	const post, header = "POST /v1/runs?name=may.csv&currency=brl&payer=a", "id,payee,amount\n"
	r := newRig(t).as("ana", keys.Operator)
	file := header + "1,Bo,1.50\n2,Cy,2.25\n"
	r.expect(200, `"held":2`, post+"&hold=true&dry_run=true", file)
	for _, c := range []struct {
		status            int
		says, query, body string
	}{
		{422, `"location":"body.rows[4]"`, "", file + "3,Di,-1\n"},
		{422, "no orders", "", header},
		{422, "row 4", "", file + "3,\"Di,1\n"},
		{422, "FIELD=COLUMN", "&map=amount", file},
		{422, "is not a field", "&map=sum=amount", file},
		{422, "unknown query parameter", "&hodl=true", file},
		{409, "another amount", "", file + "1,Bo,9.00\n"},
		{413, "", "", file + strings.Repeat("\n", 5000)},
	} {
		r.expect(c.status, c.says, post+c.query, c.body)
	}
	r.as("books", keys.Auditor).expect(403, "may not import", post, file)
	r.as("of-b", keys.Submitter, "B").expect(403, "payer A", post, file)
	r.as("of-c", keys.Submitter, "C").expect(403, "payer A", post+"&dry_run=true", file)
	r.Expect("0 0", "select count(*), (select count(*) from settlement.runs) from settlement.orders")

	file += "3,Di,-1\n"
	run := r.runOf(201, post+"&hold=true&skip_invalid=true", file)
	if again := r.runOf(200, post+"&skip_invalid=true", file); again != run {
		t.Errorf("the repeat names run %q; want %s", again, run)
	}
	r.expect(200, fmt.Sprintf(`"sender":"key:ana","file":"may.csv","sha256":"%x"`, sha256.Sum256([]byte(file))),
		"GET /v1/runs/"+run, "")
	r.Expect("2 3.75", "select count(*), sum(amount)::text from settlement.orders where status = 'HELD'")
}

func TestKeySeesOnlyTheRunsThatAreItsToSee(t *testing.T) {
	const bulk = "POST /v1/orders/bulk"
	r := newRig(t)
	shop, ofA := r.as("shop", keys.Submitter), r.as("of-a", keys.Operator, "A")
	own := shop.runOf(201, bulk+"?hold=true", orders(order("B", "1", "1.00")))
	mixed := r.runOf(201, bulk, orders(order("A", "2", "1.00"), order("B", "2", "1.00")))
	file := r.runOf(201, "POST /v1/runs?name=May.csv", "id,payer,payee,amount,currency\n3,A,Bo,1,BRL\n")

	shop.expectRuns("", own)
	shop.expect(200, own, "GET /v1/runs/"+own+"/orders", "")
	shop.expect(403, "only its own", "GET /v1/runs?actor=key:root", "")
	ofA.expectRuns("", file)
	ofA.expect(403, "payer B", "GET /v1/runs?payer=b", "")
	for _, path := range []string{mixed, mixed + "/orders"} {
		shop.expect(404, "not found", "GET /v1/runs/"+path, "")
		ofA.expect(404, "not found", "GET /v1/runs/"+path, "")
	}

	r.expectRuns("&from=2020-01-01", file, mixed, own)
	r.expectRuns("&to=2020-01-01")
	r.expectRuns("&payer=b", mixed, own)
	r.expectRuns("&actor=key:root&kind=BULK", mixed)
	r.expectRuns("&file=may", file)
	r.expectRuns("&held=true", own)
	for _, bad := range []string{
		"?cursor=x", "?cursor=9223372036854775807." + own, "?kind=file", "?from=soon", "?file=%00",
		"/" + own + "/orders?cursor=x", "/" + own + "/orders?status=paid",
	} {
		r.expect(422, "", "GET /v1/runs"+bad, "")
	}
}
