package rights

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/settlebatch/settlement"
)

// Role is a login with its duties. It has the same name in PostgreSQL, Kafka and Redis.
type Role struct {
	Name   string
	Duties Duties
	// Payers are those that it may submit for.
	Payers []string
	// Groups are the consumer groups that it is a member of.
	Groups []string
}

// String gives "shop: submit for ACME, SHOP".
func (r Role) String() string {
	if len(r.Payers) > 0 {
		return fmt.Sprintf("%s: %s for %s", r.Name, r.Duties, strings.Join(r.Payers, ", "))
	}
	return fmt.Sprintf("%s: %s", r.Name, r.Duties)
}

// Roles is a list with each name once.
type Roles []Role

// A name with these characters means the same in SQL, in a shell and to Redis. Cloud providers name roles like
// addresses. PostgreSQL would cut a name off after 63 bytes.
var rolePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,62}$`)

// CheckName returns an error for a name that no role of ours may have.
func CheckName(name string) error {
	if !rolePattern.MatchString(name) {
		return fmt.Errorf("the role %.70q must have 1 to 63 of A-Z a-z 0-9 _ . @ -, and start with none of . @ -", name)
	}
	// To PostgreSQL, "public" is everybody even in quotes.
	if strings.EqualFold(name, "public") || strings.HasPrefix(name, "pg_") {
		return fmt.Errorf("%s is one of PostgreSQL's own names; name a role that you have made", name)
	}
	return nil
}

// Add puts a role on the list, or adds to the one that has its name.
func (roles *Roles) Add(role Role) error {
	if err := CheckName(role.Name); err != nil {
		return err
	}
	i := slices.IndexFunc(*roles, func(listed Role) bool { return listed.Name == role.Name })
	if i < 0 {
		i = len(*roles)
		*roles = append(*roles, Role{Name: role.Name})
	}
	listed := &(*roles)[i]
	listed.Duties |= role.Duties
	listed.Groups = sortedSet(append(listed.Groups, role.Groups...))
	for _, payer := range role.Payers {
		code, err := settlement.NormalizePayer(payer)
		if err != nil {
			return err
		}
		listed.Payers = append(listed.Payers, code)
	}
	listed.Payers = sortedSet(listed.Payers)
	return listed.checkDutiesFit()
}

func (r Role) checkDutiesFit() error {
	switch {
	case r.Duties.HasAny(Migrate) && r.Duties != Migrate:
		return fmt.Errorf("role %s migrates, so it owns the tables and can't be limited; name another", r.Name)
	case r.Duties.HasAny(Submit) && r.Duties.HasAny(bookReaders):
		return fmt.Errorf("role %s would read every payer's orders, so it can't be limited to some; name another",
			r.Name)
	}
	return nil
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
