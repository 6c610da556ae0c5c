package postgres

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// reloadCertificates returns a hook that reads sslrootcert, sslcert and sslkey again for each connection. pgx reads
// them only when it parses the address. The hook is nil if the address uses no such file.
func reloadCertificates(
	url string, first *pgx.ConnConfig, log *slog.Logger,
) func(context.Context, *pgx.ConnConfig) error {
	if !usesCertificateFiles(&first.Config) {
		return nil
	}
	var lastGood atomic.Pointer[pgconn.Config]
	lastGood.Store(first.Config.Copy())
	return func(ctx context.Context, next *pgx.ConnConfig) error {
		if fresh, err := pgconn.ParseConfig(url); err == nil {
			lastGood.Store(fresh)
		} else {
			// The outer error repeats the address, and can't always find the password in it.
			log.ErrorContext(ctx, "reloading PostgreSQL's certificates failed; the earlier ones stay in use",
				"error", errors.Unwrap(err))
		}
		good := lastGood.Load().Copy()
		next.TLSConfig = good.TLSConfig
		next.Fallbacks = good.Fallbacks
		return nil
	}
}

func usesCertificateFiles(config *pgconn.Config) bool {
	tlsConfig := config.TLSConfig
	// With sslmode=allow, TLS is the second choice.
	if tlsConfig == nil && len(config.Fallbacks) > 0 {
		tlsConfig = config.Fallbacks[0].TLSConfig
	}
	return tlsConfig != nil && (tlsConfig.RootCAs != nil || len(tlsConfig.Certificates) > 0)
}
