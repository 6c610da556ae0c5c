package console

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/ops"
)

// This file turns the flags of `bank status` and `bank statement` into choices, for each file of an upload. None is
// made for the person: each starts as "tell from the file", and a file that leaves money in doubt is refused.

// bankUpload is one file of an upload.
type bankUpload struct {
	Name string
	// Problem says why it can't be read. It is empty if it can.
	Problem string
	// Asked are the choices that could mend the problem, and Others the rest.
	Asked, Others []bankChoice
	// Columns and RareColumns are the choices for a table. AsksForColumns is true if the problem is with those.
	Columns, RareColumns []bankChoice
	AsksForColumns       bool
	// Samples has each column of a table, with its first values.
	Samples []bankSample
	// ReadAs says which columns were read, such as "amount from Betrag".
	ReadAs []string

	files []bankfile.File
}

// bankChoice is a field of the form. With no Options it takes text.
type bankChoice struct {
	Name, Label, Value string
	Options            []bankOption
}

type bankOption struct{ Value, Label string }

type bankSample struct {
	Column string
	Values []string
}

const (
	fromTheFile = "Tell from the file"
	// A column's option is its heading after columnPrefix, so that no heading is taken for noColumn.
	columnPrefix = "="
	noColumn     = "none"
)

// bankChoices are named after their flags.
var bankChoices = []bankChoice{
	{Name: "kind", Label: "What it is", Options: []bankOption{
		{"", fromTheFile}, {"status", "A status report, or returns"}, {"statement", "A statement"},
	}},
	{Name: "decimal", Label: "Decimal mark", Options: []bankOption{
		{"", fromTheFile}, {".", "A point, as in 1,234.56"}, {",", "A comma, as in 1.234,56"},
	}},
	{Name: "debits", Label: "Money that left the account", Options: []bankOption{
		{"", fromTheFile}, {"negative", "Has a minus sign"}, {"positive", "Has no sign"},
	}},
	{Name: "currency", Label: "Currency, such as EUR"},
	{Name: "date-order", Label: "Dates", Options: []bankOption{
		{"", fromTheFile}, {"dmy", "Day first, as in 31/12/2026"}, {"mdy", "Month first, as in 12/31/2026"},
		{"ymd", "Year first, as in 2026/12/31"},
	}},
	{Name: "encoding", Label: "Encoding", Options: []bankOption{
		{"", "UTF-8, or as the file says"}, {"windows-1252", "Windows, Western European"},
		{"windows-1250", "Windows, Central European"}, {"windows-1251", "Windows, Cyrillic"},
		{"iso-8859-15", "Latin-9"}, {"cp850", "DOS, Western European"}, {"cp852", "DOS, Central European"},
		{"macintosh", "Mac, Western European"}, {"utf-16le", "UTF-16, little-endian"},
		{"utf-16be", "UTF-16, big-endian"},
	}},
	{Name: "delimiter", Label: "Between columns", Options: []bankOption{
		{"", fromTheFile}, {",", "A comma"}, {";", "A semicolon"}, {"tab", "A tab"}, {"|", "A bar"},
		{":", "A colon"}, {"~", "A tilde"}, {"^", "A caret"},
	}},
	{Name: "sheet", Label: "Sheet of the workbook"},
}

// bankFieldLabels has the fields whose names are not plain enough.
var bankFieldLabels = map[string]string{
	"debit":             "Money out, if it has its own column",
	"credit":            "Money in, if it has its own column",
	"direction":         "Debit or credit",
	"balance_direction": "Sign of the balance",
	"uetr":              "UETR",
	"code":              "Transaction code",
	"bank_reference":    "The bank’s own reference",
	"account":           "Our account",
	"counterparty":      "Other party",
}

// usualBankFields are those that most tables of each kind have.
var usualBankFields = map[bankfile.Kind][]string{
	bankfile.Statement:    {"amount", "debit", "credit", "direction", "currency", "description", "date", "balance"},
	bankfile.StatusReport: {"batch_id", "order_id", "status", "reason", "amount", "currency"},
}

// bankChooser reads one file's choices from the address.
type bankChooser struct {
	visit
	index int
}

func (c bankChooser) fieldName(choice string) string { return fmt.Sprintf("f%d.%s", c.index+1, choice) }

func (c bankChooser) chosen(choice string) string {
	return strings.TrimSpace(c.FormValue(c.fieldName(choice)))
}

func (c bankChooser) field(choice bankChoice) bankChoice {
	choice.Name, choice.Value = c.fieldName(choice.Name), c.chosen(choice.Name)
	return choice
}

// reading has all choices but the kind and the columns.
func (c bankChooser) reading() ops.BankReading {
	reading := ops.BankReading{
		Options: table.Options{
			Encoding: c.chosen("encoding"), Delimiter: c.chosen("delimiter"), Sheet: c.chosen("sheet"),
		},
		Currency:  strings.ToUpper(c.chosen("currency")),
		Decimal:   c.chosen("decimal"),
		DateOrder: c.chosen("date-order"),
		Debits:    c.chosen("debits"),
	}
	if saved := c.chosen("saved"); saved != "" {
		reading.Map = []string{saved}
	}
	return reading
}

// kind gives the kind that was chosen, or else the one that the file seems to be.
func (c bankChooser) kind(seems bankfile.Kind) bankfile.Kind {
	switch c.chosen("kind") {
	case "status":
		return bankfile.StatusReport
	case "statement":
		return bankfile.Statement
	default:
		return seems
	}
}

