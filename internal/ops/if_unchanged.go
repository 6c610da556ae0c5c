package ops

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// ErrChangedSinceSeen refuses a change under IfUnchanged. Its kind is Refused.
var ErrChangedSinceSeen = refused("this has changed since you saw it; look again before you decide")

type seenVersionKey struct{}

// IfUnchanged gives a context in which an endpoint is changed, a key revoked or a person's sessions ended only if they
// still have the version that the caller saw. It is a context, since only the console has a version to give.
func IfUnchanged(ctx context.Context, version string) context.Context {
	return context.WithValue(ctx, seenVersionKey{}, version)
}

// checkUnchanged belongs in the change's transaction, after it has locked what the version is of.
func checkUnchanged(ctx context.Context, current string) error {
	if seen, isGiven := ctx.Value(seenVersionKey{}).(string); isGiven && seen != current {
		return ErrChangedSinceSeen
	}
	return nil
}

func versionOfTexts(texts ...string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return fmt.Sprintf("%x", digest[:16])
}
