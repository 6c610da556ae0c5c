package simulation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/migrations"
)

// databases makes a database for each book, as a copy of one that is migrated once.
type databases struct {
	address  url.URL
	admin    *pgxpool.Pool
	template string
}

func openDatabases(ctx context.Context, adminURL string) (*databases, error) {
	address, err := url.Parse(adminURL)
	if err != nil || address.Scheme == "" {
		// The parser's own error would quote the password.
		return nil, errors.New("the database's address must be a URL such as postgres://user:password@host/postgres")
	}
	admin, err := postgres.Open(ctx, adminURL)
	if err != nil {
		return nil, err
	}
	d := &databases{address: *address, admin: admin}
	var pool *pgxpool.Pool
	d.template, pool, err = d.create(ctx, "template0")
	if err != nil {
		admin.Close()
		return nil, err
	}
	err = migrations.Apply(ctx, pool)
	pool.Close() // A database can't be copied while anyone is connected to it.
	if err != nil {
		return nil, errors.Join(err, d.close(ctx))
	}
	return d, nil
}

func (d *databases) newBook(ctx context.Context) (pool *pgxpool.Pool, drop func() error, err error) {
	name, pool, err := d.create(ctx, d.template)
	if err != nil {
		return nil, nil, err
	}
	return pool, func() error {
		pool.Close()
		return d.drop(ctx, name)
	}, nil
}

func (d *databases) create(ctx context.Context, template string) (name string, pool *pgxpool.Pool, err error) {
	name = "settlebatch_simulation_" + strings.ToLower(rand.Text())
	if _, err := d.admin.Exec(ctx, "create database "+name+" template "+template); err != nil {
		return "", nil, fmt.Errorf("create a database: %w", err)
	}
	address := d.address
	address.Path = "/" + name
	pool, err = postgres.Open(ctx, address.String())
	if err != nil {
		return "", nil, errors.Join(err, d.drop(ctx, name))
	}
	return name, pool, nil
}

// drop works in a run that was cancelled, too.
func (d *databases) drop(ctx context.Context, name string) error {
	if _, err := d.admin.Exec(context.WithoutCancel(ctx), "drop database "+name+" with (force)"); err != nil {
		return fmt.Errorf("drop the database %s: %w", name, err)
	}
	return nil
}

func (d *databases) close(ctx context.Context) error {
	defer d.admin.Close()
	return d.drop(ctx, d.template)
}
