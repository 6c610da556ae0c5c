package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/ops/errcode"
)

const problemType = "application/problem+json"

// ErrorModel is an error as RFC 9457 writes it, with fields of our own. Its name is that of the released schema.
type ErrorModel struct {
	huma.ErrorModel
	Code      errorCode `json:"code"`
	RequestID string    `json:"request_id" doc:"The same as the header X-Request-Id. The server's log has it too."`
	// cause is why a request failed. It is for the log, and not for clients.
	cause error
}

type problem = ErrorModel

// anyProblem is a problem, or a type that embeds one to add a field.
type anyProblem interface{ base() *problem }

func (p *problem) base() *problem { return p }

func codedProblem(code errcode.Code, format string, args ...any) *problem {
	return &problem{
		ErrorModel: huma.ErrorModel{
			Status: code.Status,
			Title:  http.StatusText(code.Status),
			Detail: fmt.Sprintf(format, args...),
		},
		Code: errorCode(code.Name),
	}
}

// newProblem is for a request that could not be read, where the status says all that there is to say.
func newProblem(status int, format string, args ...any) *problem {
	return codedProblem(codeOfUnread(status), format, args...)
}

// codeOfUnread gives the code of a request that was refused, by huma or by us, while it was being read.
func codeOfUnread(status int) errcode.Code {
	switch status {
	case http.StatusUnprocessableEntity:
		return errcode.Invalid
	case http.StatusRequestEntityTooLarge:
		return errcode.TooLarge
	case http.StatusRequestTimeout, http.StatusServiceUnavailable:
		return errcode.BodyTooSlow
	default: // huma also says 500 of a body that was cut short.
		return errcode.Malformed
	}
}

// problemAt is newProblem that names the place in the request, as in body.orders[3].amount.
func problemAt(status int, location, message string) *problem {
	return codedProblemAt(codeOfUnread(status), location, message)
}

func codedProblemAt(code errcode.Code, location, message string) *problem {
	p := codedProblem(code, "%s: %s", location, message)
	p.Errors = []*huma.ErrorDetail{{Location: location, Message: message}}
	return p
}

// problemFor turns an error of package ops into a problem.
func problemFor(err error) *problem {
	if ops.KindOf(err) == ops.Failed {
		return unavailable(err)
	}
	return codedProblem(ops.CodeOf(err), "%v", err)
}

// problemIn is problemFor where the error may be about a field. place is the part of the request that has the
// fields, such as query or body.orders[3].
func problemIn(place string, err error) *problem {
	if field, ok := errors.AsType[*ops.FieldError](err); ok {
		return fieldProblem(place, field)
	}
	return problemFor(err)
}

func fieldProblem(place string, field *ops.FieldError) *problem {
	p := codedProblemAt(ops.CodeOf(field), place+"."+field.Field, field.Reason)
	p.Errors[0].Value = field.Value
	return p
}

// unavailable is the problem for a failure of PostgreSQL, Kafka or the disk, whose text is not for clients.
func unavailable(cause error) *problem {
	p := codedProblem(errcode.Unavailable, "the order book gave no answer, or the server failed, as its log tells; "+
		"it is safe to send the same request again")
	if ops.CodeOf(cause) == errcode.MissingRight {
		const advice = "the server's database role lacks a right; its log and `settlebatch doctor` name it"
		p = codedProblem(errcode.MissingRight, advice)
	}
	p.cause = cause
	return p
}

// writeProblem takes the writer that the gate passed on.
func writeProblem(w http.ResponseWriter, p *problem) {
	w.(*responseWriter).answerWith(p)
	write(w, p.Status, problemType, p)
}

// completeProblem sees each answer that huma is about to write. It does for a problem what writeProblem does, and
// first gives huma's own a code.
func completeProblem(ctx huma.Context, _ string, answer any) (any, error) {
	if own, ok := answer.(*huma.ErrorModel); ok {
		p := newProblem(own.Status, "%s", own.Detail)
		p.Errors = own.Errors
		answer = p
	}
	if p, ok := answer.(anyProblem); ok {
		_, w := humago.Unwrap(ctx)
		w.(*responseWriter).answerWith(p.base())
	}
	return answer, nil
}
