package orderfile

import (
	"errors"
	"iter"

	"example.com/settlebatch/internal/format/table"
)

// line is a record and what it is.
type line struct {
	table.Record
	kind   kind
	amount table.Number
	// tableNumber counts the headers above the record, since a file may have several tables.
	tableNumber int
	// sharesDetails is true of a row that would be a total, but for the merged cells that it shares with a payment.
	sharesDetails bool
	// unlabelled is true of such a row if it has no word such as "Total".
	unlabelled bool
	// payeeMergedFrom is the first row of the merged cell that has the payee, or 0 if that cell is not merged.
	payeeMergedFrom int
	details         []detailCell
	metadata        []metadataCell
}

// lines gives the rows that are payments, totals or notes.
func (f *File) lines() iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		queue := lineQueue{yield: yield}
		headers := 0
		at := f.layout.positions()
		detailColumns := f.detailLayout
		metadataColumns := f.metadataColumns
		for record, err := range f.table.Records() {
			if err != nil {
				yield(line{}, err)
				return
			}
			l, err := f.lineOf(record, at)
			if err != nil {
				yield(line{}, f.at(record.Number, err))
				return
			}
			l.tableNumber = headers
			l.payeeMergedFrom = record.MergedFrom(f.layout[fieldPayee])
			if l.kind == header {
				// Each table may have other columns for details and metadata, since the first release allowed that.
				detailColumns, err = f.options.detailLayoutOf(record.Cells)
				if err == nil {
					metadataColumns, err = f.options.metadataColumnsOf(record.Cells)
				}
				if err != nil || !f.sameLayout(record) {
					err := errors.New("starts a table with other columns; import it as a file of its own")
					yield(line{}, f.at(l.Number, err))
					return
				}
				headers++
			}
			l.details = f.detailCells(record, &detailColumns)
			l.metadata = f.metadataCells(record, metadataColumns)
			if !queue.add(l) {
				return
			}
		}
		queue.flush(payment)
	}
}

// sameLayout also compares the unit, or "Amount (USD)" would be paid in the
// currency of an earlier "Amount (EUR)".
func (f *File) sameLayout(laterHeader table.Record) bool {
	columns, err := f.options.layoutOf(laterHeader.Cells)
	_, unit := table.CutUnit(f.cell(laterHeader, fieldAmount))
	return err == nil && columns == f.layout && unit == f.headerUnit
}

// lineQueue passes lines on in their order. A titleOrPayment waits, with the notes below it, until a later line
// shows which it is. The methods return false once the receiver wants no more lines.
type lineQueue struct {
	yield   func(line, error) bool
	waiting []line
}

func (q *lineQueue) add(l line) bool {
	switch {
	case l.kind == filler:
		return true
	case l.kind == header:
		// The lines that wait were this table's titles.
		return q.flush(note)
	case l.kind == titleOrPayment, l.kind == note && len(q.waiting) > 0:
		q.waiting = append(q.waiting, l)
		if len(q.waiting) > table.MaxTitleRows {
			return q.flush(payment)
		}
		return true
	}
	if !q.flush(payment) {
		return false
	}
	return q.yield(l, nil)
}

// flush passes on the lines that wait, with each titleOrPayment as the kind that it turned out to be.
func (q *lineQueue) flush(as kind) bool {
	for _, l := range q.waiting {
		if l.kind == titleOrPayment {
			l.kind = as
		}
		if !q.yield(l, nil) {
			return false
		}
	}
	q.waiting = q.waiting[:0]
	return true
}
