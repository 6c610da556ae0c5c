package ops_test

import (
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

func TestTakeBackEndsTheSessionsThatTheBackupHas(t *testing.T) {
	r := newRig(t)
	session, err := r.service.SignInWithKey(r.ctx, r.secret("ana", keys.Operator))
	r.Must(err)
	_, err = r.service.TakeBack(r.ctx, r.shell, "restored")
	r.Must(err)
	_, err = r.service.SessionCaller(r.ctx, session)
	r.expectKind(ops.UnknownKey, err)
	r.Expect("the book was restored from a backup", "select reason from settlement.audit where action = 'session.end'")
}
