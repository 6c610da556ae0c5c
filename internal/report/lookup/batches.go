package lookup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Batch is a batch without its orders.
type Batch struct {
	ID             string            `json:"id"`
	Payer          string            `json:"payer"`
	Sequence       int64             `json:"sequence"`
	Currency       string            `json:"currency"`
	OrderCount     int               `json:"order_count"`
	Total          string            `json:"total"`
	Status         settlement.Status `json:"status"`
	SHA256         string            `json:"sha256"`
	Schedule       string            `json:"schedule"`
	Cutoff         time.Time         `json:"cutoff"`
	BusinessDate   string            `json:"business_date"`
	Part           int               `json:"part"`
	BatchedAt      time.Time         `json:"batched_at"`
	PublishedAt    *time.Time        `json:"published_at,omitempty"`
	ConsumedAt     *time.Time        `json:"consumed_at,omitempty"`
	SettledOrders  int               `json:"settled_orders"`
	RejectedOrders int               `json:"rejected_orders"`

	Amount   settlement.Money `json:"-"`
	windowID int64
}

const selectBatchColumns = `
	select b.id, b.payer, b.sequence, b.currency, b.order_count, b.total_minor, s.status, b.sha256, b.schedule,
	       w.cutoff, to_char(w.business_date, 'YYYY-MM-DD'), b.part, b.batched_at, s.published_at, s.consumed_at,
	       s.settled_orders, s.rejected_orders, b.window_id, b.digits`

const selectBatches = selectBatchColumns + `
	from settlement.batch_records b
	join settlement.batch_states s using (id)
	join settlement.windows w on w.id = b.window_id`

// selectUnansweredBatches starts from the few that are unanswered. As a plain join, PostgreSQL would read every batch
// in the order of the list.
const selectUnansweredBatches = selectBatchColumns + `
	from (` + selectUnanswered + `) s,
	lateral (select * from settlement.batch_records where id = s.id limit 1) b,
	lateral (select * from settlement.windows where id = b.window_id limit 1) w`

func scanBatch(row pgx.CollectableRow) (b Batch, err error) {
	var digits int
	err = row.Scan(
		&b.ID, &b.Payer, &b.Sequence, &b.Currency, &b.OrderCount, &b.Amount.Minor, &b.Status, &b.SHA256, &b.Schedule,
		&b.Cutoff, &b.BusinessDate, &b.Part, &b.BatchedAt, &b.PublishedAt, &b.ConsumedAt,
		&b.SettledOrders, &b.RejectedOrders, &b.windowID, &digits)
	b.Amount = settlement.StoredMoney(b.Amount.Minor, b.Currency, digits)
	b.Total = b.Amount.Decimal()
	inUTC(&b.Cutoff, &b.BatchedAt, b.PublishedAt, b.ConsumedAt)
	return b, err
}

// WindowBatches gives all the batches that a window made, in order of payer and sequence.
func WindowBatches(ctx context.Context, pool *pgxpool.Pool, windowID int64) ([]Batch, error) {
	const query = selectBatches + " where b.window_id = @window_id order by b.payer, b.sequence"
	batches, err := collect(ctx, pool, scanBatch, query, store.Args{"window_id": windowID})
	if err != nil {
		return nil, fmt.Errorf("list the batches of window %d: %w", windowID, err)
	}
	return batches, nil
}

// CountUnfitOrders counts a schedule's orders that a close has held because their rail can't carry them.
func CountUnfitOrders(ctx context.Context, pool *pgxpool.Pool, schedule string) (count int, err error) {
	err = pool.QueryRow(ctx, `
		select count(*) from settlement.order_records
		where schedule = @schedule and (payer, id, attempt) in (select payer, id, attempt from `+store.UnfitOrders+`)`,
		store.Args{"schedule": schedule}).Scan(&count)
	if err != nil {
		return 0, fmt.Errorf("count the held orders of schedule %s: %w", schedule, err)
	}
	return count, nil
}

