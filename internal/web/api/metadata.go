package api

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/settlement"
)

// metadataSchema stands for settlement.Metadata in the OpenAPI document.
type metadataSchema map[string]string

// Schema is an object of texts. Like an order's other optional fields, it may be sent as null.
func (metadataSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type:                 huma.TypeObject,
		Nullable:             true,
		AdditionalProperties: &huma.Schema{Type: huma.TypeString},
	}
}

// describeMetadata must come before any route that has an order in it.
func describeMetadata(schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[settlement.Metadata](), reflect.TypeFor[metadataSchema]())
}
