package api

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement"
)

// notLists have an array in their answers, and still no pages.
var notLists = map[string]string{
	"/v1/report":    "one proof, whose parts must add up",
	"/v1/controls":  "the settings",
	"/v1/next":      "one window for each schedule",
	"/v1/status":    "a report",
	"/v1/verify":    "a report",
	"/v1/doctor":    "a report",
	"/v1/settings":  "the settings",
	"/v1/reconcile": "a report",
	"/v1/schedule":  "it is endless, and takes from and count",
}

type documentedSchema struct {
	Ref        string `json:"$ref"`
	Type       any
	Items      *documentedSchema
	Properties map[string]documentedSchema
}

type documentedOperation struct {
	Parameters []struct{ Name string }
	Responses  map[string]struct {
		Content map[string]struct{ Schema documentedSchema }
	}
}

// expectEveryListToBePaged takes for a list any GET that doesn't name one thing, and that answers with rows.
func (r rig) expectEveryListToBePaged() {
	var document struct {
		Paths      map[string]struct{ Get documentedOperation }
		Components struct{ Schemas map[string]documentedSchema }
	}
	r.Must(json.Unmarshal([]byte(r.expect(200, "", "GET /openapi.json", "")), &document))
	var lists []string
	for path, item := range document.Paths {
		answer := item.Get.Responses["200"].Content[jsonType].Schema
		fields := document.Components.Schemas[strings.TrimPrefix(answer.Ref, "#/components/schemas/")].Properties
		isRows := func(field documentedSchema) bool { return field.Items != nil && field.Items.Ref != "" }
		hasRows := answer.Items != nil || slices.ContainsFunc(slices.Collect(maps.Values(fields)), isRows)
		if !hasRows || strings.HasSuffix(path, "}") || notLists[path] != "" {
			continue
		}
		lists = append(lists, path)
		for _, name := range []string{"cursor", "limit"} {
			if !slices.Contains(item.Get.Parameters, struct{ Name string }{name}) {
				r.t.Errorf("GET %s is a list, and takes no %s", path, name)
			}
		}
		if fields["next"].Type != "string" {
			r.t.Errorf("GET %s is a list, and its answer has no text called next", path)
		}
		if !strings.Contains(path, "{") && path != "/v1/screening" { // An admin may not read that one.
			r.expect(422, "", "GET "+path+"?cursor=garbage", "")
		}
	}
	if !slices.Contains(lists, "/v1/orders") || !slices.Contains(lists, "/v1/audit") {
		r.t.Errorf("only these were taken for lists: %v", lists)
	}
}

// walk follows a list a row at a time, and gives one field of each row.
func (r rig) walk(address, rows, field string) string {
	r.t.Helper()
	var values []string
	for next := ""; len(values) < 20; {
		var page map[string]any
		r.Must(json.Unmarshal([]byte(r.expect(200, "", "GET "+address+"&limit=1&cursor="+next, "")), &page))
		for _, row := range page[rows].([]any) {
			value, _ := row.(map[string]any)[field].(string)
			values = append(values, value)
		}
		if next, _ = page["next"].(string); next == "" {
			break
		}
	}
	return strings.Join(values, " ")
}

func TestEveryListTakesACursor(t *testing.T) {
	r := newRig(t)
	r.expectEveryListToBePaged()

	for _, scope := range []string{`"payer":"B","new_payer":true`, `"payer":"A","new_payer":true`, `"all":true`} {
		r.expect(200, "", "POST /v1/pause", `{"reason":"x",`+scope+`}`)
	}
	r.ReadFromBank("batch_id,order_id,status\nZ-1,x,RJCT\nZ-2,y,RJCT\n")
	summaries := r.Text("select string_agg(summary, ' ' order by id) from settlement.breaks")
	r.expect(200, `"count":1`, "GET /v1/breaks?after=1", "")
	for _, c := range []struct{ address, rows, field, want string }{
		{"/v1/breaks?", "breaks", "summary", summaries},
		{"/v1/pauses?", "pauses", "payer", " B A"},
		{"/v1/audit?action=pause", "entries", "subject", "pause:all pause:payer/A pause:payer/B"},
	} {
		if got := r.walk(c.address, c.rows, c.field); got != c.want {
			t.Errorf("%s: got %q, want %q", c.address, got, c.want)
		}
	}
}

