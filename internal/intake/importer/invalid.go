package importer

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/format/csvtext"
	"example.com/settlebatch/internal/format/orderfile"
)

// InvalidFile collects invalid rows as CSV that can be fixed and imported. It is made with its first row.
type InvalidFile struct {
	Path   string
	Header []string

	file *os.File
	out  *csv.Writer
}

// Add writes a row after its number and reason.
func (f *InvalidFile) Add(row orderfile.Row) error {
	if f.file == nil {
		if err := f.create(); err != nil {
			return err
		}
	}
	return f.write(InvalidRecord(row.Number, row.Err.Error(), row.Cells))
}

// InvalidHeader is the first record of a file of invalid rows. It takes the header of the file that they are from.
func InvalidHeader(header []string) []string {
	return escaped(append([]string{"invalid_row", "invalid_reason"}, header...))
}

// InvalidRecord is one row of such a file.
func InvalidRecord(row int, reason string, cells []string) []string {
	reason = InvalidRow{Row: row, Error: reason}.Reason()
	return escaped(append([]string{strconv.Itoa(row), reason}, cells...))
}

// Reason is the error without the row's number.
func (r InvalidRow) Reason() string {
	return strings.TrimPrefix(r.Error, "row "+strconv.Itoa(r.Row)+": ")
}

func escaped(record []string) []string {
	for i, cell := range record {
		record[i] = csvtext.Escape(cell)
	}
	return record
}

func (f *InvalidFile) create() error {
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("write the invalid rows: %w", err)
	}
	f.file = file
	f.out = csv.NewWriter(file)
	return f.write(InvalidHeader(f.Header))
}

// write flushes each row, so that a full disk stops the import before it commits.
func (f *InvalidFile) write(record []string) error { return f.out.WriteAll([][]string{record}) }

// Close finishes the file, if there is one.
func (f *InvalidFile) Close() error {
	if f.file == nil {
		return nil
	}
	return errors.Join(f.file.Sync(), f.file.Close())
}
