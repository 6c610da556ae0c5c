package ops

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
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

// BankReading says how to read a bank's files. Its fields are the flags of the same names, and all but Kind are
// optional.
type BankReading struct {
	Kind bankfile.Kind
	// EitherKind lets an upload tell its kind, in place of Kind.
	EitherKind bool
	table.Options
	Currency, Decimal, DateOrder, Debits string
	// Map has pairs such as amount=Betrag, and at most one name of a saved map.
	Map []string
}

// ParseBankPath reads a file, a ZIP archive or a folder. It needs no book, so it is also the dry run.
func ParseBankPath(path string, reading BankReading, settings config.Bank) ([]bankfile.File, error) {
	saving, options, err := reading.options(settings.Maps)
	if err != nil {
		return nil, err
	}
	files, err := bankfile.ReadPath(reading.Kind, path, saving, options)
	return files, badFile(err)
}

// ParseBankUpload reads a file or a ZIP archive that arrived as bytes. It first asks whether the caller may apply a
// bank's file, since parsing a large one is costly.
func (s *Service) ParseBankUpload(caller Caller, name string, content []byte, r BankReading) ([]bankfile.File, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return nil, err
	}
	saving, options, err := r.options(s.file.Bank.Maps)
	if err != nil {
		return nil, err
	}
	in, err := Upload(name, content, saving)
	if err != nil {
		return nil, err
	}
	if r.EitherKind {
		files, err := bankfile.ReadEither(in, options)
		return files, badFile(err)
	}
	files, err := bankfile.Read(r.Kind, in, options)
	return files, badFile(err)
}

// OutlineBankUpload gives the start of a table. For any other file it returns bankfile.ErrNoTable.
func (s *Service) OutlineBankUpload(
	caller Caller, name string, content []byte, r BankReading,
) (bankfile.Outline, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return bankfile.Outline{}, err
	}
	saving, options, err := r.options(s.file.Bank.Maps)
	if err != nil {
		return bankfile.Outline{}, err
	}
	in, err := Upload(name, content, saving)
	if err != nil {
		return bankfile.Outline{}, err
	}
	outline, err := bankfile.OutlineOf(in, options)
	return outline, badFile(err)
}

// SavedBankMaps names the settings' saved maps.
func (s *Service) SavedBankMaps() []string { return slices.Sorted(maps.Keys(s.file.Bank.Maps)) }

// ParseStatusReport reads one file of statuses.
func ParseStatusReport(in *table.Input, options bankfile.Options) (bankfile.File, error) {
	report, err := bankfile.ReadStatus(in, options)
	return report, badFile(err)
}

// ParseStatements reads one file of statements.
func ParseStatements(in *table.Input, options bankfile.Options) (bankfile.File, error) {
	statements, err := bankfile.ReadStatements(in, options)
	return statements, badFile(err)
}

// options takes from the saved map whatever the flags leave open.
func (r BankReading) options(saved map[string]config.BankMap) (table.Options, bankfile.Options, error) {
	base, err := r.savedMap(saved)
	if err != nil {
		return table.Options{}, bankfile.Options{}, err
	}
	columns, err := r.columns(base)
	if err != nil {
		return table.Options{}, bankfile.Options{}, err
	}
	if r.Debits != "" && r.Debits != "positive" && r.Debits != "negative" {
		return table.Options{}, bankfile.Options{}, invalid("debits", "must be positive or negative")
	}
	saving := r.Options
	saving.Delimiter = cmp.Or(r.Delimiter, base.Delimiter)
	return saving, bankfile.Options{
		Currency:      cmp.Or(r.Currency, base.Currency),
		Decimal:       cmp.Or(r.Decimal, base.Decimal),
		DateOrder:     cmp.Or(r.DateOrder, base.DateOrder),
		Debits:        cmp.Or(r.Debits, base.Debits),
		Map:           columns,
		TableEncoding: base.Encoding,
	}, nil
}

// savedMap gives the zero value if Map names none.
func (r BankReading) savedMap(saved map[string]config.BankMap) (config.BankMap, error) {
	names := slices.DeleteFunc(slices.Clone(r.Map), func(value string) bool { return strings.Contains(value, "=") })
	if len(names) == 0 {
		return config.BankMap{}, nil
	}
	if len(names) > 1 {
		return config.BankMap{}, invalid("map", "names both %.40q and %.40q; give one saved map, and FIELD=COLUMN for "+
			"what differs from it", names[0], names[1])
	}
	found, ok := saved[names[0]]
	if !ok {
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(saved)), ", "), "none")
		return config.BankMap{}, invalid("map", "%.40q is neither FIELD=COLUMN, as in amount=Total, nor a saved map; "+
			"the settings' bank.maps has %s", names[0], known)
	}
	return found, nil
}

// columns lays the pairs in Map over the saved map's columns.
func (r BankReading) columns(base config.BankMap) (map[string]string, error) {
	columns := map[string]string{}
	for _, pair := range r.Map {
		written, column, isPair := strings.Cut(pair, "=")
		if !isPair {
			continue
		}
		field := bankfile.FieldName(written)
		if _, twice := columns[field]; twice {
			return nil, invalid("map", "gives %.40s twice", field)
		}
		columns[field] = column
	}
	given := maps.Clone(columns)
	for field, column := range base.Columns {
		if _, overridden := given[bankfile.FieldName(field)]; !overridden {
			columns[field] = column
		}
	}
	return columns, nil
}
