package rights

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// versions are the migrations that the lists of objects were written for. A test keeps them up to date.
var versions = map[string]int{BookSchema: 41, InboxSchema: 5}

// refuseOtherVersion keeps the statements of one release from revoking what a later one needs. The lock keeps a
// migration from running meanwhile, which would miss these roles.
const refuseOtherVersion = `do $$ begin
    perform pg_advisory_xact_lock(hashtextextended('settlebatch migrations', 0));
    if (select max(version_id) from %[1]s.migrations) <> %[2]d then
        raise exception 'these grants are for version %[2]d of schema %[1]s; use the release that last migrated it';
    end if;
end $$;
`

// GrantSQL gives the statements that leave each role with exactly its rights in the schemas, and note its duties there
// for later migrations. A role with no duties is left with nothing. The tables' owner runs them, in one transaction.
func GrantSQL(roles Roles, schemas ...string) string {
	var sql strings.Builder
	for _, schema := range schemas {
		fmt.Fprintf(&sql, refuseOtherVersion, schema, versions[schema])
	}
	for _, role := range roles {
		if role.Duties.HasAny(Migrate) {
			continue
		}
		fmt.Fprintf(&sql, "\n-- %s\n", role)
		for _, schema := range schemas {
			role.writeReset(&sql, schema)
			rights := Needed(role.Duties, schema)
			if len(rights) == 0 {
				continue
			}
			writeGrants(&sql, role.Name, rights)
			role.writeRows(&sql, schema+".role_duties", role.Duties.Names())
			if schema == BookSchema {
				role.writeRows(&sql, "settlement.submitter_payers", role.Payers)
			}
		}
	}
	return sql.String()
}

func (r Role) writeReset(sql *strings.Builder, schema string) {
	for _, objects := range []string{"", "all tables in ", "all sequences in ", "all functions in "} {
		fmt.Fprintf(sql, "revoke all on %sschema %s from %s;\n", objects, schema, quoted(r.Name))
	}
	fmt.Fprintf(sql, "delete from %s.role_duties where role = '%s';\n", schema, r.Name)
	if schema == BookSchema {
		fmt.Fprintf(sql, "delete from settlement.submitter_payers where role = '%s';\n", r.Name)
	}
}

// writeRows pairs the role with each value. Neither can have a quote, as Roles.Add has checked.
func (r Role) writeRows(sql *strings.Builder, table string, values []string) {
	for _, value := range values {
		fmt.Fprintf(sql, "insert into %s values ('%s', '%s');\n", table, r.Name, value)
	}
}

// writeGrants writes a statement for each object. The rights are in the order that Needed gives.
func writeGrants(sql *strings.Builder, role string, rights []Right) {
	for _, ofObject := range runsOf(rights, func(r Right) string { return r.Kind + " " + r.Object }) {
		var privileges []string
		for _, ofPrivilege := range runsOf(ofObject, func(r Right) string { return r.Privilege }) {
			privileges = append(privileges, withColumns(ofPrivilege))
		}
		fmt.Fprintf(sql, "grant %s on %s %s to %s;\n",
			strings.Join(privileges, ", "), ofObject[0].Kind, ofObject[0].Object, quoted(role))
	}
}

// withColumns gives "update (a, b)", or "update" if the first of the rights is on the whole table.
func withColumns(rights []Right) string {
	if rights[0].Column == "" {
		return rights[0].Privilege
	}
	var columns []string
	for _, right := range rights {
		columns = append(columns, right.Column)
	}
	return fmt.Sprintf("%s (%s)", rights[0].Privilege, strings.Join(columns, ", "))
}

// runsOf splits the rights wherever their key changes.
func runsOf[R any](rights []R, key func(R) string) (runs [][]R) {
	for i, right := range rights {
		if i == 0 || key(right) != key(rights[i-1]) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], right)
	}
	return runs
}

func quoted(role string) string { return pgx.Identifier{role}.Sanitize() }
