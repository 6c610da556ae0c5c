package rail

import (
	"encoding/csv"
	"io"
	"strconv"

	"example.com/settlebatch/internal/format/csvtext"
	"example.com/settlebatch/settlement"
)

// csvFormat has a row for each order, and can carry any order. Its batch_id is what a bank calls a block's id.
var csvFormat = Format{Name: "csv", Extension: "csv", Write: writeCSV, Carries: References{BlockID: true}}

var csvHeader = []string{"batch_id", "order_id", "attempt", "payer", "payee", "amount", "currency", "reference",
	"type", "payee_account", "payee_agent", "settle_on", "business_date"}

func writeCSV(w io.Writer, batch settlement.Batch) error {
	out := csv.NewWriter(w)
	if err := out.Write(csvHeader); err != nil {
		return err
	}
	for _, order := range batch.Orders {
		row := []string{
			csvtext.Escape(batch.ID),
			csvtext.Escape(settlement.ShortID(order.ID)),
			strconv.Itoa(order.Attempt),
			csvtext.Escape(batch.Payer),
			csvtext.Escape(order.Payee),
			order.Amount.Decimal(),
			order.Amount.Currency,
			csvtext.Escape(order.Reference),
			csvtext.Escape(order.Type),
			csvtext.Escape(order.PayeeAccount),
			csvtext.Escape(order.PayeeAgent),
			order.SettleOn,
			batch.Window.BusinessDate,
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
