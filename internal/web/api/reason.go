package api

import (
	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/ops"
)

// Explanation is the body, or part of the body, of a request that goes into the audit record.
type Explanation struct {
	Reason reasonText `json:"reason"`
}

// Justification is the Explanation of an action on one order or break, whose handler must pass Version on.
type Justification struct {
	Explanation
	Version string `json:"version,omitempty" minLength:"1" doc:"Refuse, with 409, if it no longer has this version."`
}

type reasonText string

// Schema states the rule of ops.CheckReason for the OpenAPI document. huma prints a schema's extensions as they are,
// but doesn't enforce them. It would count the space around a reason, which package ops trims first.
func (reasonText) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeString,
		Extensions: map[string]any{
			"minLength":          1,
			"maxLength":          ops.MaxReasonLength,
			"pattern":            `^[^\x00]*[^\x00\s][^\x00]*$`,
			"patternDescription": "text that is not blank",
		},
	}
}
