// Package rights says what each process needs in PostgreSQL, Kafka and Redis, and no more. It writes the statements
// that grant that, and compares it with what a role has.
//
// Every table, view, sequence and function has an entry in objects_tables.go or objects_functions.go, and a test fails
// for one that has none.
package rights

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Duties is a set of the jobs that a role does.
type Duties uint

// The duties.
const (
	// Migrate is that of the tables' owner, which needs no grant.
	Migrate Duties = 1 << iota
	Serve
	// Operate is that of the commands that finance and operators run.
	Operate
	// Prune comes on top of Serve or Operate.
	Prune
	Consume
	Gateway
	Submit
	Audit
)

// dutyNames are in the order of the constants. They are stored in the tables role_duties.
var dutyNames = []string{"migrate", "serve", "operate", "prune", "consume", "gateway", "submit", "audit"}

// DutiesNamed gives the duties with these names. It leaves out one that only a later release knows.
func DutiesNamed(names ...string) (duties Duties) {
	for i, name := range dutyNames {
		if slices.Contains(names, name) {
			duties |= 1 << i
		}
	}
	return duties
}

// Names lists the duties.
func (d Duties) Names() (names []string) {
	for i, name := range dutyNames {
		if d.HasAny(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

func (d Duties) String() string { return strings.Join(d.Names(), ", ") }

// HasAny reports whether the two sets share a duty.
func (d Duties) HasAny(others Duties) bool { return d&others != 0 }

// The schemas of the book and of the consumers' inbox.
const (
	BookSchema  = "settlement"
	InboxSchema = "settlement_consumer"
)

// Right is one privilege in PostgreSQL.
type Right struct {
	// Privilege is in lower case, such as select.
	Privilege string `json:"privilege"`
	// Kind is schema, table, sequence or function. A view counts as a table.
	Kind string `json:"kind"`
	// Object includes its schema. A function has its arguments' types only if another has the same name.
	Object string `json:"object"`
	// Column is empty for a right on the whole object.
	Column string `json:"column"`
}

func (r Right) String() string {
	if r.Column != "" {
		return fmt.Sprintf("%s (%s) on %s", strings.ToUpper(r.Privilege), r.Column, r.Object)
	}
	return fmt.Sprintf("%s on %s %s", strings.ToUpper(r.Privilege), r.Kind, r.Object)
}

func (r Right) schema() string {
	schema, _, _ := strings.Cut(r.Object, ".")
	return schema
}

func (r Right) onWholeObject() Right {
	r.Column = ""
	return r
}

// object is something in the database, with who may do what to it.
type object struct {
	kind, name string
	grants     grants
}

// grants has privileges as GRANT lists them, such as "select, update (closed_at)". Its keys may overlap.
type grants map[Duties]string

var privilegePattern = regexp.MustCompile(`(\w+)(?: \(([^)]*)\))?`)

// rightsOf lists what the duties may do to the object, in order and each once.
func (o object) rightsOf(duties Duties) []Right {
	var rights []Right
	for grantees, privileges := range o.grants {
		if !duties.HasAny(grantees) {
			continue
		}
		for _, match := range privilegePattern.FindAllStringSubmatch(privileges, -1) {
			for column := range strings.SplitSeq(match[2], ",") {
				rights = append(rights,
					Right{Privilege: match[1], Kind: o.kind, Object: o.name, Column: strings.TrimSpace(column)})
			}
		}
	}
	slices.SortFunc(rights, func(a, b Right) int {
		return strings.Compare(a.Privilege+" "+a.Column, b.Privilege+" "+b.Column)
	})
	return slices.Compact(rights)
}

func allObjects() []object {
	return slices.Concat(schemas, bookTables, inboxTables, sequences, functions)
}

// Needed lists the rights that the duties need in a schema.
func Needed(duties Duties, schema string) []Right {
	var rights []Right
	for _, o := range allObjects() {
		rights = append(rights, o.rightsOf(duties)...)
	}
	return slices.DeleteFunc(rights, func(r Right) bool { return r.schema() != schema })
}

// Objects names all that is classified, as in "table settlement.audit".
func Objects() []string {
	var names []string
	for _, o := range allObjects() {
		names = append(names, o.kind+" "+o.name)
	}
	return names
}
