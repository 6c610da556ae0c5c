//go:build crashpoints

package rolling

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

// The triggers that bind the first release read tables that its database role may have no rights on.
func worksWithTheRightsThatItHad(t *testing.T, binary string) {
	f := booktest.New(t, func(s *book.Settings) { s.FourEyes, s.ReleaseAbove = true, "0.50" })
	d := approvalDesk{site: site{Fixture: f, t: t, binary: binary}, service: ops.New(f.Pool, ops.Config{})}
	ana, ben := d.key("ana", ""), d.key("ben", "")
	d.Submit(booktest.Order("A", "rejected", 100))
	d.CloseAndDeliver()
	d.ReadFromBank("batch_id,order_id,status\nA-1,rejected,RJCT\n")
	d.hold("held")
	d.URL = d.urlOfReleasedRole()

	for _, command := range [][]string{{"orders", "release", "A", "held"}, {"orders", "requeue", "A", "rejected"}} {
		args := slices.Concat(command, []string{"--reason", "why"})
		d.runsOfOld(ana, "second person", args...)
		d.runsOfOld(ben, "is now PENDING", args...)
	}
	orders := filepath.Join(t.TempDir(), "orders.csv")
	d.Must(os.WriteFile(orders, []byte("id,payer,payee,amount,currency\nsent,A,B,1,BRL\ngone,A,B,2,BRL\n"), 0o600))
	d.succeeds("import", orders)
	d.succeeds("orders", "cancel", "A", "gone", "--reason", "why")
	d.succeeds("close", "--reason", "why")
	d.Expect("held, rejected, sent", "select id from settlement.orders where batch_id = 'A-2' order by id")

	// This is what its serve writes, when it starts with a stricter file.
	d.Exec("begin; set local role " + d.role() +
		`; update settlement.settings set settings = settings || '{"release_above": "0.25"}'; commit`)
}

// role is the name that the site's URL signs in with.
func (s site) role() string {
	address, err := url.Parse(s.URL)
	s.Must(err)
	return address.User.Username()
}

// urlOfReleasedRole makes a role that has rights only on what the first release's migrations created.
func (s site) urlOfReleasedRole() string {
	role := strings.ReplaceAll(testkit.Name(s.t, "released"), "-", "_")
	s.Exec("create role " + role + " login password 'released'")
	s.t.Cleanup(func() {
		_, err := s.Pool.Exec(context.Background(), "drop owned by "+role+"; drop role "+role)
		s.Must(err)
	})
	s.Exec("grant usage on schema settlement to " + role + "; grant select on settlement.migrations to " + role)
	released, err := filepath.Glob("../../../migrations/book/0000[1-7]_*.sql")
	s.Must(err)
	relation := regexp.MustCompile(`create (?:table|view|sequence) (settlement\.\w+)`)
	for _, path := range released {
		migration, err := os.ReadFile(path)
		s.Must(err)
		for _, created := range relation.FindAllStringSubmatch(string(migration), -1) {
			s.Exec("grant all on " + created[1] + " to " + role)
		}
	}
	address, err := url.Parse(s.URL)
	s.Must(err)
	address.User = url.UserPassword(role, "released")
	return address.String()
}
