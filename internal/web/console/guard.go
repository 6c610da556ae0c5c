package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

const (
	// maxFormBytes has room for the longest reason in any script. A character takes up to four bytes in UTF-8,
	// and a form spells each of them in three.
	maxFormBytes = 32 << 10
	// requestsPerSecond applies to each identity, and to all who are signing in.
	requestsPerSecond = 20
	requestBurst      = 5 * requestsPerSecond
	pageTimeout       = 100 * time.Second
	// formTimeout has room for the largest change of many orders.
	formTimeout = ops.SetPatience + time.Minute

	contentPolicy = "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'"
)

var errNoSession = errors.New("the visitor has to sign in")

// visit is one request, and who makes it.
type visit struct {
	*http.Request
	w       http.ResponseWriter
	console *console
	ops     *ops.Service
	// caller is the zero Caller on a public page.
	caller ops.Caller
	// items are those of the caller's session.
	items keys.Items
	// files are those that came with the form, by field.
	files map[string][]uploadedFile
	// status and notice are what the page is answered with.
	status int
	notice notice
}

// guard lets a request reach its handler only from this site, and with a session that has the permission.
func (c *console) guard(permission keys.Permission, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		setSecurityHeaders(w.Header())
		ctx, giveUp := context.WithCancelCause(context.WithoutCancel(r.Context()))
		defer giveUp(nil)
		contested := newContestedWriter(w)
		v := visit{Request: r.WithContext(ctx), w: contested, console: c, ops: c.ops, status: http.StatusOK}
		defer v.watchPostgres(contested, giveUp)()

		// The second click of a double click makes the browser drop the first request, which has to finish all the
		// same. Only a read ends when the browser has gone.
		if r.Method != http.MethodPost {
			defer context.AfterFunc(r.Context(), func() { giveUp(nil) })()
		}
		if err := v.serve(permission, handle); err != nil {
			v.skipUnreadUpload(r.Body)
			v.showError(err)
		}
	}
}

func (v *visit) serve(permission keys.Permission, handle handler) error {
	timeout := pageTimeout
	if v.Method == http.MethodPost {
		timeout = uploadTimeout + formTimeout
		// A server that has no deadline needs none moved.
		_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(timeout))
	}
	ctx, cancel := context.WithTimeout(v.Context(), timeout)
	defer cancel()
	v.Request = v.WithContext(ctx)

	if err := v.admit(permission); err != nil {
		return err
	}
	if v.uploads() {
		release, err := v.takeUploadSlot()
		if err != nil {
			return err
		}
		defer release()
	}
	if err := v.readForm(); err != nil {
		return err
	}
	if v.sendsForm() {
		return v.carryOutOnce(handle)
	}
	return handle(*v)
}

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
}

// admit checks where the request comes from, who sends it, and how fast.
func (v *visit) admit(permission keys.Permission) error {
	if err := v.console.origins.Check(v.Request); err != nil {
		return refuse(http.StatusForbidden, "This form was sent from another site.")
	}
	if permission != public {
		if err := v.identify(permission); err != nil {
			return err
		}
	}
	if !v.withinRate() {
		return refuse(http.StatusTooManyRequests, "Too many requests. Wait a moment.")
	}
	return nil
}

func (v *visit) readForm() error {
	if v.uploads() {
		return v.readUpload()
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, maxFormBytes)
	if err := v.ParseForm(); err != nil {
		text := fmt.Sprintf("The form can't be read, or is larger than %d KiB.", maxFormBytes>>10)
		return refuse(http.StatusBadRequest, text)
	}
	return nil
}

// identify finds the visitor's session, and checks that it has the permission.
func (v *visit) identify(permission keys.Permission) error {
	cookie, err := v.Cookie(sessionCookie)
	if err != nil {
		return errNoSession
	}
	v.caller, err = v.ops.SessionCaller(v.Context(), cookie.Value)
	if ops.KindOf(err) == ops.UnknownKey {
		return errNoSession
	}
	if err != nil {
		return err
	}
	if v.items, err = v.ops.SessionItems(cookie.Value); err != nil {
		return err
	}
	return v.caller.Check(permission)
}

// withinRate counts the request against its identity's rate.
func (v *visit) withinRate() bool {
	// The page that says "too many requests" needs its stylesheet too.
	if v.URL.Path == stylesheetPath {
		return true
	}
	identity := v.caller.Name()
	// A flood of sign-ins must not keep the provider from signing somebody out.
	if v.Pattern == logoutPattern {
		identity = logoutPattern
	}
	fresh := rate.NewLimiter(requestsPerSecond, requestBurst)
	limiter, _ := v.console.limiters.LoadOrStore(identity, fresh)
	return limiter.(*rate.Limiter).Allow()
}
