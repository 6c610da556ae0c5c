package api

import (
	"context"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/ops"
)

func (s *server) addBankRoutes() {
	addRoute(s, route{
		id:        "read-bank-status",
		pattern:   "POST /v1/bank/status",
		summary:   "Take in a pain.002, pacs.002 or CSV",
		takesFile: true,
	}, s.bankStatus)
	addRoute(s, route{
		id:        "read-bank-statement",
		pattern:   "POST /v1/bank/statement",
		summary:   "Take in a camt.053, camt.054 or CSV",
		takesFile: true,
	}, s.bankStatement)
}

// BankFile is a request whose body is the file.
type BankFile struct {
	Name      string `query:"name" default:"upload" maxLength:"255" doc:"Its name in breaks and the audit record."`
	Encoding  string `query:"encoding"`
	Delimiter string `query:"delimiter"`
	Sheet     string `query:"sheet"`
	Decimal   string `query:"decimal"`
	RawBody   []byte `contentType:"application/octet-stream"`
}

// open first asks whether the caller may apply a bank's file, since parsing a large one is costly.
func (f BankFile) open(caller ops.Caller) (*table.Input, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return nil, err
	}
	return ops.Upload(f.Name, f.RawBody, table.Options{Encoding: f.Encoding, Delimiter: f.Delimiter, Sheet: f.Sheet})
}

func (s *server) bankStatus(ctx context.Context, caller ops.Caller, in *BankFile) (bank.Outcome, error) {
	file, err := in.open(caller)
	if err != nil {
		return bank.Outcome{}, err
	}
	report, err := ops.ParseStatusReport(file, bankfile.Options{Decimal: in.Decimal})
	if err != nil {
		return bank.Outcome{}, err
	}
	return s.ops.ReadBankFiles(ctx, caller, ops.BankFiles{Files: []bankfile.File{report}})
}

type statementFile struct {
	BankFile
	Currency  string `query:"currency"`
	DateOrder string `query:"date_order"`
	Debits    string `query:"debits" pattern:"^(positive|negative)?$"`
	Payer     string `query:"payer" pattern:"^[A-Za-z0-9_-]{0,20}$"`
}

type statementOutcome struct {
	Statements []bankfile.StatementSummary `json:"statements" nullable:"false"`
	bank.Outcome
}

func (s *server) bankStatement(ctx context.Context, caller ops.Caller, in *statementFile) (statementOutcome, error) {
	file, err := in.open(caller)
	if err != nil {
		return statementOutcome{}, err
	}
	statements, err := ops.ParseStatements(file, bankfile.Options{
		Currency:  in.Currency,
		Decimal:   in.Decimal,
		DateOrder: in.DateOrder,
		Debits:    in.Debits,
	})
	if err != nil {
		return statementOutcome{}, err
	}
	outcome, err := s.ops.ReadBankFiles(ctx, caller, ops.BankFiles{Files: []bankfile.File{statements}, Payer: in.Payer})
	return statementOutcome{Statements: statements.Summaries, Outcome: outcome}, err
}
