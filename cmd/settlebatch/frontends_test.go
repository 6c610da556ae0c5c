package main

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

// operationRow is something that a person can do to the book of newTrialBook, with each way to ask for it.
// Its texts have placeholders such as {id}, which are filled in from an input.
type operationRow struct {
	name string

	// command, api and console are empty where that front end doesn't offer the operation.
	command string
	api     webCall
	console webCall

	// setup is SQL that adds what the operation needs and the book of newTrialBook lacks. It may be empty.
	setup string

	good rowInput
	bad  []badInput

	// needsApproval is true if the four-eyes rule applies. Only then may the command ask for a key.
	needsApproval bool
	// hiddenFromOthers is true if a key of other payers is told that the subject doesn't exist.
	hiddenFromOthers bool
	// otherTerms are valid changes to the good input. None of them may count as approving it.
	otherTerms []rowInput
	needsKafka bool

	// effect is a line of the book's state that the operation brings about.
	effect string
	// moreState is a query for more lines of that state, if the effect is not on an order, a batch or a break.
	moreState string
	// audit has the action, the subject and any reason of each entry that the operation makes. A request for
	// approval has the subject and the reason of the first.
	audit []string
}

// badInput is a change to the good input that every front end must refuse alike.
type badInput struct {
	change rowInput
	kind   ops.Kind
	says   string
}

// longestReason takes four bytes a character. The good inputs have it with space around it, which doesn't count.
var (
	longestReason = strings.Repeat("𝄞", 2000)
	paddedReason  = "  " + longestReason + " "
)

var badReasons = []badInput{
	{rowInput{"reason": " "}, ops.Invalid, "is blank"},
	{rowInput{"reason": longestReason + "x"}, ops.Invalid, "up to 2,000 characters"},
}

// operationRows has the rows of this file, and those of each frontends_SUBJECT_test.go.
var operationRows = slices.Concat(orderAndBankRows, setRows, pauseRows, webhookRows, sessionRows)

