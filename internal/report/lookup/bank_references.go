package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/bankref"
	"example.com/settlebatch/internal/format/nacha"
	"example.com/settlebatch/internal/format/sepa"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// AtBank is how the bank knows an attempt that has gone into a SEPA or an ACH file. It is empty for any other.
type AtBank struct {
	BankReference string `json:"bank_reference,omitempty" doc:"Its SEPA InstrId, or its ACH identification number."`
	EndToEndID    string `json:"end_to_end_id,omitempty" doc:"What SEPA has in place of an id that it can't carry."`
	TraceNumber   string `json:"trace_number,omitempty" doc:"The one in our ACH file. A bank may replace it."`
	// PaymentDate is the day on which the file asks the bank to pay.
	PaymentDate string `json:"-"`
}

// AccountChange is an ACH notification of change about an order's account.
type AccountChange struct {
	At      time.Time `json:"at"`
	Code    string    `json:"code" example:"C01"`
	Meaning string    `json:"meaning,omitempty"`
	// These have the names of an order's fields, and are empty unless the bank has corrected them.
	Payee            string `json:"payee,omitempty"`
	PayeeAccount     string `json:"payee_account,omitempty"`
	PayeeAgent       string `json:"payee_agent,omitempty"`
	PayeeAccountType string `json:"payee_account_type,omitempty"`
}

// String gives a sentence without its full stop.
func (c AccountChange) String() string {
	text := c.Code
	if c.Meaning != "" {
		text += ", " + c.Meaning
	}
	var corrections []string
	for _, field := range [][2]string{
		{"payee", c.Payee},
		{"payee_account", c.PayeeAccount},
		{"payee_agent", c.PayeeAgent},
		{"payee_account_type", c.PayeeAccountType},
	} {
		if field[1] != "" {
			corrections = append(corrections, field[0]+" "+field[1])
		}
	}
	if len(corrections) > 0 {
		text += ": " + strings.Join(corrections, ", ")
	}
	return text
}

// atBank derives the references from the batch's message, as its file does. A pruned batch's are in the archive.
func atBank(ctx context.Context, pool *pgxpool.Pool, o Order) (AtBank, error) {
	batch, found, err := store.ReadRailBatch(ctx, pool, o.BatchID)
	if err != nil || !found {
		return AtBank{}, err
	}
	index := slices.IndexFunc(batch.Orders, func(line settlement.Line) bool { return line.ID == o.ID })
	if index < 0 {
		return AtBank{}, fmt.Errorf("the message of batch %s lacks the order; run `settlebatch verify`", batch.ID)
	}
	known := AtBank{BankReference: bankref.Line(bankref.Key(batch), index), PaymentDate: batch.Rail.ExecutionDate}
	switch batch.Rail.Format {
	case rail.NACHA:
		known.TraceNumber = nacha.TraceNumbers(batch)[index]
	case rail.SEPA:
		if id := sepa.EndToEndID(batch, index); id != o.ID {
			known.EndToEndID = id
		}
	}
	return known, nil
}

// accountChanges gives those about the order's account, the latest first, whichever order they answered.
func accountChanges(ctx context.Context, pool *pgxpool.Pool, o Order) (changes []AccountChange, err error) {
	account := store.ACHAccount{Payer: o.Payer, RoutingNumber: o.PayeeAgent, Account: o.PayeeAccount}.Normalize()
	noted, err := store.ReadAccountChanges(ctx, pool, []store.ACHAccount{account})
	for _, c := range noted[account] {
		changes = append(changes, AccountChange{
			At:               c.NotedAt.UTC(),
			Code:             c.Code,
			Meaning:          c.Meaning,
			Payee:            c.CorrectedName,
			PayeeAccount:     c.CorrectedAccount,
			PayeeAgent:       c.CorrectedRoutingNumber,
			PayeeAccountType: c.CorrectedAccountType,
		})
	}
	return changes, err
}

// OrdersAtBank finds the latest attempts of the orders that the bank knows by a reference or a trace number, whichever
// attempt had it. It finds none of a pruned batch.
func OrdersAtBank(ctx context.Context, pool *pgxpool.Pool, text string) (orders []Order, err error) {
	key, index, isLine := bankref.ParseLine(text)
	if !isLine { // A trace number has that form too.
		return nil, nil
	}
	keyed, err := store.BatchesWithKeys(ctx, pool, []string{key})
	if err != nil {
		return nil, err
	}
	traced, err := store.BatchesWithTraces(ctx, pool, []string{text})
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Concat(keyed, traced) {
		batch, found, err := store.ReadRailBatch(ctx, pool, id)
		if err != nil {
			return nil, err
		}
		place := index
		if found && !slices.Contains(keyed, id) {
			place = slices.Index(nacha.TraceNumbers(batch), text)
		}
		if !found || place < 0 || place >= len(batch.Orders) {
			continue
		}
		order, err := FindOrder(ctx, pool, batch.Payer, batch.Orders[place].ID)
		if err != nil {
			return nil, err
		}
		orders = append(orders, order)
	}
	return orders, nil
}
