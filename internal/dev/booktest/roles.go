package booktest

import (
	"context"
	"net/url"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/dev/testkit"
)

// Login is a database role that is dropped when the test ends.
type Login struct{ Name, URL string }

// NewLogin makes a role that can sign in to the book's database, and has no right there.
func (f *Fixture) NewLogin(prefix string) Login {
	f.t.Helper()
	const password = "s3cret"
	name := testkit.Name(f.t, prefix)
	quoted := pgx.Identifier{name}.Sanitize()
	f.Exec("create role " + quoted + " login password '" + password + "'")
	f.t.Cleanup(func() {
		_, err := f.Pool.Exec(context.Background(), "drop owned by "+quoted+" cascade; drop role "+quoted)
		f.Must(err)
	})
	address, err := url.Parse(f.URL)
	f.Must(err)
	address.User = url.UserPassword(name, password)
	return Login{Name: name, URL: address.String()}
}

// LoginFor makes a role with the rights of some duties. The payers are a submitter's.
func (f *Fixture) LoginFor(duties rights.Duties, payers ...string) Login {
	f.t.Helper()
	login := f.NewLogin(duties.Names()[0])
	role := rights.Role{Name: login.Name, Duties: duties, Payers: payers}
	f.Exec(rights.GrantSQL(rights.Roles{role}, rights.BookSchema, rights.InboxSchema))
	return login
}

// PoolOf connects as a role.
func (f *Fixture) PoolOf(login Login) *pgxpool.Pool { return testkit.Pool(f.t, login.URL) }
