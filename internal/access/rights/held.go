package rights

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// DB is a pool or a transaction. It asks for so little because a migration's transaction is not one of pgx's.
type DB interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// queryJSON runs a query for one JSON value.
func queryJSON(ctx context.Context, db DB, into any, sql string, args ...any) error {
	var encoded []byte
	if err := db.QueryRow(ctx, sql, args...).Scan(&encoded); err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// selectRights lists every right that there is in the schema $2, and says whether the role $1 has it in any way: by a
// grant, as a member of another role, or as everybody does. It reads only the catalogs, so any role can ask.
const selectRights = `
	with schema as (select oid, nspname from pg_namespace where nspname = $2),
	relation as (
		select c.oid, relkind, nspname || '.' || relname as name
		from pg_class c join schema on schema.oid = relnamespace
		where relkind in ('r', 'p', 'v', 'm', 'S')),
	found (kind, object, "column", privilege, is_held, is_harmless) as (
		select 'schema', nspname::text, '', p, has_schema_privilege($1::name, oid, p), false
		from schema, unnest('{usage, create}'::text[]) p
		union all
		select 'table', name, '', p, has_table_privilege($1::name, oid, p), false
		from relation, unnest('{select, insert, update, delete, truncate, references, trigger}'::text[]) p
		where relkind <> 'S'
		union all
		select 'table', name, attname::text, p, has_column_privilege($1::name, attrelid, attnum, p), false
		from relation join pg_attribute on attrelid = relation.oid, unnest('{select, insert, update}'::text[]) p
		where relkind <> 'S' and attnum > 0 and not attisdropped
		union all
		select 'sequence', name, '', p, has_sequence_privilege($1::name, oid, p), false
		from relation, unnest('{select, usage, update}'::text[]) p
		where relkind = 'S'
		union all
		select 'function',
		       nspname || '.' || proname || case when count(*) over (partition by proname) > 1
		           then '(' || oidvectortypes(proargtypes) || ')' else '' end,
		       '', 'execute', has_function_privilege($1::name, f.oid, 'execute'),
		       -- These two ask for themselves who calls them.
		       not prosecdef or proname in ('groups_that_pass_over', 'required_groups_vary')
		from pg_proc f join schema on schema.oid = pronamespace)
	select coalesce(json_agg(found order by object, privilege, "column"), '[]') from found`

// Holding says whether a role has a right.
type Holding struct {
	Right
	IsHeld bool `json:"is_held"`
	// IsHarmless is true for a function that gives its caller nothing beyond the caller's other rights.
	IsHarmless bool `json:"is_harmless"`
}

// Holdings lists every right that there is in a schema, for one role.
func Holdings(ctx context.Context, db DB, role, schema string) (holdings []Holding, err error) {
	if err := queryJSON(ctx, db, &holdings, selectRights, role, schema); err != nil {
		return nil, fmt.Errorf("read the rights of role %s: %w", role, err)
	}
	return holdings, nil
}

// Difference is how a role's rights differ from those that it needs.
type Difference struct{ Missing, Surplus []Right }

// Compare looks only at the objects that exist, so it can be asked between two migrations.
func Compare(ctx context.Context, db DB, role Role, schemas ...string) (d Difference, err error) {
	for _, schema := range schemas {
		holdings, err := Holdings(ctx, db, role.Name, schema)
		if err != nil {
			return Difference{}, err
		}
		d.add(holdings, Needed(role.Duties, schema))
	}
	return d, nil
}

func (d *Difference) add(holdings []Holding, needed []Right) {
	isHeld, isNeeded := map[Right]bool{}, map[Right]bool{}
	for _, h := range holdings {
		isHeld[h.Right] = h.IsHeld
	}
	for _, right := range needed {
		isNeeded[right] = true
	}
	for _, h := range holdings {
		followsFromTable := h.Column != "" && isHeld[h.onWholeObject()]
		switch {
		case isNeeded[h.Right] && !h.IsHeld:
			d.Missing = append(d.Missing, h.Right)
		case h.IsHeld && !isNeeded[h.Right] && !h.IsHarmless && !followsFromTable:
			d.Surplus = append(d.Surplus, h.Right)
		}
	}
}

// List names the first few of some rights, and counts the rest.
func List[R fmt.Stringer](rights []R) string {
	const most = 8
	var names []string
	for _, right := range rights[:min(len(rights), most)] {
		names = append(names, right.String())
	}
	if len(rights) > most {
		names = append(names, fmt.Sprintf("and %d more", len(rights)-most))
	}
	return strings.Join(names, ", ")
}

// Recorded lists the roles whose duties are noted in any of the schemas, without their payers and groups. It leaves out
// a role that can't use the schema: that one has been shut out, or is a stranger with a dropped role's name.
func Recorded(ctx context.Context, db DB, schemas ...string) (roles Roles, err error) {
	for _, schema := range schemas {
		var canRead bool
		err := db.QueryRow(ctx, `
			select exists (
				select from pg_class c join pg_namespace n on n.oid = relnamespace
				where nspname = $1 and relname = 'role_duties'
				  and has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select'))`,
			schema).Scan(&canRead)
		var rows []struct{ Role, Duty string }
		if err == nil && canRead {
			err = queryJSON(ctx, db, &rows, `
				select coalesce(json_agg(d order by role), '[]')
				from `+schema+`.role_duties d join pg_roles r on r.rolname = d.role
				where has_schema_privilege(r.oid, $1, 'usage')`, schema)
		}
		if err != nil {
			return nil, fmt.Errorf("read the roles' duties: %w", err)
		}
		for _, row := range rows {
			if err := roles.Add(Role{Name: row.Role, Duties: DutiesNamed(row.Duty)}); err != nil {
				return nil, fmt.Errorf("%s.role_duties: %w", schema, err)
			}
		}
	}
	return roles, nil
}

// CatchUpSQL gives the statements that grant the recorded roles what they lack in a schema. It revokes nothing, since
// replicas of the release before may still need it.
func CatchUpSQL(ctx context.Context, db DB, schema string) (string, error) {
	roles, err := Recorded(ctx, db, schema)
	if err != nil {
		return "", err
	}
	var sql strings.Builder
	for _, role := range roles {
		difference, err := Compare(ctx, db, role, schema)
		if err != nil {
			return "", err
		}
		writeGrants(&sql, role.Name, difference.Missing)
	}
	return sql.String(), nil
}

// Standing is what a role is in a database.
type Standing struct {
	Name string `json:"name"`
	// IsOwner is true for a superuser, and for a role that is, or can become, the owner of a schema or a table.
	IsOwner bool `json:"is_owner"`
	// MemberOf has the role itself, and those whose rights it inherits.
	MemberOf []string `json:"member_of"`
}

// ReadStanding takes "" for the connection's own role. The standing has no name if there is no such role.
func ReadStanding(ctx context.Context, db DB, role string) (s Standing, err error) {
	err = queryJSON(ctx, db, &s, `
		select coalesce((
			select json_build_object(
				'name', r.rolname,
				'is_owner', r.rolsuper or exists (
					select from pg_namespace n left join pg_class c on c.relnamespace = n.oid
					where nspname in ('settlement', 'settlement_consumer')
					  and (pg_has_role(r.oid, nspowner, 'member') or pg_has_role(r.oid, relowner, 'member'))),
				'member_of', array(select rolname from pg_roles g where pg_has_role(r.oid, g.oid, 'usage')))
			from pg_roles r where r.rolname = coalesce(nullif($1::text, ''), current_user)), '{}')`, role)
	if err != nil {
		return Standing{}, fmt.Errorf("look the database role up: %w", err)
	}
	return s, nil
}

// ReadDuties gives the duties that are on record for the role, or for one that it is a member of.
func (s Standing) ReadDuties(ctx context.Context, db DB, schemas ...string) (duties Duties, err error) {
	roles, err := Recorded(ctx, db, schemas...)
	for _, role := range roles {
		if slices.Contains(s.MemberOf, role.Name) {
			duties |= role.Duties
		}
	}
	return duties, err
}
