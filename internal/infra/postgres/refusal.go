package postgres

import (
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// explainRefusals adds to a server's refusal which role it refused, and where to learn more. It stands in every log
// line that has the error, so that nobody takes it for an outage.
func explainRefusals(role string, usual pgconn.PgErrorHandler) pgconn.PgErrorHandler {
	const insufficientPrivilege = "42501"
	return func(conn *pgconn.PgConn, err *pgconn.PgError) (keepOpen bool) {
		if err.Code == insufficientPrivilege {
			err.Message += fmt.Sprintf(": role %s lacks that right; see `settlebatch doctor`", role)
		}
		return usual(conn, err)
	}
}