var orderAndBankRows = []operationRow{
	orderChangeRow("cancel", "pending", "batched", "order A/pending attempt 1 CANCELLED"),
	orderChangeRow("hold", "pending", "batched", "order A/pending attempt 1 HELD"),
	withApproval(orderChangeRow("release", "held", "cancelled", "order A/held attempt 1 PENDING")),
	withApproval(orderChangeRow("requeue", "rejected", "batched", "order A/rejected attempt 2 PENDING")),
	withEndings(orderChangeRow("close", "rejected", "batched", "order A/rejected CLOSED")),
	withEndings(replaceRow),
	{
		name:    "resolve a break",
		command: "breaks resolve {id} --as={as_flag} --reason={reason}",
		api:     webCall{route: "POST /v1/breaks/{id}/resolve", body: `{"as": "{as}", "reason": "{reason}"}`},
		console: webCall{route: "POST /breaks/{id}", body: "as={as}&reason={reason}&version={version}"},
		good:    rowInput{"id": "1", "as": "SETTLED", "as_flag": "settled", "reason": paddedReason},
		bad: slices.Concat(badReasons, []badInput{
			{rowInput{"id": "99"}, ops.NotFound, "break 99"},
			{rowInput{"as": "PAID", "as_flag": "paid"}, ops.Invalid, ""},
		}),
		needsApproval: true,
		otherTerms:    []rowInput{{"as": "REJECTED", "as_flag": "rejected"}},
		effect:        "order A/disputed attempt 1 SETTLED",
		audit:         []string{"break.resolve break:1 {reason}", "batch.answer batch:A-1"},
	},
	{
		name:    "read a status report",
		command: "bank status {file} --encoding={encoding}",
		api:     webCall{route: "POST /v1/bank/status", query: "name=file.csv&encoding={encoding}", body: "{file}"},
		good:    rowInput{"file": "batch_id,order_id,status\nA-1,batched,RJCT\n", "encoding": "utf-8"},
		bad: []badInput{
			{rowInput{"file": "batch_id,status\nA-1,maybe\n"}, ops.BadFile, "row 2"},
			{rowInput{"encoding": "runes"}, ops.Invalid, "runes"},
		},
		effect: "order A/batched attempt 1 REJECTED",
		audit:  []string{"bank.status file:file.csv", "batch.answer batch:A-1"},
	},
	{
		name:    "read a statement",
		command: "bank statement {file} --currency=BRL --payer={payer}",
		api: webCall{
			route: "POST /v1/bank/statement",
			query: "name=file.csv&currency=BRL&payer={payer}",
			body:  "{file}",
		},
		good: rowInput{"file": "reference,amount\nbatched,-1.00\n", "payer": "a"},
		bad: []badInput{
			{rowInput{"file": "reference,amount\nbatched,much\n"}, ops.BadFile, "row 2"},
			{rowInput{"payer": "a!"}, ops.Invalid, "payer"},
		},
		effect: "order A/batched attempt 1 SETTLED",
		audit:  []string{"bank.statement file:file.csv", "batch.answer batch:A-1"},
	},
	{
		name:       "reconcile",
		command:    "reconcile",
		console:    webCall{route: "POST /reconcile", body: "run="},
		needsKafka: true,
		effect:     "batch B-1 PUBLISHED",
		audit: []string{
			"reconcile.run book",
			"batch.republish batch:B-1 broker unreachable",
		},
	},

	// An order that comes by the API is its own record. One that comes in a file also has the file's entry.
	{
		name:   "submit an order",
		api:    webCall{route: "POST /v1/orders", body: newOrderJSON},
		good:   rowInput{"amount": "1.00"},
		bad:    []badInput{{rowInput{"amount": "0.00"}, ops.Invalid, "amount"}},
		effect: "order A/new attempt 1 PENDING",
	},
	{
		name:   "submit orders in bulk",
		api:    webCall{route: "POST /v1/orders/bulk", body: `{"orders": [` + newOrderJSON + `]}`},
		good:   rowInput{"amount": "1.00"},
		bad:    []badInput{{rowInput{"amount": "0.00"}, ops.Invalid, "amount"}},
		effect: "order A/new attempt 1 PENDING",
	},
	{
		name:    "import orders",
		command: "import {file} --payer=A --currency=BRL",
		api:     webCall{route: "POST /v1/runs", query: "name=file.csv&payer=A&currency=BRL", body: "{file}"},
		good:    rowInput{"file": "id,payee,amount\nnew,B,1.00\n"},
		bad:     []badInput{{rowInput{"file": "id,payee,amount\nnew,B,0.00\n"}, ops.BadFile, "amount"}},
		effect:  "order A/new attempt 1 PENDING",
		audit:   []string{"orders.import file:file.csv"},
	},

	{
		name:       "close a window",
		command:    "close --reason={reason}",
		good:       rowInput{"reason": paddedReason},
		bad:        badReasons,
		needsKafka: true,
		effect:     "batch A-2 PUBLISHED",
		audit:      []string{"window.close window:2 {reason}"},
	},
	{
		name:          "deliver a batch by hand",
		command:       "batches deliver {id} --out={folder} --group=files --format={format} --reason={reason}",
		setup:         "delete from settlement.receipts -- so that the group is new, and may be given a folder",
		good:          rowInput{"id": "b-1", "format": "csv", "reason": paddedReason},
		bad:           slices.Concat(badReasons, []badInput{{rowInput{"id": "B-9"}, ops.NotFound, "not found"}}),
		needsApproval: true,
		otherTerms:    []rowInput{{"format": "pacs.009"}},
		effect:        "batch B-1 CONSUMED",
		audit:         []string{"batch.deliver batch:B-1 {reason}"},
	},
	{
		name:    "suspend a participant",
		command: "participants suspend {payer} --reason={reason}",
		setup:   "insert into settlement.participants (code) values ('A')",
		good:    rowInput{"payer": "a", "reason": paddedReason},
		bad: slices.Concat(badReasons, []badInput{
			{rowInput{"payer": "B"}, ops.NotFound, "not in the directory"},
		}),
		effect:    "participant A suspended: t",
		moreState: "select format('participant %s suspended: %s', code, suspended) from settlement.participants",
		audit:     []string{"participant.suspend participant:A {reason}"},
	},
}

