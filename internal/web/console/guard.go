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
}

// guard lets a request reach its handler only from this site, and with a session that has the permission.
func (c *console) guard(permission keys.Permission, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		setSecurityHeaders(w.Header())
		ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
		defer cancel()
		v := visit{Request: r.WithContext(ctx), w: w, console: c, ops: c.ops}
		v.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)

		err := v.admit(permission)
		if errors.Is(err, errNoSession) {
			http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
			return
		}
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.showError(err)
		}
	}
}

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
}

// admit checks the request and reads its form. It returns errNoSession if the visitor has to sign in.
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
	return v.caller.Check(permission)
}

// withinRate counts the request against its identity's rate.
func (v *visit) withinRate() bool {
	// The page that says "too many requests" needs its stylesheet too.
	if v.URL.Path == "/console.css" {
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