func TestOrdersAreFoundAsPeopleTypeThem(t *testing.T) {
	r := newRig(t)
	iban := booktest.Order("A", "iban", 150025)
	iban.Payee, iban.PayeeAccount, iban.Reference = "Müller GmbH", "DE89370400440532013000", "INV 7"
	iban.Metadata = booktest.Metadata("cart", "17")
	long := booktest.Order("A", strings.Repeat("x", 64), 150026)
	r.Submit(iban, long, booktest.Order("B", "b", 150025))
	var bulk struct{ Run string }
	r.Must(json.Unmarshal([]byte(r.expect(201, "", "POST /v1/orders/bulk", orders(order("B", "bulk", "1")))), &bulk))
	onlyB := r.as("shop", keys.Submitter, "B", "NEW")

	for query, want := range map[string]string{
		"status=&payer=":                           "iban " + long.ID + " b bulk",
		"status=Pending&payer=b":                   "b bulk",
		"status=settled":                           "",
		"payer=NEW":                                "",
		"run=" + strings.ToUpper(bulk.Run):         "bulk",
		"payee=" + url.QueryEscape("MULLER  gmbh"): "iban",
		"account=" + url.QueryEscape("iban de89 3704 0044 0532 0130 00"): "iban",
		"reference=inv7":                  "iban",
		"currency=brl&amount=1500.25":     "iban b",
		"currency=BRL&min_amount=1500.26": long.ID,
		"currency=BRL&amount=0":           "",
		"currency=BRL&max_amount=0.00":    "",
		"received_to=31.12.2001":          "",
		"payer=b&id=bulk&id=none":         "bulk",
	} {
		if got := r.walk("/v1/orders?"+query, "orders", "id"); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	if got := onlyB.walk("/v1/orders?", "orders", "id"); got != "b bulk" {
		t.Errorf("a key for B sees %q", got)
	}
	onlyB.expect(403, "payer A", "GET /v1/orders?payer=a", "")
	onlyB.expect(403, "payer A", "GET /v1/orders?batch=A-1", "")

	var first struct {
		Orders []map[string]any
		Next   string
	}
	var one map[string]any
	r.Must(json.Unmarshal([]byte(r.expect(200, `"cart":"17"`, "GET /v1/orders?payer=A&limit=1", "")), &first))
	r.Must(json.Unmarshal([]byte(r.expect(200, "", "GET /v1/orders/A/iban", "")), &one))
	if delete(one, "events"); !reflect.DeepEqual(first.Orders[0], one) {
		t.Errorf("the list has %v, and the order is %v", first.Orders[0], one)
	}
	r.expect(200, long.ID, "GET /v1/orders?payer=a&limit=5&cursor="+first.Next, "")
	r.expect(200, long.ID, "GET /v1/orders/A/"+strings.ToLower(settlement.ShortID(long.ID)), "")

	for query, want := range map[string]string{
		"payer=B&cursor=" + first.Next:       "other filters",
		"payer=A&cursor=" + first.Next[1:]:   "not the next of an earlier page",
		"status=paid":                        "settled",
		"status=held&status=pending":         "twice",
		"amount=10":                          "query.currency",
		"amount=1,500&currency=BRL":          "query.amount",
		"amount=1.500&currency=JPY":          "query.amount",
		"amount=1&max_amount=2&currency=BRL": "query.amount",
		"amount=1.250&currency=EUR":          "could be 1.25 or 1250",
		"business_date=1/2/2026":             "could be",
		"payee=%00":                          "query.payee",
		"id=x":                               "query.payer",
	} {
		r.expect(422, want, "GET /v1/orders?"+query, "")
	}
}
