package booktest

import (
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/infra/postgres"
)

// BankFile parses a status report, a return or a statement. A table is a status report if it starts with the columns
// batch_id, order_id and status. Otherwise it is a statement, in BRL unless it names a currency.
func (f *Fixture) BankFile(content string) bankfile.File {
	f.t.Helper()
	in, err := table.InputOf("f", []byte(content), table.Options{})
	f.Must(err)
	isStatus := strings.Contains(content, "StsRpt") || strings.Contains(content, "PmtRtr") ||
		strings.HasPrefix(content, "batch_id,order_id,status")
	var file bankfile.File
	if isStatus {
		file, err = bankfile.ReadStatus(in, bankfile.Options{})
	} else {
		options := bankfile.Options{Debits: "negative"}
		if header, _, _ := strings.Cut(content, "\n"); !strings.Contains(header, "currency") {
			options.Currency = "BRL"
		}
		file, err = bankfile.ReadStatements(in, options)
	}
	f.Must(err)
	return file
}

// ReadFromBank takes in a file, as BankFile parses it.
func (f *Fixture) ReadFromBank(content string) bank.Outcome {
	f.t.Helper()
	outcome, err := f.TryReading(bank.Reading{Files: []bankfile.File{f.BankFile(content)}})
	f.Must(err)
	return outcome
}

// TryReading takes in files that the book may refuse.
func (f *Fixture) TryReading(reading bank.Reading) (outcome bank.Outcome, err error) {
	reading.Actor = "tester"
	err = postgres.InTx(f.t.Context(), f.Pool, func(tx pgx.Tx) error {
		outcome, err = bank.Read(f.t.Context(), tx, reading)
		return err
	})
	return outcome, err
}
