package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// selectWriters lists the roles that can sign in and write the book or the inbox, by themselves or after SET ROLE. Each
// comes with the synchronous_commit that its sessions start with, or an empty text if that is the server's.
const selectWriters = `
	with able as (
		select r.oid from pg_roles r
		where exists (
			select from pg_class c
			where c.relnamespace in (to_regnamespace('settlement'), to_regnamespace('settlement_consumer'))
			  and c.relkind in ('r', 'p')
			  and has_any_column_privilege(r.oid, c.oid, 'insert, update'))
		-- A submitter's role writes through this function.
		or exists (
			select from pg_proc f
			where f.pronamespace = to_regnamespace('settlement') and f.proname = 'submit_orders'
			  and has_function_privilege(r.oid, f.oid, 'execute')))
	select r.rolname, coalesce((
		select lower(split_part(entry, '=', 2))
		from pg_db_role_setting s, unnest(s.setconfig) entry
		where split_part(entry, '=', 1) = 'synchronous_commit'
		  and s.setrole in (0, r.oid)
		  and s.setdatabase in (0, (select oid from pg_database where datname = current_database()))
		-- The role in this database comes first, then the role, then the database, and then all roles.
		order by s.setrole = 0, s.setdatabase = 0
		limit 1), '')
	from pg_roles r
	where r.rolcanlogin
	  and has_database_privilege(r.oid, current_database(), 'connect')
	  and exists (select from able where pg_has_role(r.oid, able.oid, 'member'))
	order by r.rolname`

type writer struct{ Role, SynchronousCommit string }

// writers checks the other roles' synchronous_commit, since a program that calls book.SubmitTx has a role of its own.
func (c *Checks) writers(ctx context.Context, pool *pgxpool.Pool, hasStandby bool) error {
	serverValue, err := serverSynchronousCommit(ctx, pool)
	if err != nil {
		return err
	}
	rows, _ := pool.Query(ctx, selectWriters)
	writers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[writer])
	if err != nil {
		return err
	}
	rolesWith := func(values ...string) string {
		var roles []string
		for _, w := range writers {
			if slices.Contains(values, cmp.Or(w.SynchronousCommit, serverValue)) {
				roles = append(roles, w.Role)
			}
		}
		return strings.Join(roles, ", ")
	}

	const name = "synchronous_commit of every writer"
	const setIt = "Run ALTER ROLE … IN DATABASE … SET synchronous_commit = on"
	off, local, unknown := rolesWith("off", "false", "no", "0"), rolesWith("local"), rolesWith("")
	switch {
	case off != "":
		c.require(name, false, "off for "+off, setIt+", or a crash loses what they have committed.")
	case local != "" && hasStandby:
		c.recommend(name, false, "local for "+local, setIt+", or a failover can lose what they have committed.")
	case unknown != "":
		c.recommend(name, false, "not known for "+unknown,
			"This connection's own setting hides the server's. Run doctor as one of those roles too.")
	default:
		c.require(name, true, fmt.Sprintf("off for none of %d", len(writers)), "")
	}
	return nil
}

// serverSynchronousCommit gives "" if the connection's own setting hides the server's, and its files can't be read.
func serverSynchronousCommit(ctx context.Context, pool *pgxpool.Pool) (string, error) {
	var value string
	var isServers, mayReadFiles bool
	err := pool.QueryRow(ctx, `
		select setting, source in ('default', 'configuration file', 'command line'),
		       has_table_privilege('pg_file_settings', 'select')
		       and has_function_privilege('pg_show_all_file_settings()', 'execute')
		from pg_settings where name = 'synchronous_commit'`).Scan(&value, &isServers, &mayReadFiles)
	if err != nil || isServers {
		return value, err
	}
	if !mayReadFiles {
		return "", nil
	}
	err = pool.QueryRow(ctx, `
		select coalesce((
			select lower(setting) from pg_file_settings where name = 'synchronous_commit' order by seqno desc limit 1
		), '')`).Scan(&value)
	return value, err
}
