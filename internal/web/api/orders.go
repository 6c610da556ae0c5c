package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func (s *server) addOrderRoutes() {
	addRoute(s, route{
		id:      "get-order",
		pattern: "GET /v1/orders/{payer}/{id}",
		summary: "Look up an order",
	}, s.getOrder)
	s.addOrderChange(book.Cancel, "Cancel an order that is in no batch")
	s.addOrderChange(book.Hold, "Keep an order out of batches")
	s.addOrderChange(book.Release, "Release a held order")
	s.addOrderChange(book.Requeue, "Make the next attempt of a rejected order")
	s.addOrderChange(book.Close, "Close a rejected order that is not to be paid")
	addRoute(s, route{
		id:      "replace-order",
		pattern: "POST /v1/orders/{payer}/{id}/replace",
		summary: "Replace a rejected order with a corrected one",
	}, s.replaceOrder)
}

// OrderPath names an order. Like the other parts that requests share, it is exported so that huma sees its fields.
type OrderPath struct {
	Payer string `path:"payer"`
	ID    string `path:"id"`
}

func (s *server) getOrder(ctx context.Context, caller ops.Caller, in *OrderPath) (lookup.Story, error) {
	return s.ops.Order(ctx, caller, in.Payer, in.ID)
}

type orderCommand struct {
	OrderPath
	Body Justification
}

func (s *server) addOrderChange(action book.Action, summary string) {
	changeOrder := func(ctx context.Context, caller ops.Caller, in *orderCommand) (lookup.Order, error) {
		changed, err := s.ops.ChangeOrder(ctx, caller, ops.OrderChange{
			Action:  action,
			Payer:   in.Payer,
			ID:      in.ID,
			Reason:  string(in.Body.Reason),
			Version: in.Body.Version,
		})
		return changed.Order, err
	}
	addRoute(s, route{
		id:      string(action) + "-order",
		pattern: "POST /v1/orders/{payer}/{id}/" + string(action),
		summary: summary,
	}, changeOrder)
}

// correction has the new order's id, and those of its fields that differ. The others are copied.
type correction struct {
	Justification
	NewID        string  `json:"new_id" doc:"An id that the payer has not used."`
	Payee        *string `json:"payee,omitempty" nullable:"true"`
	Amount       *string `json:"amount,omitempty" nullable:"true"`
	Currency     *string `json:"currency,omitempty" nullable:"true" doc:"Another currency needs an amount too."`
	Reference    *string `json:"reference,omitempty" nullable:"true"`
	Type         *string `json:"type,omitempty" nullable:"true"`
	PayeeAccount *string `json:"payee_account,omitempty" nullable:"true"`
	PayeeAgent   *string `json:"payee_agent,omitempty" nullable:"true"`
	SettleOn     *string `json:"settle_on,omitempty" nullable:"true"`
	Schedule     *string `json:"schedule,omitempty" nullable:"true"`

	PayeeStreet       *string `json:"payee_street,omitempty" nullable:"true"`
	PayeePostcode     *string `json:"payee_postcode,omitempty" nullable:"true"`
	PayeeTown         *string `json:"payee_town,omitempty" nullable:"true"`
	PayeeCountry      *string `json:"payee_country,omitempty" nullable:"true"`
	CreditorReference *string `json:"creditor_reference,omitempty" nullable:"true"`
	Purpose           *string `json:"purpose,omitempty" nullable:"true"`
	PayeeAccountType  *string `json:"payee_account_type,omitempty" nullable:"true"`

	Metadata *settlement.Metadata `json:"metadata,omitempty" nullable:"true" doc:"It replaces all; {} leaves none."`
}

type orderReplacement struct {
	OrderPath
	Body correction
}

// replaceOrder answers with the corrected order.
func (s *server) replaceOrder(ctx context.Context, caller ops.Caller, in *orderReplacement) (lookup.Order, error) {
	replaced, err := s.ops.ReplaceOrder(ctx, caller, ops.OrderReplacement{
		Payer:   in.Payer,
		ID:      in.ID,
		Reason:  string(in.Body.Reason),
		Version: in.Body.Version,
		Correction: book.Correction{
			NewID:        in.Body.NewID,
			Payee:        in.Body.Payee,
			Amount:       in.Body.Amount,
			Currency:     in.Body.Currency,
			Reference:    in.Body.Reference,
			Type:         in.Body.Type,
			PayeeAccount: in.Body.PayeeAccount,
			PayeeAgent:   in.Body.PayeeAgent,
			SettleOn:     in.Body.SettleOn,
			Schedule:     in.Body.Schedule,

			PayeeStreet:       in.Body.PayeeStreet,
			PayeePostcode:     in.Body.PayeePostcode,
			PayeeTown:         in.Body.PayeeTown,
			PayeeCountry:      in.Body.PayeeCountry,
			CreditorReference: in.Body.CreditorReference,
			Purpose:           in.Body.Purpose,
			PayeeAccountType:  in.Body.PayeeAccountType,

			Metadata: in.Body.Metadata,
		},
	})
	return replaced.Order, err
}
