package console

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/csvtext"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/intake/importer"
)

// This file has a preview's two downloads. They are written while the list is read, so that they agree with its page.

// payByteOrderMark tells a spreadsheet that a CSV file is in UTF-8.
const payByteOrderMark = "\uFEFF"

// payRows is an ops.ListRows.
type payRows struct{ valid, invalid *payCSV }

func newPayRows() payRows { return payRows{valid: newPayCSV(), invalid: newPayCSV()} }

// Begin gives the valid rows headings that aren't those of a list, so that their file can't be paid by mistake.
func (r payRows) Begin(header []string) error {
	return errors.Join(
		r.invalid.Write(importer.InvalidHeader(header)),
		r.valid.Write([]string{
			"Row", "Outcome", "Note", "Order", "Paid by", "Paid to", "Account", "Amount as read", "Currency",
			"Reference", "Settlement date", "Schedule",
		}))
}

func (r payRows) Valid(row importer.ValidRow) error {
	outcome := "new"
	if row.IsRepeat {
		outcome = "repeat"
	} else if row.HeldBecause != "" {
		outcome = "held"
	}
	note := strings.TrimSpace(row.HeldBecause + row.Unpaid + " " + row.Warning) // A row has one of the first two.
	record := []string{
		strconv.Itoa(row.Row), outcome, note, row.ID, row.Payer, row.Payee, row.Account, row.Amount, row.Currency,
		row.Reference, row.SettleOn, row.Schedule,
	}
	for i, cell := range record {
		record[i] = csvtext.Escape(cell)
	}
	return r.valid.Write(record)
}

func (r payRows) Invalid(row orderfile.Row) error {
	var reason strings.Builder
	for _, part := range splitCommands(row.Err.Error()) {
		reason.WriteString(part.Text)
	}
	return r.invalid.Write(importer.InvalidRecord(row.Number, reason.String(), row.Cells))
}

func (r payRows) keep(v visit, draft payDraft) error {
	if err := r.valid.keep(v, "valid/"+draft.ID); err != nil {
		return err
	}
	return r.invalid.keep(v, "invalid/"+draft.ID)
}

// payCSV is packed as it is written, since a session has limited room and each draft has two.
type payCSV struct {
	*csv.Writer
	packer *gzip.Writer
	packed bytes.Buffer
}

func newPayCSV() *payCSV {
	file := new(payCSV)
	file.packer, _ = gzip.NewWriterLevel(&file.packed, gzip.BestSpeed) // Only an unknown level can fail.
	file.Writer = csv.NewWriter(file.packer)
	return file
}

func (f *payCSV) keep(v visit, name string) error {
	f.Flush()
	if err := errors.Join(f.Error(), f.packer.Close()); err != nil {
		return err
	}
	return v.keep(name, f.packed.Bytes())
}

func (v visit) payValidRows(draft payDraft) error {
	return v.sendPayCSV("valid/"+draft.ID, "rows-as-read.csv")
}

func (v visit) payInvalidRows(draft payDraft) error {
	return v.sendPayCSV("invalid/"+draft.ID, "invalid-rows.csv")
}

func (v visit) sendPayCSV(item, fileName string) error {
	var packed []byte
	err := v.kept(item, &packed)
	if errors.Is(err, keys.ErrNoItem) {
		return errPayDraftGone
	}
	if err != nil {
		return err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	file := bytes.NewBufferString(payByteOrderMark)
	if _, err := io.Copy(file, unpacker); err != nil {
		return err
	}
	v.sendFile(fileName, csvType, file)
	return nil
}
