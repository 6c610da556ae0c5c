package ops

import (
	"errors"
	"fmt"
	"net/http"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/ops/errcode"
	"example.com/settlebatch/settlement/book"
)

// CodeOf gives the code of an error that an operation returned. That is the one it was given by withCode, or else the
// one for its cause, or else the general one of its kind.
func CodeOf(err error) errcode.Code {
	if marked, ok := errors.AsType[*codeError](err); ok {
		return marked.code
	}
	kind := KindOf(err)
	switch {
	case kind == Failed && postgres.Is(err, insufficientPrivilege):
		return errcode.MissingRight
	case kind == Refused:
		return codeOfRefusal(err)
	case kind == Forbidden && is[*FieldError](err):
		return errcode.PayerForbidden
	case kind == Forbidden && is[*approval.BarredError](err):
		return errcode.ApproverBarred
	default:
		return generalCodes[kind]
	}
}

func codeOfRefusal(err error) errcode.Code {
	switch {
	case is[*FieldError](err), is[*book.ConflictError](err):
		return errcode.OrderConflict
	case errors.Is(err, book.ErrStale), errors.Is(err, bank.ErrStale):
		return errcode.StaleVersion
	case errors.Is(err, book.ErrFrozen):
		return errcode.PayerFrozen
	case errors.Is(err, book.ErrObstacles):
		return errcode.OrdersInTheWay
	case errors.Is(err, approval.ErrDiffers), errors.Is(err, approval.ErrNotNeeded):
		return errcode.ApprovalEnded
	default:
		return errcode.Refused
	}
}

var generalCodes = map[Kind]errcode.Code{
	Failed:        errcode.Unavailable,
	Invalid:       errcode.Invalid,
	BadFile:       errcode.BadFile,
	UnknownKey:    errcode.KeyUnknown,
	Forbidden:     errcode.Forbidden,
	NotFound:      errcode.NotFound,
	NeedsApproval: errcode.ApprovalPending,
	Busy:          errcode.Busy,
	TooMany:       errcode.TooManyWaiting,
	Gone:          errcode.CursorPruned,
}

// kindOfStatus has the statuses of the codes that an operation may give.
var kindOfStatus = map[int]Kind{
	http.StatusUnauthorized:        UnknownKey,
	http.StatusForbidden:           Forbidden,
	http.StatusNotFound:            NotFound,
	http.StatusConflict:            Refused,
	http.StatusGone:                Gone,
	http.StatusUnprocessableEntity: Invalid,
	http.StatusTooManyRequests:     TooMany,
	http.StatusServiceUnavailable:  Busy,
}

// codeError gives an error a code, and leaves its text alone.
type codeError struct {
	error
	code errcode.Code
}

func (e *codeError) Unwrap() error { return e.error }

// withCode gives an error a code, and the kind that goes with the code's status. Its text is shown to the caller.
func withCode(code errcode.Code, err error) error {
	return &codeError{error: withKind(kindOfStatus[code.Status], err), code: code}
}

// payerForbidden is the error for a key that is limited to other payers.
func payerForbidden(payer string) error {
	return withCode(errcode.PayerForbidden, fmt.Errorf(notYourPayer, payer))
}

// markTooLate gives its code to the refusal of an action that a batch has forestalled. It leaves any other as it is.
func markTooLate(action book.Action, err error) error {
	refusal, isRefusal := errors.AsType[*book.RefusedError](err)
	needsUnbatched := action == book.Cancel || action == book.Hold || action == book.Release
	if isRefusal && needsUnbatched && refusal.BatchID != "" && CodeOf(err) == errcode.Refused {
		return withCode(errcode.AlreadyBatched, err)
	}
	return err
}
