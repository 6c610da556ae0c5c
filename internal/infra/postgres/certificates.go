package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// reloadCertificates returns a hook that reads sslrootcert again for each connection, or nil if the address has none.
// pgx does that by itself for sslcert and sslkey, but reads the authorities only when it parses the address.
func reloadCertificates(
	url string, first *pgx.ConnConfig, log *slog.Logger,
) func(context.Context, *pgx.ConnConfig) error {
	atStart := tlsConfigs(&first.Config)
	if len(atStart) == 0 || atStart[0].RootCAs == nil {
		return nil
	}
	var lastGood atomic.Pointer[tls.Config]
	lastGood.Store(atStart[0])
	return func(ctx context.Context, next *pgx.ConnConfig) error {
		fresh, err := pgconn.ParseConfig(url)
		if err != nil {
			// The outer error repeats the address, and can't always find the password in it.
			log.ErrorContext(ctx, "reloading PostgreSQL's certificates failed; the earlier authorities stay in use",
				"error", errors.Unwrap(err))
		} else if reread := tlsConfigs(fresh); len(reread) > 0 && reread[0].RootCAs != nil {
			lastGood.Store(reread[0])
		}
		// next is this connection's own copy. Change its configs in place: pgx finds the client's certificate by their
		// addresses.
		good := lastGood.Load()
		for _, config := range tlsConfigs(&next.Config) {
			config.RootCAs = good.RootCAs
			config.VerifyPeerCertificate = good.VerifyPeerCertificate // With sslmode=verify-ca, this has them.
		}
		return nil
	}
}

// tlsConfigs has one for each host that may be reached by TLS.
func tlsConfigs(config *pgconn.Config) []*tls.Config {
	var all []*tls.Config
	if config.TLSConfig != nil {
		all = append(all, config.TLSConfig)
	}
	for _, fallback := range config.Fallbacks {
		if fallback.TLSConfig != nil {
			all = append(all, fallback.TLSConfig)
		}
	}
	return all
}