// BatchQuery chooses batches. Empty fields choose all.
type BatchQuery struct {
	Payers []string
	Status settlement.Status
	// Currency and Schedule are in their normal forms.
	Currency, Schedule string
	// From and To are the first and the last business date, such as 2026-12-28.
	From, To string
	// Unanswered chooses those that the bank is late in answering.
	Unanswered bool
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// BatchPage is some batches, the newest window's first.
type BatchPage struct {
	Batches []Batch `json:"batches" nullable:"false"`
	Next    string  `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// batchStatuses has the SQL that chooses each status. The first three say more than the status, though it follows
// from it, so that PostgreSQL can use an index that leaves the finished batches out.
var batchStatuses = map[settlement.Status]string{
	settlement.Batched:        "s.status = 'BATCHED' and " + store.Unpublished,
	settlement.Published:      "s.status = 'PUBLISHED' and s.published_at is not null and s.consumed_at is null",
	settlement.Consumed:       "s.status = 'CONSUMED' and s.answered_at is null",
	settlement.Settled:        "s.status = 'SETTLED'",
	settlement.PartlyRejected: "s.status = 'PARTLY_REJECTED'",
	settlement.Rejected:       "s.status = 'REJECTED'",
}

// Batches lists a page of batches.
func Batches(ctx context.Context, pool *pgxpool.Pool, q BatchQuery) (BatchPage, error) {
	if err := checkLimit(q.Limit); err != nil {
		return BatchPage{}, err
	}
	f, err := q.filter()
	if err != nil {
		return BatchPage{}, err
	}
	source, err := q.source(ctx, pool, f)
	if err != nil {
		return BatchPage{}, err
	}
	const newestFirst = " order by b.window_id desc, b.payer desc, b.sequence desc"
	// One row beyond the limit shows whether there is a next page.
	query := source + f.where() + newestFirst + limitClause(q.Limit+1)
	batches, err := collect(ctx, pool, scanBatch, query, f.args)
	if err != nil {
		return BatchPage{}, fmt.Errorf("list the batches: %w", err)
	}
	if len(batches) > q.Limit {
		return BatchPage{Batches: batches[:q.Limit], Next: cursorAfter(batches[q.Limit-1])}, nil
	}
	return BatchPage{Batches: batches}, nil
}

// source gives the query up to its where clause, and adds its parameters to the filter's.
func (q BatchQuery) source(ctx context.Context, pool *pgxpool.Pool, f *filter) (string, error) {
	if !q.Unanswered {
		return selectBatches, nil
	}
	limit, err := readAnswerLimit(ctx, pool)
	if err != nil {
		return "", err
	}
	// An empty list would read as "the bank has answered everything".
	if limit.days == 0 {
		return "", fmt.Errorf("%w: the book has no limit on the time that the bank takes to answer; "+
			"set bank.answer_within_days, and run `settlebatch migrate`", ErrBadQuery)
	}
	maps.Copy(f.args, limit.args)
	return selectUnansweredBatches, nil
}

func (q BatchQuery) filter() (*filter, error) {
	f := newFilter()
	if len(q.Payers) > 0 {
		f.add("b.payer = any (@payers)", store.Args{"payers": q.Payers})
	}
	if q.Currency != "" {
		f.add("b.currency = @currency", store.Args{"currency": q.Currency})
	}
	if q.Schedule != "" {
		f.add("lower(w.schedule) = @schedule", store.Args{"schedule": q.Schedule})
	}
	if q.From != "" {
		f.add("w.business_date >= @from::text::date", store.Args{"from": q.From})
	}
	if q.To != "" {
		f.add("w.business_date <= @to::text::date", store.Args{"to": q.To})
	}
	if q.Status != "" {
		condition, known := batchStatuses[q.Status]
		if !known {
			all := slices.Sorted(maps.Keys(batchStatuses))
			return nil, fmt.Errorf("%w: %.40q is not a status of a batch; those are %s", ErrBadQuery, q.Status, all)
		}
		f.add(condition, nil)
	}
	if q.Cursor != "" {
		position, err := parseCursor(q.Cursor)
		if err != nil {
			return nil, err
		}
		f.add("(b.window_id, b.payer, b.sequence) < (@window_id, @payer, @sequence)", position)
	}
	return f, nil
}

// cursorAfter names the last batch of a page by its window and its id, as in "17.ACME-42".
func cursorAfter(last Batch) string { return fmt.Sprintf("%d.%s", last.windowID, last.ID) }

// parseCursor gives the parameters @window_id, @payer and @sequence.
func parseCursor(cursor string) (store.Args, error) {
	window, batchID, _ := strings.Cut(cursor, ".")
	windowID, err := strconv.ParseInt(window, 10, 64)
	payer, sequence, ok := SplitBatchID(batchID)
	if err != nil || !ok {
		return nil, fmt.Errorf("%w: the cursor is not from a list of batches", ErrBadQuery)
	}
	return store.Args{"window_id": windowID, "payer": payer, "sequence": sequence}, nil
}

// SplitBatchID reads a batch's id, in any letter case.
func SplitBatchID(id string) (payer string, sequence int64, ok bool) { return store.SplitBatchID(id) }

// BatchDetail is a batch with its consumers' answers.
type BatchDetail struct {
	Batch
	Receipts []Receipt `json:"receipts" nullable:"false"`
	Charges  string    `json:"charges,omitempty" doc:"What the bank took for the whole batch, in words for people."`
}

// Receipt is a consumer group's latest answer to a batch.
type Receipt struct {
	Group   string `json:"group"`
	Outcome string `json:"outcome"`
	SHA256  string `json:"sha256"`
	Count   int64  `json:"count"`
	Total   string `json:"total"`
	// Confirms is true for "done" with the batch's own hash, count and total.
	Confirms   bool      `json:"confirms"`
	ReceivedAt time.Time `json:"received_at"`
}

// InWords says what the group answered.
func (r Receipt) InWords() string {
	switch outcome := settlement.Outcome(r.Outcome); {
	case r.Confirms:
		return "done"
	case outcome == settlement.Done:
		return "done, but disagrees"
	case outcome == settlement.DeadLettered:
		return "gave it up"
	default:
		return r.Outcome
	}
}

// FindBatch looks up one batch.
func FindBatch(ctx context.Context, pool *pgxpool.Pool, id string) (BatchDetail, error) {
	notFound := fmt.Errorf("batch %.60q: %w", id, ErrNotFound)
	payer, sequence, ok := SplitBatchID(id)
	if !ok {
		return BatchDetail{}, notFound
	}
	args := store.Args{"id": settlement.BatchID(payer, sequence)}
	batches, err := collect(ctx, pool, scanBatch, selectBatches+" where b.id = @id", args)
	if err != nil {
		return BatchDetail{}, fmt.Errorf("look up the batch: %w", err)
	}
	if len(batches) == 0 {
		return BatchDetail{}, notFound
	}
	receipts, err := receiptsOf(ctx, pool, batches[0].ID)
	if err != nil {
		return BatchDetail{}, err
	}
	charges, err := collect(ctx, pool, pgx.RowTo[string],
		"select charges from settlement.bank_notes where (batch_id, order_id) = (@id, '')", args)
	if err != nil {
		return BatchDetail{}, fmt.Errorf("look up the batch's charges: %w", err)
	}
	return BatchDetail{Batch: batches[0], Receipts: receipts, Charges: cmp.Or(charges...)}, nil
}

func receiptsOf(ctx context.Context, pool *pgxpool.Pool, batchID string) ([]Receipt, error) {
	receipts, err := collect(ctx, pool, pgx.RowToStructByPos[Receipt], `
		select consumer_group, outcome, sha256, order_count, total::text, confirms, received_at
		from settlement.receipts
		where batch_id = @batch_id
		order by consumer_group`,
		store.Args{"batch_id": batchID})
	if err != nil {
		return nil, fmt.Errorf("look up the receipts of %s: %w", batchID, err)
	}
	for i := range receipts {
		inUTC(&receipts[i].ReceivedAt)
	}
	return receipts, nil
}
