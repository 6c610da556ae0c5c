// Package errcode is the list of the codes that the API's errors have. Clients act on them, so a code that has been
// released keeps its name, its status and its meaning. A new one also needs a row in docs/errors.md.
package errcode

import (
	"net/http"
	"slices"
)

// Code says what went wrong, finely enough for a program to decide what to do next.
type Code struct {
	// Name is the code in JSON.
	Name string
	// Status is the HTTP status of every answer that has the code.
	Status int
	// Meaning is for the OpenAPI document.
	Meaning string
}

var all []Code

// All returns every code, in the order of this file.
func All() []Code { return slices.Clone(all) }

func define(name string, status int, meaning string) Code {
	code := Code{Name: name, Status: status, Meaning: meaning}
	all = append(all, code)
	return code
}

// The request itself is at fault.
var (
	Malformed = define("malformed_request", http.StatusBadRequest,
		"The body is missing, cut short or not JSON.")
	NoSuchRoute = define("no_such_route", http.StatusNotFound,
		"The API has no such path.")
	MethodNotAllowed = define("method_not_allowed", http.StatusMethodNotAllowed,
		"The path takes other methods.")
	TooLarge = define("too_large", http.StatusRequestEntityTooLarge,
		"The body has too many bytes, or a bulk too many orders.")
	Invalid = define("invalid", http.StatusUnprocessableEntity,
		"A field or a parameter is missing, unknown or wrong.")
	BadFile = define("bad_file", http.StatusUnprocessableEntity,
		"The file can't be read.")
	InvalidRows = define("invalid_rows", http.StatusUnprocessableEntity,
		"Some of the file's rows are invalid.")
)

// The caller may not.
var (
	KeyMissing = define("key_missing", http.StatusUnauthorized,
		"The request has no bearer key.")
	KeyUnknown = define("key_unknown", http.StatusUnauthorized,
		"The key is unknown, expired or revoked.")
	Forbidden = define("forbidden", http.StatusForbidden,
		"The key's role doesn't allow this.")
	PayerForbidden = define("payer_forbidden", http.StatusForbidden,
		"The key is limited to some payers, and this concerns another or all.")
	ApproverBarred = define("approver_barred", http.StatusForbidden,
		"This person can't be the second person for this request.")
)

// The book says no.
var (
	NotFound = define("not_found", http.StatusNotFound,
		"The book has no such thing.")
	OrderConflict = define("order_conflict", http.StatusConflict,
		"The payer has an earlier order with this id and other content.")
	AlreadyBatched = define("already_batched", http.StatusConflict,
		"The order is in a batch, so it is too late to cancel, hold or release it.")
	StaleVersion = define("stale_version", http.StatusConflict,
		"It has changed since the version that the request names.")
	PayerFrozen = define("payer_frozen", http.StatusConflict,
		"The payer is frozen until a restore has been finished.")
	OrdersInTheWay = define("orders_in_the_way", http.StatusConflict,
		"Some orders of the set can't be changed, so none was.")
	ApprovalPending = define("approval_pending", http.StatusConflict,
		"The request is on record, and waits for a second person.")
	ApprovalEnded = define("approval_ended", http.StatusConflict,
		"The request for approval was decided or withdrawn, or has lapsed.")
	Refused = define("refused", http.StatusConflict,
		"The book refuses this as things stand, for another reason.")
	BatchPruned = define("batch_pruned", http.StatusGone,
		"The batch's message has gone to the archive.")
	CursorPruned = define("cursor_pruned", http.StatusGone,
		"Events after the cursor have been pruned.")
	CursorEpochEnded = define("cursor_epoch_ended", http.StatusGone,
		"The cursor is from before the book was restored.")
)

// The same request may succeed later.
var (
	RateLimited = define("rate_limited", http.StatusTooManyRequests,
		"The key has made too many requests in this second.")
	TooManyWaiting = define("too_many_waiting", http.StatusTooManyRequests,
		"The key has too many requests waiting for their turn.")
	Busy = define("busy", http.StatusServiceUnavailable,
		"The request waited too long for its turn, or for another transaction.")
	BodyTooSlow = define("body_too_slow", http.StatusServiceUnavailable,
		"The body came too slowly.")
	TimedOut = define("timed_out", http.StatusServiceUnavailable,
		"A read took longer than its route allows.")
	Unavailable = define("unavailable", http.StatusServiceUnavailable,
		"PostgreSQL, Kafka or the server's disk failed, so the request may or may not have taken effect.")
)

// Whoever runs the server has to act.
var (
	MissingRight = define("missing_right", http.StatusInternalServerError,
		"The server's database role lacks a right.")
	Internal = define("internal", http.StatusInternalServerError,
		"A fault in settlebatch itself.")
)
