package importer

import (
	"context"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/settlement"
)

// chooseMetadata takes the metadata off the rows whose orders are from before the book kept any. The first release
// ignored those columns, and a file that it stored must still be a repeat.
func (c detailChooser) chooseMetadata(ctx context.Context, rows []orderfile.Row, summary *Summary) error {
	// No rail needs metadata, so a column of it that is left out is so for every row.
	if i := len(c.leftOut) - 1; i >= 0 && c.leftOut[i].Field == "metadata" && summary.LeftOut == nil {
		summary.LeftOut = c.leftOut[i:]
	}
	var withMetadata []*orderfile.Row
	for i := range rows {
		if row := &rows[i]; row.Err == nil && !row.Order.Metadata.IsZero() {
			withMetadata = append(withMetadata, row)
		}
	}
	stored, err := c.findStored(ctx, withMetadata)
	for i, first := range stored {
		if first.MetadataChecksum == 0 && first.ReceivedAt.Before(c.metadataKeptSince) {
			withMetadata[i].Order.Metadata = settlement.Metadata{}
			summary.MetadataNotAdded++
		}
	}
	return err
}
