package api

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/ops/errcode"
)

// importPatience is how long the answer to a large file may take.
const importPatience = 10 * time.Minute

func (s *server) addImportRoute() {
	addRoute(s, route{
		id:        "import-run",
		pattern:   "POST /v1/runs",
		summary:   "Store the orders of a CSV, XLSX or pain.001 file as a run",
		takesFile: true,
		patience:  importPatience,
	}, s.importRun)
	s.huma.OpenAPI().Paths["/v1/runs"].Post.Responses["200"].Description = "No order was new, or it was a dry run"
}

// orderFile is a request whose body is the file. Its parameters are the flags of `settlebatch import`.
type orderFile struct {
	Name        string   `query:"name" default:"upload" maxLength:"255" doc:"Its name in the run."`
	Hold        bool     `query:"hold" doc:"Store the new orders as held, for review."`
	DryRun      bool     `query:"dry_run" doc:"Say what the file would do, and store nothing."`
	SkipInvalid bool     `query:"skip_invalid" doc:"Store the valid rows of a file that has invalid ones."`
	Payer       string   `query:"payer" doc:"Of the rows that name none."`
	Currency    string   `query:"currency" doc:"Of the rows that name none."`
	Schedule    string   `query:"schedule" doc:"Of the rows that name none."`
	Map         []string `query:"map,explode" maxItems:"50" doc:"FIELD=COLUMN. May be repeated."`
	IDPrefix    string   `query:"id_prefix" doc:"For a file with no id column: the n-th row gets the id X-n."`
	Encoding    string   `query:"encoding"`
	Delimiter   string   `query:"delimiter"`
	Sheet       string   `query:"sheet"`
	Decimal     string   `query:"decimal"`
	DateOrder   string   `query:"date_order"`
	RawBody     []byte   `contentType:"application/octet-stream"`
}

func (f *orderFile) open(caller ops.Caller) (importer.Import, error) {
	columnOfField, err := importer.ParseMap(f.Map)
	if err != nil {
		return importer.Import{}, &ops.FieldError{Kind: ops.Invalid, Field: "map", Reason: err.Error()}
	}
	prefix := strings.TrimSpace(f.IDPrefix)
	file, err := ops.OpenOrderUpload(caller, f.Name, f.RawBody, orderfile.Options{
		Options:   table.Options{Encoding: f.Encoding, Delimiter: f.Delimiter, Sheet: f.Sheet},
		Payer:     f.Payer,
		Currency:  f.Currency,
		Schedule:  f.Schedule,
		Map:       columnOfField,
		IDPrefix:  prefix,
		Decimal:   f.Decimal,
		DateOrder: f.DateOrder,
	})
	if err != nil {
		return importer.Import{}, err
	}
	return importer.Import{
		File: file, Name: file.Name(), IDPrefix: prefix, SkipInvalid: f.SkipInvalid, Hold: f.Hold,
	}, nil
}

type importedRun struct {
	Stored bool `json:"stored" doc:"False after a dry run."`
	DryRun bool `json:"dry_run"`
	importer.Summary
	importer.Layout
}

func (r importedRun) storedAny() bool { return r.Stored && r.New > 0 }

// importRun parses a file once it has a slot, and keeps that until its orders are stored.
func (s *server) importRun(ctx context.Context, caller ops.Caller, in *orderFile) (importedRun, error) {
	release, err := s.takeFileSlot(ctx, caller)
	if err != nil {
		return importedRun{}, err
	}
	defer release()
	file, err := in.open(caller)
	if err != nil {
		return importedRun{}, err
	}
	takeIn := s.ops.ImportOrders
	if in.DryRun {
		takeIn = s.ops.TryImport
	}
	summary, err := takeIn(ctx, caller, file)
	if errors.Is(err, importer.ErrInvalidRows) {
		return importedRun{}, invalidRowsProblem(summary)
	}
	return importedRun{Stored: !in.DryRun, DryRun: in.DryRun, Summary: summary, Layout: file.Layout(summary)}, err
}

// invalidRowsProblem has an entry for each of the first hundred invalid rows.
func invalidRowsProblem(summary importer.Summary) *problem {
	p := codedProblem(errcode.InvalidRows,
		"%s (invalid rows in all: %d); nothing was stored; fix them, or pass skip_invalid=true to store the others",
		summary.InvalidRows[0].Error, summary.Invalid)
	for _, row := range summary.InvalidRows {
		location := fmt.Sprintf("body.rows[%d]", row.Row)
		p.Errors = append(p.Errors, &huma.ErrorDetail{Location: location, Message: row.Error})
	}
	return p
}
