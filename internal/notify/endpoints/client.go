package endpoints

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/settlebatch/internal/notify/events"
)

const (
	// maxAnswerBytes bounds an answer's headers, and its body, which is read only to keep the connection.
	maxAnswerBytes = 64 << 10
	keepIdleFor    = 30 * time.Second
)

// client makes the calls. It follows no redirect and uses no proxy, so a call goes only to an address that was checked.
type client struct{ *http.Client }

// errNoAuthorities marks a call that was not made because webhooks.ca_file can't be used at the moment.
var errNoAuthorities = errors.New("serve can't use its webhooks.ca_file")

func newClient(settings Settings) client {
	dialTLS := func(ctx context.Context, network, address string) (net.Conn, error) {
		// They are read for each connection, so that they can change without a restart.
		roots, err := settings.Authorities()
		if err != nil {
			return nil, errors.Join(errNoAuthorities, err)
		}
		dialer := tls.Dialer{
			NetDialer: guardedDialer(settings.Timeout, false),
			Config:    &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots},
		}
		return dialer.DialContext(ctx, network, address)
	}
	return client{&http.Client{
		Timeout:       settings.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                  nil,
			DialContext:            guardedDialer(settings.Timeout, !settings.AllowHTTP).DialContext,
			DialTLSContext:         dialTLS,
			DisableCompression:     true,
			MaxResponseHeaderBytes: maxAnswerBytes,
			MaxIdleConnsPerHost:    MaxEndpoints,
			IdleConnTimeout:        keepIdleFor,
		},
	}}
}

// guardedDialer checks each address that a name has resolved to, just before it connects to it.
func guardedDialer(timeout time.Duration, onlyLoopback bool) *net.Dialer {
	check := func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return CheckAddress(target.Addr(), onlyLoopback)
	}
	return &net.Dialer{Timeout: timeout, Control: check}
}

// outcome is how one attempt ended.
type outcome struct {
	event events.Cursor
	// status is 0 if there was no answer.
	status int
	// failure is empty if the endpoint has taken the event.
	failure    string
	retryAfter time.Duration
	took       time.Duration
}

// signedRequest has a signature by each of the signers.
func signedRequest(
	ctx context.Context, url string, event events.Event, signers []*standardwebhooks.Webhook,
) (*http.Request, error) {
	body, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	id, now := event.ID.String(), time.Now()
	signatures := make([]string, len(signers))
	for i, signer := range signers {
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the endpoint's address is not a URL") // The library's error repeats it.
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "settlebatch")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	// This is not sent. It lets net/http try another connection if the endpoint has just closed an idle one.
	request.Header["Idempotency-Key"] = nil
	return request, nil
}

// post makes one attempt.
func (c client) post(request *http.Request, event events.Cursor) outcome {
	started := time.Now()
	answer, err := c.Do(request)
	if err != nil {
		return outcome{event: event, failure: describeError(err), took: time.Since(started)}
	}
	// The status is the whole answer, so a body that breaks off changes nothing.
	_, _ = io.CopyN(io.Discard, answer.Body, maxAnswerBytes)
	_ = answer.Body.Close()
	return outcome{
		event:      event,
		status:     answer.StatusCode,
		failure:    describeStatus(answer.StatusCode),
		retryAfter: retryAfter(answer.Header.Get("Retry-After")),
		took:       time.Since(started),
	}
}

func describeStatus(status int) string {
	switch status / 100 {
	case 2:
		return ""
	case 3:
		return fmt.Sprintf("it answered %d, and redirects are not followed", status)
	default:
		return fmt.Sprintf("it answered %d", status)
	}
}

// describeError says why there was no answer. It uses our own words, as they go into logs: those of the library repeat
// the URL, and bytes that the other side has sent.
func describeError(err error) string {
	timeout, ok := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, ErrForbiddenAddress):
		return "its address " + ErrForbiddenAddress.Error()
	case errors.Is(err, ErrNeedsHTTPS):
		return "its URL " + ErrNeedsHTTPS.Error()
	case errors.Is(err, errNoAuthorities):
		return errNoAuthorities.Error()
	case is[*net.DNSError](err):
		return "its name could not be resolved"
	case ok && timeout.Timeout():
		return "it gave no answer within webhooks.timeout"
	case is[x509.UnknownAuthorityError](err):
		return "its certificate is from an unknown authority, which webhooks.ca_file can add"
	case is[x509.HostnameError](err):
		return "its certificate is for another name"
	case is[*tls.CertificateVerificationError](err):
		return "its certificate has expired or is not valid"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "it speaks http, and its URL says https"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it closed the connection without an answer"
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return cause.Error() // Such as "connection refused".
	}
	return "its answer was not valid TLS or HTTP, or had over 64 KiB of headers"
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// retryAfter reads the header, which has seconds or a date. It gives 0 for anything else.
func retryAfter(header string) time.Duration {
	// A number that is too large is read as the largest.
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}
