package importer

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/intake/repeats"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// orderBook is where a file's orders go: the book, or a dry run's pretence of one.
type orderBook interface {
	// submitEach gives a result for each order, as book.Tx.SubmitEach does.
	submitEach(context.Context, []settlement.Order) ([]book.Result, error)
	// findUnpaid answers as repeats.FindUnpaid does.
	findUnpaid(context.Context, []book.Result) ([]repeats.Unpaid, error)
}

// read submits the file a chunk at a time. It parses the next chunk while the last is being stored.
func (im Import) read(ctx context.Context, into orderBook, details detailChooser) (Summary, error) {
	summary := Summary{InvalidRows: []InvalidRow{}, UnpaidRows: []UnpaidRow{}, Warnings: []WarnedRow{}}
	summary.HeldRows = []HeldRow{}
	held := holds.NewCounter()
	chunks := make(chan []orderfile.Row, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(chunks)
		return im.parseChunks(ctx, chunks)
	})
	group.Go(func() error {
		for rows := range chunks {
			if err := details.choose(ctx, rows, &summary); err != nil {
				return err
			}
			if err := im.submitChunk(ctx, rows, into, held, &summary); err != nil {
				return err
			}
			if im.OnProgress != nil {
				im.OnProgress(summary.Orders + summary.Invalid)
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return summary, err
	}
	summary.Sum = held.Sum()
	if summary.Invalid > 0 && !im.SkipInvalid {
		return summary, badFile("%s, %s (invalid rows in all: %d); %w",
			im.Name, summary.InvalidRows[0].Error, summary.Invalid, ErrInvalidRows)
	}
	if summary.Orders+summary.Invalid == 0 {
		return summary, badFile("%s has a header but no orders", im.Name)
	}
	return summary, nil
}

// maxChunkMetadataBytes ends a chunk early, since metadata can be fifty times as large as the rest of an order.
const maxChunkMetadataBytes = 8 << 20

func (im Import) parseChunks(ctx context.Context, chunks chan<- []orderfile.Row) error {
	var rows []orderfile.Row
	metadataBytes := 0
	send := func() error {
		select {
		case chunks <- rows:
			rows = nil
			metadataBytes = 0
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for row, err := range im.File.Rows() {
		if err != nil {
			return FileError{err}
		}
		if im.OnInvalid == nil {
			row.Cells = nil // Nothing will read them, and they take up memory.
		}
		rows = append(rows, row)
		metadataBytes += len(row.Order.Metadata.String())
		if len(rows) == book.MaxOrdersPerCall || metadataBytes >= maxChunkMetadataBytes {
			if err := send(); err != nil {
				return err
			}
		}
	}
	return send()
}

func (im Import) submitChunk(
	ctx context.Context, rows []orderfile.Row, into orderBook, held *holds.Counter, summary *Summary,
) error {
	orders := make([]settlement.Order, 0, len(rows))
	rowNumbers := make([]int, 0, len(rows))
	for _, row := range rows {
		if row.Err == nil {
			orders = append(orders, row.Order)
			rowNumbers = append(rowNumbers, row.Number)
		}
	}
	results, err := into.submitEach(ctx, orders)
	if err != nil {
		return err
	}
	unpaid, err := into.findUnpaid(ctx, results)
	if err != nil {
		return err
	}
	for _, repeat := range unpaid {
		summary.Unpaid++
		if summary.Unpaid <= maxListed {
			summary.UnpaidRows = append(summary.UnpaidRows, UnpaidRow{Row: rowNumbers[repeat.Index], Unpaid: repeat})
		}
	}
	for _, order := range held.Add(results, unpaid) {
		summary.HeldRows = append(summary.HeldRows, HeldRow{Row: rowNumbers[order.Index], Order: order})
	}
	if im.outcome != nil {
		if err := im.outcome.add(rowNumbers, results, unpaid); err != nil {
			return err
		}
	}
	// There is a result for each row that was parsed, in the same order.
	for _, row := range rows {
		if row.Err != nil {
			err = im.countInvalid(row, summary)
		} else {
			err = im.countResult(row, &results[0], summary)
			results = results[1:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// countResult adds the book's answer for a row to the summary. A conflict is an error for the whole file.
func (im Import) countResult(row orderfile.Row, result *book.Result, summary *Summary) error {
	if _, conflicts := errors.AsType[*book.ConflictError](result.Err); conflicts {
		return conflict("%s, row %d: %w, in the book or earlier in the file; nothing was stored",
			im.Name, row.Number, result.Err)
	}
	if result.Err != nil {
		row.Err = fmt.Errorf("row %d: %w%s", row.Number, result.Err, im.adviceOn(result.Err))
		return im.countInvalid(row, summary)
	}
	summary.Orders++
	if result.Warning != "" {
		summary.addWarning(row.Number, result)
	}
	if !result.New {
		summary.Duplicates++
		return nil
	}
	summary.New++
	summary.Totals.Add(1, result.Order.Amount)
	if im.OnNew != nil {
		im.OnNew(result.Order)
	}
	return nil
}

// adviceOn gives the flag to try if a refusal is about a field that no column supplies. The file often has the value,
// under a heading such as IBAN that could mean several things.
func (im Import) adviceOn(refusal error) string {
	about, isField := errors.AsType[*settlement.FieldError](refusal)
	if !isField || !im.File.Lacks(about.Field) {
		return ""
	}
	return fmt.Sprintf("; if a column has it, pass --map %s=COLUMN", about.Field)
}

func (s *Summary) addWarning(row int, result *book.Result) {
	s.Warned++
	if s.Warned <= maxListed {
		o := &result.Order
		s.Warnings = append(s.Warnings, WarnedRow{Row: row, Payer: o.Payer, ID: o.ID, Warning: result.Warning})
	}
}

func (im Import) countInvalid(row orderfile.Row, summary *Summary) error {
	summary.Invalid++
	if summary.Invalid <= maxListed {
		summary.InvalidRows = append(summary.InvalidRows, InvalidRow{Row: row.Number, Error: row.Err.Error()})
	}
	if im.OnInvalid == nil {
		return nil
	}
	return im.OnInvalid(row)
}
