package importer

import (
	"slices"

	"example.com/settlebatch/internal/format/orderfile"
)

// Layout says how a file was read: which column gave each field, and which rows were no orders.
type Layout struct {
	Mapping []orderfile.Column  `json:"mapping"`
	Ignored []orderfile.Ignored `json:"ignored_rows"`
}

// Layout takes the file's summary, which says what was left out.
func (im Import) Layout(summary Summary) Layout {
	isLeftOut := func(column orderfile.Column) bool {
		return slices.ContainsFunc(summary.LeftOut, func(l orderfile.LeftOut) bool { return l.Field == column.Field })
	}
	return Layout{
		Mapping: slices.DeleteFunc(im.File.Mapping(), isLeftOut),
		Ignored: append([]orderfile.Ignored{}, im.File.Ignored()...),
	}
}
