package orderfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

// Options are the flags of the import command. All are optional.
type Options struct {
	// Payer, Currency and Schedule supply the value where there is no such column
	// or the cell is empty. A row that says otherwise is invalid.
	Payer, Currency, Schedule string
	// Map gives the column of a field. An empty column leaves the field out.
	Map map[string]string
	// IDPrefix makes the ids of a file that has none: and so on.
	IDPrefix string
	table.Options
	// Decimal is "." or ",".
	Decimal string
	// DateOrder is dmy, mdy or ymd.
	DateOrder string
}

// UsageError is a wrong option.
type UsageError struct{ Reason string }

func (e *UsageError) Error() string { return e.Reason }

func usagef(format string, args ...any) error {
	return &UsageError{Reason: fmt.Sprintf(format, args...)}
}

// asUsage turns a wrong option of package table into one of ours.
func asUsage(err error) error {
	if option, ok := errors.AsType[*table.OptionError](err); ok {
		return &UsageError{Reason: option.Reason}
	}
	return err
}

// normalized checks the options, and gives Map the fields' own names as keys.
func (o Options) normalized() (Options, error) {
	if o.Payer != "" {
		payer, err := settlement.NormalizePayer(o.Payer)
		if err != nil {
			return o, usagef("--%v", err)
		}
		o.Payer = payer
	}
	if o.Currency != "" {
		// Reading any amount checks the code and puts it in upper case.
		one, err := settlement.ParseMoney("1", o.Currency)
		if err != nil {
			return o, usagef("--%v", err)
		}
		o.Currency = one.Currency
	}
	schedule, err := normalizeSchedule(o.Schedule)
	if err != nil {
		return o, usagef("--%v", err)
	}
	o.Schedule = schedule
	o.IDPrefix = strings.TrimSpace(o.IDPrefix)
	known := slices.Concat(fieldNames[:], detailNames())
	columns := make(map[string]string, len(o.Map))
	for _, name := range slices.Sorted(maps.Keys(o.Map)) {
		field := metadataFieldOf(name)
		if i := slices.IndexFunc(known, func(f string) bool { return table.Key(f) == table.Key(name) }); i >= 0 {
			field = known[i]
		}
		if field == "" {
			return o, usagef("--map %.40q is not a field; the fields are %s, metadata and metadata.KEY",
				name, strings.Join(known, ", "))
		}
		if _, twice := columns[field]; twice {
			return o, usagef("--map names %s twice", field)
		}
		columns[field] = strings.TrimSpace(o.Map[name])
	}
	o.Map = columns
	return o, nil
}

// standIn is an order that is known to be valid, on which to try the value of one field.
func standIn() settlement.Order {
	return settlement.Order{ID: "1", Payer: "P", Payee: "P", Amount: settlement.Money{Minor: 1, Currency: "EUR"}}
}

// normalizeSchedule gives a schedule's name as an order has it.
func normalizeSchedule(name string) (string, error) {
	order := standIn()
	order.Schedule = name
	order, err := order.Normalize()
	return order.Schedule, err
}

// checkIDPrefix makes sure that the prefix gives a valid id to the last of so many rows.
func checkIDPrefix(prefix string, rows int) error {
	last := standIn()
	last.ID = generatedID(prefix, rows)
	if _, err := last.Normalize(); err != nil {
		return usagef("--id-prefix gives %.80q, and that %v", last.ID, err)
	}
	return nil
}
