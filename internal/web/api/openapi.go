package api

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/delivery/deadletters"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/requestid"
	"example.com/settlebatch/internal/ops/errcode"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/internal/upkeep/doctor"
	"example.com/settlebatch/internal/upkeep/restore"
	"example.com/settlebatch/reconcile"
)

// humaConfig describes the API as a whole. The OpenAPI document names each schema after its Go type,
// so to rename the type of a request or an answer is to change the released contract.
func humaConfig() huma.Config {
	config := huma.DefaultConfig("settlebatch", "1")
	config.Info.Description = "Takes payment orders, and tells where they stand. Any request is safe to repeat."
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"key": {}}}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[tally.Totals](), reflect.TypeFor[[]tally.Total]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[huma.ErrorModel](), reflect.TypeFor[problem]())
	config.Transformers = []huma.Transformer{completeProblem}

	// huma's own page of docs would load a script from elsewhere.
	config.DocsPath = ""
	// These would add a $schema field to every answer, and a route for it to point to.
	config.CreateHooks = nil
	config.SchemasPath = ""
	return config
}

// schemaNames are for the types whose Go names are taken, or say too little without their package's.
var schemaNames = map[reflect.Type]string{
	reflect.TypeFor[consumer.Hold]():      "BlockedPayer",
	reflect.TypeFor[deadletters.Letter](): "DeadLetter",
	reflect.TypeFor[doctor.Check]():       "DoctorCheck",
	reflect.TypeFor[lookup.Notice]():      "StatusNotice",
	reflect.TypeFor[lookup.Overview]():    "BookStatus",
	reflect.TypeFor[lookup.Problem]():     "StatusProblem",
	reflect.TypeFor[reconcile.Stuck]():    "StuckBatch",
	reflect.TypeFor[reconcile.Total]():    "StuckTotal",
	reflect.TypeFor[restore.Unknown]():    "UnknownBatch",
	reflect.TypeFor[verify.Difference]():  "VerifyDifference",
	reflect.TypeFor[verify.Result]():      "Verification",
}

func schemaName(t reflect.Type, hint string) string {
	return cmp.Or(schemaNames[t], huma.DefaultSchemaNamer(t, hint))
}

// errorCode is the name of an errcode.Code.
type errorCode string

// Schema lists the codes, but not as an enum: a generated client would then fail on a code that came later.
func (errorCode) Schema(huma.Registry) *huma.Schema {
	description := "What went wrong. A code keeps its meaning. More may be added, so go by the status for one that " +
		"you don't know.\n"
	var names []string
	for _, code := range errcode.All() {
		names = append(names, code.Name)
		description += fmt.Sprintf("\n- `%s` (%d): %s", code.Name, code.Status, code.Meaning)
	}
	return &huma.Schema{
		Type:        huma.TypeString,
		Description: description,
		Extensions:  map[string]any{"x-extensible-enum": names},
	}
}

// finishDocument adds to the OpenAPI document what is true of all routes. Call it after the last was added.
func (s *server) finishDocument() {
	document := s.huma.OpenAPI()
	for _, path := range document.Paths {
		for _, operation := range []*huma.Operation{path.Get, path.Post} {
			if operation == nil {
				continue
			}
			for status, response := range operation.Responses {
				documentHeaders(status, response)
			}
			if body := operation.RequestBody; body != nil && body.Content[jsonType] != nil {
				documentNulls(document.Components.Schemas, body.Content[jsonType].Schema)
			}
		}
	}
}

// documentNulls says that an optional field of a request may be null, which our decoders take for one that was left
// out. Only a filteredChange refuses that.
func documentNulls(registry huma.Registry, schema *huma.Schema) {
	if schema.Ref != "" {
		if registry.TypeFromRef(schema.Ref) != reflect.TypeFor[filteredChange]() {
			documentNulls(registry, registry.SchemaFromRef(schema.Ref))
		}
		return
	}
	if schema.Items != nil {
		documentNulls(registry, schema.Items)
	}
	for name, field := range schema.Properties {
		if !slices.Contains(schema.Required, name) && field.Ref == "" && !field.Nullable {
			field.Nullable = true
			if field.Enum != nil {
				field.Enum = append(field.Enum, nil)
			}
		}
		documentNulls(registry, field)
	}
}

// documentHeaders adds the headers that the gate sets.
func documentHeaders(status string, response *huma.Response) {
	if response.Headers == nil {
		response.Headers = map[string]*huma.Param{}
	}
	response.Headers[requestIDHeader] = &huma.Param{
		Description: "The request's id: your own, if you sent this header and it matches " + requestid.Pattern + ".",
		Required:    true,
		Schema:      &huma.Schema{Type: huma.TypeString},
	}
	if slices.ContainsFunc(retryStatuses, func(retry int) bool { return strconv.Itoa(retry) == status }) {
		response.Headers[retryHeader] = &huma.Param{
			Description: "The seconds to wait before you send the request again.",
			Required:    true,
			Schema:      &huma.Schema{Type: huma.TypeInteger},
		}
	}
}
