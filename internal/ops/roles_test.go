package ops_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

const (
	takingBack = "set local settlement.taking_back = on; "
	pruning    = "set local settlement.pruning = on; "
	revokeKey  = "select settlement.revoke_key('ana')"
)

// beyondEveryRole is what only the owner may do.
var beyondEveryRole = []string{
	"create table settlement.mine ()",
	"alter table settlement.order_records disable trigger all",
	"set session_replication_role = replica",
	"insert into settlement.api_keys (name, sha256, role, payers) values ('mine', 'x', 'admin', '{}')",
	"update settlement.api_keys set role = 'admin'",
	"update settlement.api_keys set revoked_at = null",
	"update settlement.api_keys set expires_at = null",
	"update settlement.api_keys set owner = 'me', owner_folded = 'me'",
	"insert into settlement.role_duties values (current_user, 'serve')",
	"update settlement.order_records set amount_minor = 1",
	"update settlement.order_records set payee_account = 'mine'",
	"delete from settlement.order_records",
	"delete from settlement.audit",
	"delete from settlement_consumer.inbox",
	"select setval('settlement.sealed_through', 0)",
	"select setval('settlement.order_numbers', 1)",
	pruning + "truncate settlement.batch_records cascade",
	pruning + "update settlement.batch_records set message = 'forged'",
	pruning + "update settlement.bank_evidence set content = '{}'",
	takingBack + "delete from settlement.batch_records",
	takingBack + "update settlement.order_records set withdrawn = null where id = 'cancelled'",
	takingBack + "insert into settlement.order_records select * from settlement.order_records limit 0",
	takingBack + `
		insert into settlement.batch_records (
			id, payer, sequence, window_id, part, schedule, currency, digits, after_at, after_seq, through_at,
			through_seq, order_count, total_minor, source, sha256, message, knows_rails)
		select 'Z-1', 'Z', 1, window_id, 1, schedule, currency, 2, '-infinity', 0, now(), 1, 1, 1, '', '', '', true
		from settlement.batch_records`,
	"set local settlement.rewinding = on; update settlement.batch_states set published_at = null",
	"set local settlement.rewinding = on; delete from settlement.day_reports",
}

var secrets = []string{
	"select sha256 from settlement.api_keys", "select from settlement.sessions",
	"select from settlement.endpoint_secrets", "select url from settlement.endpoints",
}

func TestRolesAreNarrow(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Submit(booktest.Order("A", "rejected", 100), booktest.Order("A", "cancelled", 1), booktest.Order("A", "held", 1))
	f.Must(f.Do(book.Cancel, "A", "cancelled"))
	f.Must(f.Do(book.Hold, "A", "held"))
	f.CloseAndDeliver()
	f.ReadFromBank("batch_id,order_id,status,reason\nA-1,rejected,RJCT,AC01\n")

	for duties, alsoBeyond := range map[rights.Duties][]string{
		rights.Serve:                  {pruning + "update settlement.batch_records set message = ''"},
		rights.Operate | rights.Prune: {"insert into settlement.sessions (role) values ('admin')", revokeKey},
		rights.Gateway: append(secrets,
			"update settlement.order_records set withdrawn = null where id = 'held'",
			"insert into settlement.order_records (attempt) values (1)"),
		rights.Consume: append(secrets,
			"select from settlement.orders", "select total from settlement.batches",
			"select message from settlement.batch_records", "update settlement.receipts set confirms = true"),
		rights.Audit: append(secrets,
			"insert into settlement.audit (actor) values ('me')", "update settlement.breaks set resolution = ''",
			"select settlement.seal_through(1)", "select settlement.submit_orders('[]')", revokeKey),
	} {
		pool := f.PoolOf(f.LoginFor(duties))
		for _, sql := range append(alsoBeyond, beyondEveryRole...) {
			if _, err := pool.Exec(t.Context(), sql); !postgres.Is(err, "42501") {
				t.Errorf("as %s: %s: got %v", duties, sql, err)
			}
		}
	}
	viewsNeedNoOtherGrant(t, f)
	auditorFindsWhatAPersonDid(t, f)
	operatorRetriesAFileWithNoCopy(t, f)
	rolesAreAppliedExactlyOrNotAtAll(t, f)
}

