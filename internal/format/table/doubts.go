package table

import (
	"errors"
	"fmt"
)

// These errors are the doubts that an option settles. A command prints their text, which names the flag. A page offers
// the choices instead.

// AmbiguityError is a column that can be read in several ways, and that has no cell to prove which is right.
type AmbiguityError struct {
	Field string
	// Flag is "--decimal" or "--date-order".
	Flag    string
	Choices []Choice
	// Samples are the first few cells that the choice makes a difference to.
	Samples []Sample

	text string
}

func (e *AmbiguityError) Error() string { return e.text }

// Sample is a cell, with its reading under each of the choices.
type Sample struct {
	Row      int
	Cell     string
	Readings []string
}

// SheetsError is a workbook in which several sheets have a header.
type SheetsError struct {
	Name   string
	Sheets []string
}

func (e *SheetsError) Error() string {
	return fmt.Sprintf("%s: the sheets %.40q each have a header; pass --sheet, and take them one at a time",
		e.Name, e.Sheets)
}

// ErrEncoding matches the error for text that is not in the encoding that it was read with.
var ErrEncoding = errors.New("the text is in another encoding")

type encodingError string

func (e encodingError) Error() string { return string(e) }

func (encodingError) Is(target error) bool { return target == ErrEncoding }
