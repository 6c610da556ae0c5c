package console

import (
	"errors"
	"net/http"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

// No route may make a key or give one an owner, since a new key could be a second person.
// A key is named in the query, as its name may have spaces and dots.
var keyRoutes = []route{
	{"GET /keys", keys.Administer, visit.keys},
	{"GET /keys/revoke", keys.Administer, visit.keyToRevoke},
	{"POST /keys/revoke", keys.Administer, visit.revokeKey},
}

// keyRow is a key as the pages show it.
type keyRow struct {
	keys.Key
	// State is active, expired or revoked.
	State string
	Mark  mark
}

func newKeyRow(key keys.Key) keyRow {
	switch {
	case key.RevokedAt != nil:
		return keyRow{Key: key, State: "revoked", Mark: mark{"–", "wait"}}
	case key.ExpiresAt != nil && !key.ExpiresAt.After(time.Now()):
		return keyRow{Key: key, State: "expired", Mark: mark{"–", "wait"}}
	default:
		return keyRow{Key: key, State: "active", Mark: mark{"✓", "good"}}
	}
}

// keyWork says what a key of each role is for, in words that follow "can no longer".
var keyWork = map[keys.Role]string{
	keys.Submitter: "submit orders or read them",
	keys.Screener:  "screen orders. Those that are held for screening stay held until somebody else decides them",
	keys.Auditor:   "read the book",
	keys.Operator:  "read the book, pay, approve or change anything",
	keys.Admin:     "read the book, pay, approve, change anything, or manage keys, sessions and webhooks",
}

// Work follows "can no longer".
func (k keyRow) Work() string { return keyWork[k.Role] }

type keysPage struct {
	Keys []keyRow
	Next string
}

func (v visit) keys() error {
	found, err := v.ops.KeyPage(v.Context(), v.caller, v.paging())
	if err != nil {
		return err
	}
	data := keysPage{Next: found.Next}
	for _, key := range found.Keys {
		data.Keys = append(data.Keys, newKeyRow(key))
	}
	return v.show("keys.html", "Keys", data)
}

type keyToRevokePage struct {
	Key   keyRow
	InUse ops.KeyInUse
}

func (v visit) keyToRevoke() error {
	inUse, err := v.ops.KeyInUse(v.Context(), v.caller, v.FormValue("name"))
	if ops.KindOf(err) == ops.NotFound {
		return &message{status: http.StatusNotFound, title: "Not found", text: "The book has no key of that name."}
	}
	if err != nil {
		return err
	}
	data := keyToRevokePage{Key: newKeyRow(inUse.Key), InUse: inUse}
	return v.show("key-revoke.html", "Revoke the key "+inUse.Name, data)
}

const staleKey = "Nothing was done: this key has changed since you opened its page. Here it is as it stands."

func (v visit) revokeKey() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	ctx := ops.IfUnchanged(v.Context(), version)
	key, err := v.ops.RevokeKey(ctx, v.caller, v.PostFormValue("name"), v.PostFormValue("reason"))
	if errors.Is(err, ops.ErrChangedSinceSeen) {
		return v.withNotice(http.StatusConflict, staleKey).keyToRevoke()
	}
	if err != nil {
		return v.showAgain(err, visit.keyToRevoke)
	}
	if key.Actor() == v.caller.Name() {
		return v.signOut() // The session has ended with its key.
	}
	return v.done("/keys", "Revoked the key "+key.Name+". Every server refuses it within a second.")
}
