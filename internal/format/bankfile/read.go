// Package bankfile reads the files that banks send: status reports, returns and statements.
package bankfile

import (
	"fmt"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/format/xmlread"
)

// Options answer what a table leaves in doubt. They are the flags of the same names.
type Options struct {
	Currency, Decimal, DateOrder string
	// Debits is "positive" or "negative": the sign of money that left.
	Debits string
}

// File is what one file says. It has either answers or statements.
type File struct {
	Name       string
	Answers    []iso20022.Answer
	Statements []iso20022.Statement
	// Summaries has one for each statement.
	Summaries []StatementSummary
}

// ReadStatus reads a pain.002, a pacs.002 or a table.
func ReadStatus(in *table.Input, o Options) (File, error) {
	answers, err := read(in, o, iso20022.ReadStatus, readStatusTable)
	return File{Name: in.Name, Answers: answers}, err
}

// ReadStatements reads a camt.053, a camt.054 or a table.
func ReadStatements(in *table.Input, o Options) (File, error) {
	statements, err := read(in, o, iso20022.ReadStatements, readStatementTable)
	if err != nil {
		return File{}, err
	}
	file := File{Name: in.Name, Statements: statements}
	for i, s := range statements {
		summary, err := summarize(s)
		if err != nil {
			return File{}, fmt.Errorf("%s: statement %d: %w", in.Name, i+1, err)
		}
		file.Summaries = append(file.Summaries, summary)
	}
	return file, nil
}

// read goes by the file's content to tell XML from a table. It refuses a file that says nothing.
func read[T any](
	in *table.Input,
	o Options,
	fromXML func(xmlread.Decoder) ([]T, error),
	fromTable func(*table.Input, Options) ([]T, error),
) ([]T, error) {
	document, err := in.XML()
	if err != nil {
		return nil, err
	}
	var all []T
	if document != nil {
		all, err = fromXML(*document)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in.Name, err)
		}
	} else {
		all, err = fromTable(in, o)
		if err != nil {
			return nil, err
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no status or statement in it", in.Name)
	}
	return all, nil
}
