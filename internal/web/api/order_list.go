package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

func (s *server) addOrderListRoutes() {
	addRoute(s, route{
		id:      "list-orders",
		pattern: "GET /v1/orders",
		summary: "List the orders that meet all of the given conditions",
	}, s.listOrders)
}

// orderListQuery has the conditions of ops.OrderFilter. Here an empty one is none, as a form sends it.
type orderListQuery struct {
	Status       string   `query:"status" example:"SETTLED" doc:"An order's status; or UNDECIDED, REPLACED or CLOSED."`
	Payer        string   `query:"payer"`
	Run          string   `query:"run"`
	Batch        string   `query:"batch" doc:"Gives the attempts that are in it, even if there are later ones."`
	Schedule     string   `query:"schedule"`
	ReceivedFrom string   `query:"received_from" doc:"The first day, in the zone of the order's schedule."`
	ReceivedTo   string   `query:"received_to" doc:"The last day."`
	BusinessDate string   `query:"business_date" doc:"That of the order's batch, such as 2026-12-28."`
	Payee        string   `query:"payee" doc:"The whole name. Letter case, accents and spaces don't matter."`
	Account      string   `query:"account" doc:"The payee's. Letter case, spaces and dashes don't matter."`
	Reference    string   `query:"reference" doc:"The whole text. Letter case, accents and spaces don't matter."`
	Currency     string   `query:"currency"`
	Amount       string   `query:"amount" doc:"Exactly this, such as 1500.25. It needs a currency."`
	MinAmount    string   `query:"min_amount" doc:"Included. It needs a currency."`
	MaxAmount    string   `query:"max_amount" doc:"Included. It needs a currency."`
	HeldFor      string   `query:"held_for" doc:"A reason for which intake held it, such as duplicate."`
	ReasonCode   string   `query:"reason_code" doc:"The bank's code for rejecting it, such as AM04."`
	IDs          []string `query:"id,explode" maxItems:"1000" doc:"It may be repeated, and needs a payer."`
	Text         string   `query:"q" doc:"Any text that GET /v1/search takes."`
	Paging
}

func (s *server) listOrders(ctx context.Context, caller ops.Caller, in *orderListQuery) (lookup.OrderPage, error) {
	filter := ops.OrderFilter{
		Amount:       unlessEmpty(in.Amount),
		BusinessDate: unlessEmpty(in.BusinessDate),
		Text:         unlessEmpty(in.Text),
		SetFilter: ops.SetFilter{
			Status:       unlessEmpty(in.Status),
			Payer:        unlessEmpty(in.Payer),
			Run:          unlessEmpty(in.Run),
			Batch:        unlessEmpty(in.Batch),
			Schedule:     unlessEmpty(in.Schedule),
			ReceivedFrom: unlessEmpty(in.ReceivedFrom),
			ReceivedTo:   unlessEmpty(in.ReceivedTo),
			Payee:        unlessEmpty(in.Payee),
			Account:      unlessEmpty(in.Account),
			Reference:    unlessEmpty(in.Reference),
			Currency:     unlessEmpty(in.Currency),
			MinAmount:    unlessEmpty(in.MinAmount),
			MaxAmount:    unlessEmpty(in.MaxAmount),
			HeldFor:      unlessEmpty(in.HeldFor),
			ReasonCode:   unlessEmpty(in.ReasonCode),
			IDs:          in.IDs,
		},
	}
	page, err := s.ops.Orders(ctx, caller, filter, ops.Paging(in.Paging))
	return page, ops.NameIDsSingly(err)
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
