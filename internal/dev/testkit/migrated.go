package testkit

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/migrations"
)

// Database returns the URL of a new, fully migrated database, which is dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	server := postgresFor(t)
	template, err := migratedTemplate()
	if err != nil {
		t.Fatal(err)
	}
	return server.databaseFor(t, template)
}

// migratedTemplate names a database that is migrated once and cloned for each test. Each process
// has its own, so checkouts with different migrations can share a server.
var migratedTemplate = sync.OnceValues(func() (string, error) {
	server, err := sharedPostgres()
	if err != nil {
		return "", err
	}
	name, err := server.create("template0")
	if err != nil {
		return "", err
	}
	AtExit(func() error { return server.drop(name) })

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	pool, err := pgxpool.New(ctx, server.url(name))
	if err != nil {
		return "", fmt.Errorf("open the template database: %w", err)
	}
	defer pool.Close() // a database can't be cloned while anyone is connected to it
	if err := migrations.Apply(ctx, pool); err != nil {
		return "", fmt.Errorf("migrate the template database: %w", err)
	}
	return name, nil
})
