package ops

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
)

// Upload is a file that arrived as bytes. A file on disk is opened with table.OpenInput instead.
func Upload(name string, content []byte, options table.Options) (*table.Input, error) {
	if utf8.RuneCountInString(name) > MaxFileNameLength {
		return nil, invalid("name", "is longer than %d characters", MaxFileNameLength)
	}
	name = strings.ReplaceAll(cmp.Or(name, "upload"), "\x00", "?")
	in, err := table.InputOf(name, content, options)
	return in, badFile(err)
}

// badFile gives the kind BadFile to an error from reading a file, unless an option was at fault.
func badFile(err error) error {
	if err == nil || KindOf(err) == Invalid {
		return err
	}
	return withKind(BadFile, err)
}

// ParseStatusReport reads a pain.002, a pacs.002 or a CSV file of statuses. It needs no book, so it is also the
// dry run.
func ParseStatusReport(in *table.Input, options bankfile.Options) (bankfile.File, error) {
	report, err := bankfile.ReadStatus(in, options)
	return report, badFile(err)
}

// ParseStatements reads a camt.053, a camt.054 or a CSV statement. It needs no book, so it is also the dry run.
func ParseStatements(in *table.Input, options bankfile.Options) (bankfile.File, error) {
	if options.Debits != "" && options.Debits != "positive" && options.Debits != "negative" {
		return bankfile.File{}, invalid("debits", "must be positive or negative")
	}
	statements, err := bankfile.ReadStatements(in, options)
	return statements, badFile(err)
}
