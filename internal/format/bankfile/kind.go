package bankfile

import (
	"errors"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/format/table"
)

// Kind is the kind of file that a command is for.
type Kind int

// The kinds.
const (
	StatusReport Kind = iota
	Statement
)

func (k Kind) String() string {
	if k == Statement {
		return "a statement"
	}
	return "a status report or a return"
}

func (k Kind) command() string {
	if k == Statement {
		return "`bank statement`"
	}
	return "`bank status`"
}

func (k Kind) other() Kind {
	if k == Statement {
		return StatusReport
	}
	return Statement
}

func (k Kind) schema() schema {
	if k == Statement {
		return statementSchema
	}
	return statusSchema
}

func (k Kind) isKindOf(f File) bool {
	return f.IsEmpty() || (k == Statement) == (len(f.Statements) > 0)
}

func (k Kind) readTable(in *table.Input, o Options) (read content, err error) {
	s, err := readSheet(in, o, k.schema())
	if err != nil {
		return content{}, err
	}
	if k == Statement {
		read.Statements, err = statementsOf(s)
	} else {
		read.Answers, err = answersOf(s)
	}
	read.columns = k.schema().pairs(s.layout)
	return read, err
}

// readEitherTable reads a table as this kind, unless it is plainly of the other.
func (k Kind) readEitherTable(in *table.Input, o Options) (content, error) {
	own, ownErr := k.readTable(in, o)
	if !k.other().isPlainly(in) {
		return own, ownErr
	}
	// The map is about the kind that was asked for.
	o.Map = nil
	other, otherErr := k.other().readTable(in, o)
	_, lacksOwnHeader := errors.AsType[*table.NoHeaderError](ownErr)
	switch {
	case lacksOwnHeader:
		return other, otherErr
	case ownErr == nil && otherErr == nil:
		return content{}, fmt.Errorf("%s could be %s, or %s; read it by itself, with %s or %s",
			in.Name, k, k.other(), k.command(), k.other().command())
	case ownErr == nil:
		return own, nil
	case otherErr != nil:
		return other, fmt.Errorf("%w; and as %s: %w", ownErr, k.other(), otherErr)
	}
	return other, nil
}

// statementFields are those that a table of statuses has no use for.
var statementFields = []string{"debit", "credit", "direction", "balance", "description", "reference", "bank_reference"}

// isPlainly reports whether a table's header shows it to be of this kind. A file with no such header, for whatever
// cause, is not.
func (k Kind) isPlainly(in *table.Input) bool {
	_, err := in.Table(func(cells []string) bool {
		asStatement := statementSchema.layoutOf(cells, nil).all
		hasStatusHeader := statusSchema.layoutOf(cells, nil).all.HasAll(statusSchema.required)
		onlyStatuses := hasStatusHeader && !slices.ContainsFunc(statementFields, asStatement.Has)
		if k == StatusReport {
			return onlyStatuses
		}
		return !onlyStatuses && asStatement.HasAll(statementSchema.required)
	})
	return err == nil
}
