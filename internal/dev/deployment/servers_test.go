//go:build deploy

package deployment_test

import (
	"context"
	"fmt"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/dev/sftptest"
)

const redisURL = "redis://redis:6379"

type starter func(context.Context, local.Options) (*local.Service, error)

// startServer starts an empty server, which lasts until the test ends.
func startServer(t *testing.T, start starter, port int) *local.Service {
	t.Helper()
	service, err := start(t.Context(), local.Options{Dir: openFolder(t), Port: port})
	must(t, err)
	t.Cleanup(func() { must(t, service.Stop()) })
	return service
}

func startRedis(t *testing.T)        { startServer(t, local.StartRedis, 6379) }
func startKafkaStandIn(t *testing.T) { startServer(t, local.StartKafka, 9092) }

type postgres struct{ *local.Service }

func startPostgres(t *testing.T) postgres { return postgres{startServer(t, local.StartPostgres, 5432)} }

// exec runs the statement that PostgreSQL's format() makes of the arguments.
func (p postgres) exec(t *testing.T, format string, args ...string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), p.Addr)
	must(t, err)
	var statement string
	must(t, conn.QueryRow(t.Context(), "select format($1, variadic $2::text[])", format, args).Scan(&statement))
	_, err = conn.Exec(t.Context(), statement)
	must(t, err)
	must(t, conn.Close(t.Context()))
}

// createLogins makes a database, and a role for each process. It gives their addresses by the command's name.
func (p postgres) createLogins(t *testing.T) map[string]string {
	t.Helper()
	addresses := map[string]string{}
	for _, command := range []string{"migrate", "serve", "consume", "gateway"} {
		role, password := "settlebatch_"+command, "password-of-"+command
		p.exec(t, "create role %I login password %L", role, password)
		address := url.URL{Scheme: "postgres", User: url.UserPassword(role, password), Host: "postgres", Path: "book"}
		addresses[command] = address.String()
	}
	p.exec(t, "create database book owner %I", "settlebatch_migrate")
	return addresses
}

// applyRoles is the command that gives the roles of createLogins their rights.
var applyRoles = []string{
	"roles", "apply",
	"--serve", "settlebatch_serve", "--consume", "settlebatch_consume", "--gateway", "settlebatch_gateway",
}

// withBank adds the bank acme, and a schedule that it pays, to settings that end with their list of schedules.
func withBank(settings string, bank *sftptest.Bank, keyFile, keepDir string) string {
	asMounted := sftptest.Bank{User: bank.User, HostKeys: bank.HostKeys, KeyFile: keyFile}
	schedule := fmt.Sprintf("  - {name: %s, timezone: Europe/Berlin, cutoffs: [0 15 * * *], paying_group: acme}\n",
		bankSchedule)
	return settings + schedule + asMounted.Settings("acme", bank.Address, keepDir)
}