func viewsNeedNoOtherGrant(t *testing.T, f *booktest.Fixture) {
	login := f.NewLogin("analyst")
	f.Exec(`grant usage on schema settlement to "` + login.Name + `";
		grant select on settlement.orders, settlement.batches to "` + login.Name + `"`)
	analyst := *f
	analyst.Pool = f.PoolOf(login)
	analyst.Expect("rejected REJECTED AC01 1.00", `
		select o.id, o.status, left(o.reason, 4), b.total
		from (select * from settlement.orders offset 0) o join settlement.batches b on b.id = o.batch_id`)
}

func auditorFindsWhatAPersonDid(t *testing.T, f *booktest.Fixture) {
	ctx, sam := t.Context(), ops.ShellUser("sam", nil)
	_, err := ops.New(f.Pool, ops.Config{}).CreateKey(ctx, sam,
		ops.NewKey{Name: "laptop", Role: "operator", Owner: "ana@example.com"})
	f.Must(err)
	f.Must(store.RecordAudit(ctx, f.Pool, store.AuditEntry{Actor: "key:laptop", Detail: map[string]any{}}))

	auditor := ops.New(f.PoolOf(f.LoginFor(rights.Audit)), ops.Config{})
	for _, person := range []string{"ana@example.com", "laptop"} {
		query := lookup.AuditQuery{AuditFilter: lookup.AuditFilter{Person: person}, Limit: 10}
		page, err := auditor.Audit(ctx, sam, query)
		f.Must(err)
		if len(page.Entries) != 1 {
			t.Errorf("what %s did: got %+v", person, page.Entries)
		}
	}
}

func operatorRetriesAFileWithNoCopy(t *testing.T, f *booktest.Fixture) {
	f.Exec(`
		insert into settlement.gateways (consumer_group, bank, deadline_within) values ('acme', 'acme', '1 hour');
		insert into settlement.gateway_files (consumer_group, name, listed_as, state)
		values ('acme', 'locked.csv', '', 'unreadable')`)
	operator := ops.New(f.PoolOf(f.LoginFor(rights.Operate)), ops.Config{})
	_, err := operator.RetryFetchedFile(t.Context(), ops.ShellUser("sam", nil), 1)
	f.Must(err)
	f.Expect("", "select name from settlement.gateway_files")
}

func rolesAreAppliedExactlyOrNotAtAll(t *testing.T, f *booktest.Fixture) {
	ctx, admin := t.Context(), ops.ShellUser("admin", nil)
	owner := ops.New(f.Pool, ops.Config{})
	login := f.LoginFor(rights.Serve)
	narrow := ops.New(f.PoolOf(login), ops.Config{})
	auditor := rights.Role{Name: login.Name, Duties: rights.Audit}
	expectError := func(want string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	writeAudit := func() error {
		err := store.RecordAudit(ctx, f.PoolOf(login), store.AuditEntry{Detail: map[string]any{}})
		return narrow.ExplainRefusal(ctx, err)
	}

	expectError("owns no tables", narrow.ApplyRoles(ctx, admin, rights.Roles{auditor}, ""))
	expectError("no role nobody", owner.ApplyRoles(ctx, admin, rights.Roles{auditor, {Name: "nobody"}}, ""))
	ownName := f.Text("select current_user")
	expectError("no grant would limit it", owner.ApplyRoles(ctx, admin, rights.Roles{auditor, {Name: ownName}}, ""))
	f.Must(writeAudit())

	f.Exec(`revoke insert on settlement.audit from "` + login.Name + `"`)
	expectError("lacks INSERT on table settlement.audit;", writeAudit())

	f.Must(owner.ApplyRoles(ctx, admin, rights.Roles{auditor}, "moved"))
	difference, err := rights.Compare(ctx, f.Pool, auditor, rights.BookSchema, rights.InboxSchema)
	f.Must(err)
	if len(difference.Missing)+len(difference.Surplus) > 0 {
		t.Errorf("as an auditor: %+v", difference)
	}
	expectError("may only audit", writeAudit())
	f.Expect("role.grant moved", "select action, reason from settlement.audit where subject = $1", "role:"+login.Name)

	f.Exec("insert into settlement.migrations (version_id, is_applied) values (9999, true)")
	expectError("use the release that last migrated it", owner.ApplyRoles(ctx, admin, rights.Roles{auditor}, ""))
}
