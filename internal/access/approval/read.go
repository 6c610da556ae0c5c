package approval

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// lifetime is how long settlement.why_lapsed lets a request wait.
const lifetime = 24 * time.Hour

// Approval is a request as the book has it.
type Approval struct {
	ID      string `json:"id"`
	Status  Status `json:"status" enum:"WAITING,APPROVED,DECLINED,WITHDRAWN,LAPSED"`
	Action  string `json:"action" doc:"As in the audit record, such as order.release."`
	Subject string `json:"subject"`
	Summary string `json:"summary" doc:"What approving it does, in words."`
	Terms   string `json:"terms,omitempty"`

	AskedBy string    `json:"asked_by"`
	Person  string    `json:"asked_by_person,omitempty"`
	AskedAt time.Time `json:"asked_at"`
	Reason  string    `json:"reason" doc:"The asker's."`
	// LapsesAt is nil once it has ended.
	LapsesAt *time.Time `json:"lapses_at,omitempty" doc:"When it lapses at the latest, if it still waits."`

	Payers     []string      `json:"payers" doc:"Empty if it is about every payer."`
	OrderCount int64         `json:"order_count"`
	Totals     []tally.Total `json:"totals" doc:"What approving it lets be paid."`
	Senders    []Sender      `json:"senders" doc:"Who sent its orders, where that is known. They can't approve it."`
	Holds      []HoldCount   `json:"holds" doc:"Why intake held its orders."`
	Changes    []Change      `json:"changes,omitempty" doc:"Old beside new. A list leaves these out."`

	EndedAt       *time.Time `json:"ended_at,omitempty"`
	EndedBy       string     `json:"ended_by,omitempty" doc:"Who approved, declined or withdrew it."`
	EndedByPerson string     `json:"ended_by_person,omitempty"`
	EndReason     string     `json:"end_reason,omitempty" doc:"That person's reason, or why it lapsed."`

	// Facts and Input are as in Request. Input is nil if there was none, as in any request of the first release.
	Facts          string          `json:"-"`
	Input          json.RawMessage `json:"-"`
	ByFirstRelease bool            `json:"-"`
}

// Pays gives the count and totals of its orders in words, or "" if it has none.
func (a Approval) Pays() string {
	var totals []string
	for _, total := range a.Totals {
		totals = append(totals, total.String())
	}
	if len(totals) == 0 {
		return ""
	}
	return strings.Join(totals, " and ") + " in " + render.Count(a.OrderCount, "order", "orders")
}

// HowItEnded says so in words that follow "it", such as "was declined by key:ben: wrong account".
func (a Approval) HowItEnded() string {
	how := "was " + strings.ToLower(string(a.Status)) + " by " + a.EndedBy
	if a.Status == StatusLapsed {
		how = "lapsed"
	}
	if a.EndReason == "" {
		return how
	}
	return how + ": " + a.EndReason
}

// AuditDetail is the detail of an audit entry that ends the request.
func (a Approval) AuditDetail() map[string]any {
	request := Request{Action: a.Action, Terms: a.Terms, Summary: a.Summary, Payers: a.Payers}
	detail := request.auditDetail(a.ID, a.AskedBy)
	detail["asked_because"] = a.Reason
	return detail
}

// Sender sent some of a request's orders.
type Sender struct {
	Name   string `json:"name"`
	Person string `json:"person,omitempty"`
	Orders int64  `json:"orders"`
}

// HoldCount is the number of a request's orders that intake held for the same reasons.
type HoldCount struct {
	Reasons []string `json:"reasons"`
	Why     string   `json:"why" doc:"The reasons in words."`
	Orders  int64    `json:"orders"`
}

// Query chooses requests. A field that is empty chooses all.
type Query struct {
	ID      string
	Status  Status
	Actions []string
	Subject string
	// Payers leaves out every request that is also about another payer.
	Payers []string
	// Run chooses those that cover an order of that run, and Order those that cover any attempt of that order.
	Run   int64
	Order struct{ Payer, ID string }
	// After is the id of the last request on the page before.
	After string
	// Limit is the most to give.
	Limit int
	// Whole also reads Changes and Input, which may be large.
	Whole bool
}

