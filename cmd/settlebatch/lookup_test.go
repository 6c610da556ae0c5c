package main

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
)

func TestLookupsTellWhereThingsStand(t *testing.T) {
	sh, f := newBookShell(t)
	f.Submit(booktest.Orders("A", "x", 3)...)
	sh.expect(0, "Nothing needs a person.", "status")
	sh.expect(0, "Payee of x-3", "orders", "list", "--payer", "a")
	f.CloseOffline()
	sh.expect(3, "1 batch is not published", "status")
	sh.expect(0, "Order x-2 of A is BATCHED: BRL 0.02", "orders", "show", "a", "x-2")
	sh.expect(0, "Batch A-1 is BATCHED: 3 orders, BRL 0.06.", "batches", "show", "a-1")
	sh.expect(0, "A-1", "batches", "list", "--status", "batched")
	sh.expect(0, "No order is pending", "orders", "list", "--payer", "a")
	sh.expect(0, "Payee of x-2", "orders", "list", "--amount", "0.02", "--currency", "brl")
	page := sh.expect(0, "Payee of x-2", "orders", "list", "--status", "All", "--limit", "2")
	_, next, _ := strings.Cut(strings.TrimSpace(page), "--cursor ")
	rest := sh.expect(0, "x-3", "orders", "list", "--status", "all", "--cursor", next)
	if strings.Contains(rest, "x-2") {
		t.Errorf("the second page repeats the first:\n%s", rest)
	}
	sh.expect(2, "other filters", "orders", "list", "--cursor", next)
	sh.expect(1, "not found", "orders", "show", "A", "y")
	sh.expect(2, "not a status", "batches", "list", "--status", "paid")
}

func TestKeysAreMadeOnceAndRevoked(t *testing.T) {
	sh, f := newBookShell(t)
	sh.expect(0, `"key": "sbk_`, "keys", "create", "--name", "shop", "--role", "submitter", "--payer", "a", "--json")
	sh.expect(1, "already a key", "keys", "create", "--name", "shop", "--role", "admin")
	sh.expect(2, "none of", "keys", "create", "--name", "x", "--role", "boss")
	sh.expect(2, "payer", "keys", "create", "--name", "x", "--role", "admin", "--payer", "")
	sh.expect(0, "Revoked shop", "keys", "revoke", "shop")
	sh.expect(0, "submitter  A", "keys", "list")
	f.Expect("key.create, key.revoke", "select action from settlement.audit order by id")

	sh.expect(2, "only a submitter's", "keys", "create", "--name", "x", "--role", "auditor", "--may-cancel")
	sh.expect(0, "sbk_", "keys", "create", "--name", "x", "--role", "submitter", "--may-cancel")
	sh.expect(0, "submitter, may cancel", "keys", "list")
	f.Expect("key:x", "select subject from settlement.audit where detail -> 'may_cancel' = 'true'")
}
