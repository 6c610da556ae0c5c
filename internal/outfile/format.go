package outfile

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/csvtext"
	"example.com/settlebatch/internal/iso20022"
	"example.com/settlebatch/settlement"
)

// format is one way to write a batch. The same batch must always give the same bytes.
type format struct {
	extension string
	write     func(io.Writer, settlement.Batch) error
}

var formats = map[string]format{
	"csv":            {extension: "csv", write: writeCSV},
	iso20022.Pacs009: iso(iso20022.Pacs009),
	iso20022.Pacs008: iso(iso20022.Pacs008),
	iso20022.Pain001: iso(iso20022.Pain001),
}

func iso(name string) format {
	return format{extension: "xml", write: func(w io.Writer, batch settlement.Batch) error { return iso20022.Write(w, name, batch) }}
}

func formatNamed(name string) (format, error) {
	f, known := formats[cmp.Or(name, "csv")]
	if !known {
		return format{}, fmt.Errorf("format %.40q is unknown; the formats are: %s", name, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	return f, nil
}

var csvHeader = []string{"batch_id", "order_id", "attempt", "payer", "payee", "amount", "currency", "reference",
	"type", "payee_account", "payee_agent", "settle_on", "business_date"}

func writeCSV(w io.Writer, batch settlement.Batch) error {
	out := csv.NewWriter(w)
	if err := out.Write(csvHeader); err != nil {
		return err
	}
	text := csvtext.Escape
	row := make([]string, 0, len(csvHeader))
	for _, o := range batch.Orders {
		row = append(row[:0], text(batch.ID), text(o.ID), strconv.Itoa(o.Attempt), text(batch.Payer), text(o.Payee),
			o.Amount.Decimal(), o.Amount.Currency, text(o.Reference),
			text(o.Type), text(o.PayeeAccount), text(o.PayeeAgent), o.SettleOn, batch.Window.BusinessDate)
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