// Find gives one request, whole. Its error wraps store.ErrNotFound if the book has none with that id.
func Find(ctx context.Context, db postgres.DB, id string) (Approval, error) {
	if id != "" && postgres.Storable(id) {
		found, err := Search(ctx, db, Query{ID: id, Whole: true})
		if err != nil {
			return Approval{}, err
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return Approval{}, NotFound(id)
}

// NotFound is the error for an id that names no request, or none that the caller may see.
func NotFound(id string) error {
	return fmt.Errorf("request %.40q: %w; `settlebatch approvals list` shows the ids", id, store.ErrNotFound)
}

// Search gives requests: those that wait with the oldest first, and any other choice with the newest first. It shows
// what is stored, so end the requests that have lapsed first.
func Search(ctx context.Context, db postgres.DB, q Query) ([]Approval, error) {
	condition, args := q.where()
	args["whole"] = q.Whole
	args["limit"] = q.Limit
	order := "number desc"
	if q.Status == StatusWaiting {
		order = "number"
	}
	rows, _ := db.Query(ctx, `
		select id, status, action, subject, summary, terms, actor, person, asked_at, reason,
		       payers, order_count, totals, senders, holds, case when @whole then changes end,
		       ended_at, ended_by, ended_by_person, end_reason, facts, case when @whole then input end,
		       by_first_release, coalesce(only_order.payee, ''), coalesce(only_order.payee_account, '')
		from settlement.approval_requests r
		left join lateral (
			select o.payee, o.payee_account
			from settlement.approval_orders k, lateral `+store.AttemptOfKey+` o
			where r.order_count = 1 and (k.request, k.position) = (r.number, 1)
			limit 1) only_order on true
		where `+condition+`
		order by `+order+`
		limit nullif(@limit::int, 0)`, args)
	found, err := pgx.CollectRows(rows, scanApproval)
	if err != nil {
		return nil, fmt.Errorf("read the requests for approval: %w", err)
	}
	return found, nil
}

func (q Query) where() (condition string, args store.Args) {
	condition, args = "true", store.Args{}
	and := func(applies bool, sql string, values store.Args) {
		if applies {
			condition += " and " + sql
			maps.Copy(args, values)
		}
	}
	and(q.ID != "", "id = @id", store.Args{"id": q.ID})
	// The status is spelled out so that the index of waiting requests serves a prepared statement.
	and(q.Status == StatusWaiting, "status = 'WAITING'", nil)
	and(q.Status != "", "status = @status", store.Args{"status": q.Status})
	and(len(q.Actions) > 0, "action = any (@actions)", store.Args{"actions": q.Actions})
	and(q.Subject != "", "subject = @subject", store.Args{"subject": shorten(q.Subject)})
	and(len(q.Payers) > 0, "payers <> '{}' and payers <@ @payers", store.Args{"payers": q.Payers})
	and(q.Run != 0, "@run = any (runs)", store.Args{"run": q.Run})
	and(q.Order.ID != "",
		"number in (select request from settlement.approval_orders where (payer, id) = (@payer, @order_id))",
		store.Args{"payer": q.Order.Payer, "order_id": q.Order.ID})

	const last = "(select number from settlement.approval_requests where id = @after)"
	and(q.After != "" && q.Status == StatusWaiting, "number > "+last, store.Args{"after": q.After})
	and(q.After != "" && q.Status != StatusWaiting, "number < "+last, store.Args{"after": q.After})
	return condition, args
}

func scanApproval(row pgx.CollectableRow) (a Approval, err error) {
	var holds []struct {
		HeldFor settlement.HoldReasons `json:"held_for"`
		Orders  int64                  `json:"orders"`
	}
	var to recipient
	err = row.Scan(&a.ID, &a.Status, &a.Action, &a.Subject, &a.Summary, &a.Terms, &a.AskedBy, &a.Person, &a.AskedAt,
		&a.Reason, &a.Payers, &a.OrderCount, &a.Totals, &a.Senders, &holds, &a.Changes,
		&a.EndedAt, &a.EndedBy, &a.EndedByPerson, &a.EndReason, &a.Facts, (*[]byte)(&a.Input), &a.ByFirstRelease,
		&to.payee, &to.account)
	a.Holds = []HoldCount{}
	for _, held := range holds {
		why := settlement.Hold{Reasons: held.HeldFor}.String()
		a.Holds = append(a.Holds, HoldCount{Reasons: held.HeldFor.Codes(), Why: why, Orders: held.Orders})
	}
	a.AskedAt = a.AskedAt.UTC()
	if a.EndedAt != nil {
		*a.EndedAt = a.EndedAt.UTC()
	}
	if a.Status == StatusWaiting {
		a.LapsesAt = new(a.AskedAt.Add(lifetime))
	}
	a.Summary = summarize(a, to)
	return a, err
}

// ParseOrderSubject undoes store.OrderSubject. A payer's code has no slash, but an id may.
func ParseOrderSubject(subject string) (payer, id string, ok bool) {
	rest, isOrder := strings.CutPrefix(subject, "order:")
	payer, id, ok = strings.Cut(rest, "/")
	return payer, id, ok && isOrder
}
