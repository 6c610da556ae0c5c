package api

import (
	"context"
	"time"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/ops"
)

func (s *server) addBankRoutes() {
	addRoute(s, route{
		id:        "read-bank-status",
		pattern:   "POST /v1/bank/status",
		summary:   "Take in a pain.002, pacs.002, pacs.004, ACH file or CSV, or a ZIP of them",
		takesFile: true,
	}, s.bankStatus)
	addRoute(s, route{
		id:        "read-bank-statement",
		pattern:   "POST /v1/bank/statement",
		summary:   "Take in a camt.052, camt.053, camt.054, MT940, BAI2 or CSV, or a ZIP of them",
		takesFile: true,
	}, s.bankStatement)
}

// BankFile is a request whose body is the file.
type BankFile struct {
	Name      string   `query:"name" default:"upload" maxLength:"255" doc:"Its name in breaks and the audit record."`
	Encoding  string   `query:"encoding"`
	Delimiter string   `query:"delimiter"`
	Sheet     string   `query:"sheet"`
	Decimal   string   `query:"decimal"`
	Map       []string `query:"map,explode" maxItems:"50" doc:"FIELD=COLUMN, or a saved map's name. May be repeated."`
	Payer     string   `query:"payer" pattern:"^[A-Za-z0-9_-]{0,20}$"`
	DryRun    bool     `query:"dry_run" doc:"Say what the file would do, and store nothing."`
	RawBody   []byte   `contentType:"application/octet-stream"`
}

func (f BankFile) reading(kind bankfile.Kind) ops.BankReading {
	return ops.BankReading{
		Kind:    kind,
		Options: table.Options{Encoding: f.Encoding, Delimiter: f.Delimiter, Sheet: f.Sheet},
		Decimal: f.Decimal,
		Map:     f.Map,
	}
}

const (
	// fileSlots lets one key have two files in memory, the bank's or files of orders.
	fileSlots = 3
	// filePatience is how long a file waits for its slot.
	filePatience = 30 * time.Second
)

func (s *server) takeFileSlot(ctx context.Context, caller ops.Caller) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, filePatience)
	defer cancel()
	return ops.TakeSlot(ctx, s.fileSlots, fair.Sharer{Key: caller.Name()})
}

// readBankFile parses a file once it has a slot, and takes it into the book.
func (s *server) readBankFile(
	ctx context.Context, caller ops.Caller, in BankFile, reading ops.BankReading,
) ([]bankfile.File, bank.Outcome, error) {
	release, err := s.takeFileSlot(ctx, caller)
	if err != nil {
		return nil, bank.Outcome{}, err
	}
	defer release()
	files, err := s.ops.ParseBankUpload(caller, in.Name, in.RawBody, reading)
	if err != nil {
		return nil, bank.Outcome{}, err
	}
	outcome, err := s.ops.ReadBankFiles(ctx, caller, ops.BankFiles{Files: files, Payer: in.Payer, DryRun: in.DryRun})
	return files, outcome, err
}

func (s *server) bankStatus(ctx context.Context, caller ops.Caller, in *BankFile) (bank.Outcome, error) {
	_, outcome, err := s.readBankFile(ctx, caller, *in, in.reading(bankfile.StatusReport))
	return outcome, err
}

type statementFile struct {
	BankFile
	Currency  string `query:"currency"`
	DateOrder string `query:"date_order"`
	Debits    string `query:"debits" pattern:"^(positive|negative)?$"`
}

type statementOutcome struct {
	Statements []bankfile.StatementSummary `json:"statements" nullable:"false"`
	bank.Outcome
}

func (s *server) bankStatement(ctx context.Context, caller ops.Caller, in *statementFile) (statementOutcome, error) {
	reading := in.reading(bankfile.Statement)
	reading.Currency = in.Currency
	reading.DateOrder = in.DateOrder
	reading.Debits = in.Debits
	files, outcome, err := s.readBankFile(ctx, caller, in.BankFile, reading)
	return statementOutcome{Statements: bankfile.Summaries(files), Outcome: outcome}, err
}
