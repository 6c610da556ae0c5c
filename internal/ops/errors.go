package ops

import (
	"errors"
	"fmt"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// Kind is what a front end needs to know about an error to choose its status.
type Kind int

// The kinds of error. The text of every kind but Failed is meant for the caller.
const (
	// Failed is any other error, such as a server that gave no answer. It is safe to try again.
	Failed Kind = iota
	// Invalid is input, or a setting, that makes no sense.
	Invalid
	// BadFile is a file whose content can't be read.
	BadFile
	// UnknownKey is a key, session or link that is unknown, expired or revoked.
	UnknownKey
	// Forbidden is something that the caller's role or payers don't allow.
	Forbidden
	// NotFound is an order, batch or break that the book doesn't have.
	NotFound
	// Refused is the book's definite no, as things stand.
	Refused
	// NeedsApproval is a request that is on record, and waits for a second person to approve it.
	NeedsApproval
	// Busy is a request that waited too long, for its turn or for another transaction. Nothing was stored.
	Busy
	// TooMany is a request whose key has too many others waiting. Nothing was stored.
	TooMany
	// Gone is a cursor that can't be read on from, since events after it are lost.
	Gone
)

// KindOf gives the kind of an error that an operation returned.
func KindOf(err error) Kind {
	if field, ok := errors.AsType[*FieldError](err); ok {
		return field.Kind
	}
	if marked, ok := errors.AsType[*kindError](err); ok {
		return marked.kind
	}
	switch {
	case errors.Is(err, approval.ErrPending):
		return NeedsApproval
	case is[*approval.BarredError](err):
		return Forbidden
	case errors.Is(err, approval.ErrDiffers), errors.Is(err, approval.ErrNotNeeded):
		return Refused
	case errors.Is(err, keys.ErrUnknown):
		return UnknownKey
	case is[*book.RefusedError](err), is[*bank.RefusedError](err), errors.Is(err, book.ErrFrozen):
		return Refused
	case errors.Is(err, book.ErrNotFound), errors.Is(err, store.ErrNotFound):
		return NotFound
	case errors.Is(err, lookup.ErrBadQuery), is[*table.OptionError](err):
		return Invalid
	case errors.Is(err, scheduler.ErrUnknownSchedule), errors.Is(err, consumer.ErrNewGroup):
		return Invalid
	default:
		return Failed
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// FieldError is an error about one field of the input.
type FieldError struct {
	// Kind is Invalid. For an order that is submitted it may also be Forbidden, or Refused for a conflict.
	Kind Kind
	// Field is the field's name in JSON, such as reason or payer.
	Field string
	// Reason says what is wrong, such as "is blank".
	Reason string
	// Value is what was given, for the API to show. Only the error for a bad reason has it.
	Value any
	// Index says which of the submitted orders has the field. It counts from 0.
	Index int
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Reason }

// invalid makes the error for a field whose value makes no sense.
func invalid(field, format string, args ...any) error {
	return &FieldError{Kind: Invalid, Field: field, Reason: fmt.Sprintf(format, args...)}
}

// kindError gives an error a kind, and leaves its text alone.
type kindError struct {
	error
	kind Kind
}

func (e *kindError) Unwrap() error { return e.error }

func withKind(kind Kind, err error) error { return &kindError{error: err, kind: kind} }

func forbidden(format string, args ...any) error {
	return withKind(Forbidden, fmt.Errorf(format, args...))
}

func refused(format string, args ...any) error { return withKind(Refused, fmt.Errorf(format, args...)) }
