package consumer

import (
	"errors"
	"net"
	"slices"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/redis/go-redis/v9"
)

// ErrNewGroup is wrapped by the error of Run for a new group with no Config.From.
var ErrNewGroup = errors.New("if its name is right, say where it starts: --from earliest or --from now")

// Permanent marks a handler's error as one that no retry mends: the batch is dead-lettered at
// once. An error that comes from an outage is waited out even so. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &rejection{ErrorTypePermanent, err}
}

// Outage marks a handler's error as no fault of the batch: it is tried again for as long as it
// takes, and no attempt is used up. Failures of the network, of a disk and of PostgreSQL itself
// are known without it. Outage(nil) is nil.
func Outage(err error) error {
	if err == nil {
		return nil
	}
	return &outage{err}
}

// rejection is an error that dead-letters its message at once.
type rejection struct {
	errorType string
	error
}

func (e *rejection) Unwrap() error { return e.error }

type outage struct{ error }

func (e *outage) Unwrap() error { return e.error }

// fatal is an error that ends Run.
type fatal struct{ error }

func (e *fatal) Unwrap() error { return e.error }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

var outageErrors = []error{
	syscall.ENOSPC, syscall.EDQUOT, syscall.EIO, syscall.EROFS, syscall.ESTALE, syscall.EMFILE, syscall.ENFILE,
	redis.ErrPoolTimeout,
}

func isOutage(err error) bool {
	return is[*outage](err) || is[*net.OpError](err) || is[*pgconn.ConnectError](err) ||
		hasSQLState(err,
			"08", "53", "57P", "58", // the connection, resources, a shutdown, the server's disk
			"25006",                   // read only, as after a failover
			"40001", "40P01", "55P03", // contention with other transactions
		) ||
		slices.ContainsFunc(outageErrors, func(target error) bool { return errors.Is(err, target) })
}

func hasSQLState(err error, prefixes ...string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(pgErr.Code, prefix) })
}
