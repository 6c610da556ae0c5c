package api

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/format/tally"
)

// humaConfig describes the API as a whole. The OpenAPI document names each schema after its Go type,
// so to rename the type of a request or an answer is to change the released contract.
func humaConfig() huma.Config {
	config := huma.DefaultConfig("settlebatch", "1")
	config.Info.Description = "Takes payment orders, and tells where they stand. Any request is safe to repeat."
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"key": {}}}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[tally.Totals](), reflect.TypeFor[[]tally.Total]())

	// huma's own page of docs would load a script from elsewhere.
	config.DocsPath = ""
	// These would add a $schema field to every answer, and a route for it to point to.
	config.CreateHooks = nil
	config.SchemasPath = ""
	return config
}
