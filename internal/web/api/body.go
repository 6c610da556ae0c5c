package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/settlebatch/settlement"
)

// readBody decodes a request as JSON whatever its Content-Type, so that a plain `curl -d` works.
func readBody(w http.ResponseWriter, r *http.Request, maxBytes int64, into any) *problem {
	if r.ContentLength > maxBytes {
		return tooLarge(maxBytes)
	}
	return decodeBody(http.MaxBytesReader(w, r.Body, maxBytes), into)
}

// decodeBody refuses unknown and repeated names: an order with a mistyped settle_on must not be paid today.
func decodeBody(body io.Reader, into any) *problem {
	if err := json.UnmarshalRead(body, into, json.RejectUnknownMembers(true)); err != nil {
		return bodyProblem(err)
	}
	return nil
}

func tooLarge(maxBytes int64) *problem {
	return newProblem(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d bytes", maxBytes)
}

// bodyProblem explains why a body could not be decoded.
func bodyProblem(err error) *problem {
	if overLimit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(overLimit.Limit)
	}
	if errors.Is(err, errTooSlow) || errors.Is(err, os.ErrDeadlineExceeded) {
		const advice = "the body came too slowly, and nothing was stored; send it again"
		return newProblem(http.StatusServiceUnavailable, advice)
	}
	// A bulk's orders are checked while they are decoded, so the error may be a problem already.
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntaxProblem(syntax)
	}
	if shape, ok := errors.AsType[*json.SemanticError](err); ok {
		return shapeProblem(shape)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return problemAt(http.StatusBadRequest, "body", "is empty or cut short")
	}
	return problemAt(http.StatusBadRequest, "body", "could not be read")
}

// syntaxProblem explains a body that is not JSON.
func syntaxProblem(err *jsontext.SyntacticError) *problem {
	message := fmt.Sprintf("is not valid JSON in UTF-8 at byte %d", err.ByteOffset)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		message = "is given twice"
	}
	return problemAt(http.StatusBadRequest, location(err.JSONPointer), message)
}

// shapeProblem explains a body that is JSON, but has a field or a type that the route doesn't take.
func shapeProblem(err *json.SemanticError) *problem {
	const number jsontext.Kind = '0'
	var message string
	refusal, isRefusal := errors.AsType[*settlement.FieldError](err)
	switch {
	case isRefusal:
		message = refusal.Reason
	case errors.Is(err, json.ErrUnknownName):
		message = "is not a known field"
	case err.JSONKind == number && err.JSONPointer.LastToken() == "amount":
		message = `must be a string such as "1500.25", as a JSON number may have been rounded on its way`
	default:
		message = "has the wrong JSON type"
	}
	return problemAt(http.StatusUnprocessableEntity, location(err.JSONPointer), message)
}

// location writes /orders/3/amount as body.orders[3].amount.
func location(pointer jsontext.Pointer) string {
	const maxLength = 200
	place := "body"
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			place += "[" + token + "]"
		} else {
			place += "." + token
		}
		if len(place) > maxLength {
			return place[:maxLength]
		}
	}
	return place
}