var replaceRow = operationRow{
	name: "replace an order",
	command: "orders replace {payer} {id} --new-id={new_id} --payee={payee} --payee-account={account} " +
		"--payee-agent={agent} --amount={amount} --reference={reference} --settle-on={date} --reason={reason}",
	api: webCall{
		route: "POST /v1/orders/{payer}/{id}/replace",
		body: `{"new_id": "{new_id}", "payee": "{payee}", "payee_account": "{account}", "payee_agent": "{agent}",
			"amount": "{amount}", "reference": "{reference}", "settle_on": "{date}", "reason": "{reason}"}`,
	},
	console: webCall{
		route: "POST /order/replace",
		body: "payer={payer}&id={id}&new_id={new_id}&payee={payee}&payee_account={account}&payee_agent={agent}" +
			"&amount={amount}&reference={reference}&settle_on={date}&reason={reason}&version={version}",
	},
	good: rowInput{
		"payer": "a", "id": "rejected", "new_id": "mended", "payee": "Ann", "account": "77", "agent": "BANK",
		"amount": "2.50", "reference": "May", "date": "2026-01-02", "reason": paddedReason,
	},
	bad: slices.Concat(badReasons, []badInput{
		{rowInput{"id": "unknown"}, ops.NotFound, "not found"},
		{rowInput{"id": "batched"}, ops.Refused, "has not rejected"},
		{rowInput{"new_id": "pending"}, ops.Refused, "already has an order"},
		{rowInput{"new_id": " "}, ops.Invalid, "new_id: is required"},
		{rowInput{"payee": ""}, ops.Invalid, "payee: is required"},
		{rowInput{"amount": "2,50"}, ops.Invalid, "not a plain decimal"},
	}),
	needsApproval: true,
	otherTerms: []rowInput{
		{"new_id": "other"}, {"payee": "Bob"}, {"account": "78"}, {"agent": ""}, {"amount": "2.51"},
		{"reference": "June"}, {"date": "2026-01-03"},
	},
	effect: "order A/rejected REPLACED by mended: 2.50 Ann 77 BANK May 2026-01-02",
	audit:  []string{"order.replace order:A/rejected {reason}"},
}

func withEndings(row operationRow) operationRow {
	row.moreState = `
		select concat_ws(' ', 'order ' || e.payer || '/' || e.id, kind, 'by ' || replaced_by || ':',
		                 amount, payee, payee_account, payee_agent, reference, settle_on)
		from settlement.order_endings e
		left join settlement.orders o on (o.payer, o.id) = (e.payer, e.replaced_by)`
	return row
}

const newOrderJSON = `{"id": "new", "payer": "A", "payee": "B", "amount": "{amount}", "currency": "BRL"}`

// orderChangeRow takes the id of an order that allows the action, and that of one whose state does not.
func orderChangeRow(action, id, unfitID, effect string) operationRow {
	return operationRow{
		name:    action + " an order",
		command: "orders " + action + " {payer} {id} --reason={reason}",
		api:     webCall{route: "POST /v1/orders/{payer}/{id}/" + action, body: `{"reason": "{reason}"}`},
		console: webCall{
			route: "POST /order",
			body:  "action=" + action + "&payer={payer}&id={id}&reason={reason}&version={version}",
		},
		good: rowInput{"payer": "a", "id": id, "reason": paddedReason},
		bad: slices.Concat(badReasons, []badInput{
			{rowInput{"id": "unknown"}, ops.NotFound, "not found"},
			{rowInput{"id": unfitID}, ops.Refused, "can't " + action},
		}),
		effect: effect,
		audit:  []string{"order." + action + " order:A/" + id + " {reason}"},
	}
}

func withApproval(row operationRow) operationRow {
	row.needsApproval = true
	return row
}