// columnPairs gives the chosen columns as FIELD=COLUMN.
func (c bankChooser) columnPairs(kind bankfile.Kind) (pairs []string) {
	for _, field := range kind.Fields() {
		choice := c.chosen("column." + field)
		if column, isColumn := strings.CutPrefix(choice, columnPrefix); isColumn {
			pairs = append(pairs, field+"="+column)
		} else if choice == noColumn {
			pairs = append(pairs, field+"=")
		}
	}
	return pairs
}

func isFaultOfFile(err error) bool {
	return ops.KindOf(err) == ops.BadFile || ops.KindOf(err) == ops.Invalid
}

func (v visit) parseBankUpload(index int, file uploadedFile) (bankUpload, error) {
	c := bankChooser{visit: v, index: index}
	reading := c.reading()
	// Reading the file meets whatever is wrong with it here, and reports it.
	outline, err := v.ops.OutlineBankUpload(v.caller, file.Name, file.Content, reading)
	if err != nil && !isFaultOfFile(err) {
		return bankUpload{}, err
	}
	reading.Kind = c.kind(outline.Kind)
	pairs := c.columnPairs(reading.Kind)
	reading.Map = append(reading.Map, pairs...)
	reading.EitherKind = c.chosen("kind") == "" && len(pairs) == 0

	upload := bankUpload{Name: file.Name}
	upload.files, err = v.ops.ParseBankUpload(v.caller, file.Name, file.Content, reading)
	if err != nil && !isFaultOfFile(err) {
		return bankUpload{}, err
	}
	upload.offerColumns(c, outline, reading.Kind)
	upload.offerChoices(c, err)
	if err != nil {
		upload.explain(err.Error(), reading.Kind)
	}
	return upload, nil
}

var (
	// A reader's advice on flags takes the end of its message. The choices take its place.
	adviceOnColumns = regexp.MustCompile(`; try --map .*`)
	adviceOnKind    = regexp.MustCompile("; (if this is [^;]*, )?read it (by itself, )?with `bank.*")
	listOfColumns   = regexp.MustCompile(`; the columns are \[.*\]$`)
)

var neededBankColumns = map[bankfile.Kind]string{
	bankfile.Statement:    "A statement needs one with the amount, and one that says what was paid.",
	bankfile.StatusReport: "A status report needs one with the status, and one with the order’s or the batch’s id.",
}

// explain words a reader's refusal for someone who has the choices before them.
func (u *bankUpload) explain(said string, kind bankfile.Kind) {
	u.AsksForColumns = strings.Contains(said, "--map")
	advice := "; choose its columns below"
	switch {
	case len(u.Columns) == 0:
		advice = "; upload that file by itself, to choose its columns"
	case strings.Contains(said, "found no header"):
		u.Problem = "Its headings are not known, so choose its columns below. " + neededBankColumns[kind]
		return
	}
	said = listOfColumns.ReplaceAllString(strings.TrimPrefix(said, u.Name+": "), "")
	said = adviceOnColumns.ReplaceAllString(said, advice)
	said = adviceOnKind.ReplaceAllString(said, "; choose what it is")
	u.Problem = "It can’t be read: " + strings.TrimSuffix(said, ".") + "."
}

// offerChoices takes the error of reading the file, if any.
func (u *bankUpload) offerChoices(c bankChooser, problem error) {
	var said string
	if problem != nil {
		said = problem.Error()
	}
	choices := slices.Clone(bankChoices)
	if saved := c.ops.SavedBankMaps(); len(saved) > 0 {
		choices = append(choices, bankChoice{Name: "saved", Label: "Saved layout", Options: optionsOf("None", saved)})
	}
	for _, choice := range choices {
		if sheets, ok := errors.AsType[*table.SheetsError](problem); ok && choice.Name == "sheet" {
			choice.Options = optionsOf("Choose one", sheets.Sheets)
		}
		isAsked := strings.Contains(said, "--"+choice.Name) ||
			choice.Name == "kind" && (adviceOnKind.MatchString(said) || adviceOnColumns.MatchString(said))
		if choice = c.field(choice); isAsked || choice.Value != "" {
			u.Asked = append(u.Asked, choice)
		} else {
			u.Others = append(u.Others, choice)
		}
	}
}

func optionsOf(none string, values []string) []bankOption {
	options := []bankOption{{"", none}}
	for _, value := range values {
		options = append(options, bankOption{value, value})
	}
	return options
}

// offerColumns does nothing for a file that has no outline.
func (u *bankUpload) offerColumns(c bankChooser, outline bankfile.Outline, kind bankfile.Kind) {
	if len(outline.Columns) == 0 {
		return
	}
	options := []bankOption{{"", fromTheFile}, {noColumn, "No column"}}
	for i, column := range outline.Columns {
		sample := bankSample{Column: column}
		if column == fmt.Sprint(i+1) {
			sample.Column = "Column " + column
		}
		for _, row := range outline.Rows {
			if i < len(row) && row[i] != "" {
				sample.Values = append(sample.Values, fmt.Sprintf("%.60s", row[i]))
			}
		}
		u.Samples = append(u.Samples, sample)
		options = append(options, bankOption{columnPrefix + column, fmt.Sprintf("%.60s", sample.Column)})
	}
	for _, field := range kind.Fields() {
		label := cmp.Or(bankFieldLabels[field], withCapital(words(field)))
		choice := c.field(bankChoice{Name: "column." + field, Label: label, Options: options})
		if choice.Value != "" || slices.Contains(usualBankFields[kind], field) {
			u.Columns = append(u.Columns, choice)
		} else {
			u.RareColumns = append(u.RareColumns, choice)
		}
	}
	for _, file := range u.files {
		for _, pair := range file.Columns {
			field, column, _ := strings.Cut(pair, "=")
			u.ReadAs = append(u.ReadAs, fmt.Sprintf("%s from “%s”", words(field), column))
		}
	}
}
