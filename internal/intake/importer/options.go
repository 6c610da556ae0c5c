package importer

import (
	"fmt"
	"strings"

	"example.com/settlebatch/internal/format/orderfile"
)

// ParseMap reads pairs such as amount=Total, for orderfile.Options. Its error is an *orderfile.UsageError.
func ParseMap(pairs []string) (map[string]string, error) {
	columnOfField := map[string]string{}
	for _, pair := range pairs {
		field, column, ok := strings.Cut(pair, "=")
		if !ok {
			reason := fmt.Sprintf("--map %q is not FIELD=COLUMN, as in --map amount=Total", pair)
			return nil, &orderfile.UsageError{Reason: reason}
		}
		if _, twice := columnOfField[field]; twice {
			return nil, &orderfile.UsageError{Reason: fmt.Sprintf("--map gives %s twice", field)}
		}
		columnOfField[field] = column
	}
	return columnOfField, nil
}