// formsWithoutRows start the addresses of the console's forms that take several steps, a file or a server that a row
// can't give. The tests in browser_*_test.go are the place for these.
var formsWithoutRows = []string{
	"/pay", "/participants", "/bank", "/gateway", "/dead-letters", "/proof/gaps", "/keys", "/webhooks",
}

func needsNoRow(route string) bool {
	isBelow := func(path string) bool { return strings.HasPrefix(route+"/", "POST "+path+"/") }
	return strings.HasPrefix(route, "GET ") || slices.ContainsFunc(formsWithoutRows, isBelow)
}

func TestEveryChangingRouteAndConsoleActionHasARow(t *testing.T) {
	// These start and end a session, and do nothing to the book.
	covered := []string{"POST /sign-in", "POST /sign-out", "POST /sign-in/oidc/logout"}
	// Only a screener may call these. internal/web/api/screening_test.go tests them.
	covered = append(covered, "POST /v1/screening/release", "POST /v1/screening/cancel")
	// Every row that needs approval is tried through these.
	for _, decision := range []string{"approve", "decline", "withdraw"} {
		covered = append(covered, "POST /v1/approvals/{id}/"+decision, "POST /approvals/{id}/"+decision)
	}
	var forms []string
	for _, row := range operationRows {
		covered = append(covered, row.api.route, row.console.route)
		forms = append(forms, row.console.body)
	}
	for _, route := range newTrialBook(newShell(t)).web.Patterns {
		if !needsNoRow(route) && !slices.Contains(covered, route) {
			t.Errorf("operationRows has no row for %s", route)
		}
	}
	// One route of the console takes all of these.
	for _, action := range ops.OrderActions {
		asksForIt := func(form string) bool { return strings.HasPrefix(form, "action="+string(action)+"&") }
		if !slices.ContainsFunc(forms, asksForIt) {
			t.Errorf("operationRows has no row for the console's action %s", action)
		}
	}
}

// These commands only read, or no other front end offers them. Some find nothing to do, but each gets that far.
func TestCommandsWithoutARowNeedNoKeyUnderFourEyes(t *testing.T) {
	b := newTrialBook(newShell(t), withFourEyes)
	if err := b.Do(book.Release, "A", "held"); !errors.Is(err, book.ErrNeedsApproval) {
		t.Fatalf("asking for a release gives %v", err)
	}
	sh := b.shell.with(b.kafkaSetting())
	in := rowInput{
		"file":   sh.file("participants.csv", "code,name\nA,Acme\n"),
		"folder": b.folder,
		"sha256": strings.Repeat("0", 64),
	}
	for _, c := range []struct {
		command string
		status  int
		says    string
	}{
		{"status", 3, "break"},
		{"schedule", 0, "default"},
		{"orders show A held", 0, "HELD"},
		{"orders list", 0, "pending"},
		{"batches show A-1", 0, "A-1"},
		{"batches list", 0, "A-1"},
		{"breaks list", 0, "1 break"},
		{"report", 0, "BRL"},
		{"verify", 0, "0 differences"},
		{"controls", 0, "Four eyes are on"},
		{"approvals list", 0, "1 request waiting"},
		{"audit", 0, "window.close"},
		{"participants load {file}", 0, "Added 1"},
		{"participants suspend A --reason=r", 0, ""},
		{"participants resume A --reason=r", 0, ""},
		{"participants list", 0, "Acme"},
		{"dead-letters list", 0, ""},
		{"dead-letters replay --all", 0, ""},
		{"dead-letters release A --reason=r", 1, "payer A"},
		{"restore check", 0, ""},
		{"restore take-back --reason=r", 0, ""},
		{"approvals list", 0, "0 requests waiting"},
		{"restore dismiss {sha256} --reason=r", 1, "no unknown batch"},
		{"prune --older-than=2160h --archive-dir={folder}", 0, ""},
		{"keys create --name=ana --role=operator", 0, "sbk_"},
		{"keys list", 0, "ana"},
		{"keys revoke ana", 0, "ana"},
	} {
		sh.expect(c.status, c.says, in.arguments(c.command)...)
	}
}
