package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Answers reports whether a pool's server answers a new connection before ctx ends. It needs none of the pool's
// connections, which may all be waiting. A refusal by the server itself, as for too many connections, is an answer.
func Answers(ctx context.Context, pool *pgxpool.Pool) bool {
	config := pool.Config()
	if config.BeforeConnect != nil && config.BeforeConnect(ctx, config.ConnConfig) != nil {
		return false
	}
	conn, err := pgconn.ConnectConfig(ctx, &config.ConnConfig.Config)
	if err == nil {
		err = conn.Ping(ctx) // A pooler lets a client in without asking the server.
		_ = conn.Close(ctx)  // The answer is known by now.
	}
	_, refused := errors.AsType[*pgconn.PgError](err)
	return err == nil || refused
}
