package migrations_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/migrations"
)

func TestGrants(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	// This fails until the versions in internal/access/rights/sql.go are those of the latest migrations.
	consumer := f.LoginFor(rights.Consume)

	everyObjectIsClassified(t, f, consumer)
	ownersRightsAreLentOnlyToNamedCallers(f)
	grantsCommitWithTheirMigration(t, f, consumer)
}

func everyObjectIsClassified(t *testing.T, f *booktest.Fixture, anyRole booktest.Login) {
	identities := f.Text(`
		select 'sequence ' || objid::regclass from pg_depend where deptype = 'i' and classid = 'pg_class'::regclass`)
	classified := rights.Objects()
	found := map[string]bool{}
	for _, schema := range []string{rights.BookSchema, rights.InboxSchema} {
		holdings, err := rights.Holdings(t.Context(), f.Pool, anyRole.Name, schema)
		f.Must(err)
		var existing []rights.Right
		for _, h := range holdings {
			found[h.Kind+" "+h.Object] = true
			existing = append(existing, h.Right)
		}
		for _, right := range rights.Needed(^rights.Duties(0), schema) {
			if !slices.Contains(existing, right) {
				t.Errorf("internal/access/rights grants %s, which doesn't exist", right)
			}
		}
	}
	for object := range found {
		if !slices.Contains(classified, object) && !slices.Contains(strings.Split(identities, ", "), object) {
			t.Errorf("say in internal/access/rights which duties need %s", object)
		}
	}
	for _, object := range classified {
		if !found[object] {
			t.Errorf("internal/access/rights lists %s, which doesn't exist", object)
		}
	}
}

func ownersRightsAreLentOnlyToNamedCallers(f *booktest.Fixture) {
	const definers = `
		select proname from pg_proc
		where pronamespace::regnamespace::text in ('settlement', 'settlement_consumer') and prosecdef`
	f.Expect("", definers+" and (proconfig @> array['search_path=pg_catalog, pg_temp']) is not true")
	// These two ask for themselves who calls them.
	f.Expect("groups_that_pass_over, required_groups_vary",
		definers+" and has_function_privilege('public', oid, 'execute') order by 1")
}

// The inbox's last migration can be run again, so here it stands for one that makes a table anew.
func grantsCommitWithTheirMigration(t *testing.T, f *booktest.Fixture, consumer booktest.Login) {
	shutOut := f.LoginFor(rights.Consume)
	f.Exec(`
		revoke all on settlement_consumer.holds from "` + consumer.Name + `";
		grant delete on settlement_consumer.holds to "` + consumer.Name + `";
		drop owned by "` + shutOut.Name + `";
		delete from settlement_consumer.migrations where version_id = 5`)
	f.Must(migrations.Apply(t.Context(), f.Pool))

	role := rights.Role{Name: consumer.Name, Duties: rights.Consume}
	difference, err := rights.Compare(t.Context(), f.Pool, role, rights.InboxSchema)
	f.Must(err)
	// A replica of the release before may still need what this one doesn't.
	const kept = "DELETE on table settlement_consumer.holds"
	if len(difference.Missing) > 0 || rights.List(difference.Surplus) != kept {
		t.Errorf("after the migration: %+v", difference)
	}
	f.Expect("true", `
		select c.xmin = m.xmin from pg_class c, settlement_consumer.migrations m
		where c.oid = 'settlement_consumer.holds'::regclass and m.version_id = 5`)
	f.Expect("false", "select has_table_privilege($1, 'settlement_consumer.holds', 'select')", shutOut.Name)
}
