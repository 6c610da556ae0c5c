package book

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/settlement"
)

// insert goes in order of key, so that two calls that share orders can't deadlock.
func (s *submission) insert(ctx context.Context, tx pgx.Tx, orders []placed) (inserted int, err error) {
	n := len(orders)
	if n == 0 {
		return 0, nil
	}
	seq, amount, digits := make([]int64, n), make([]int64, n), make([]int16, n)
	readyAt, scheduleSent := make([]time.Time, n), make([]bool, n)
	var text [10][]string
	for c := range text {
		text[c] = make([]string, n)
	}
	for i, p := range orders {
		o := s.results[p.index].Order
		seq[i], amount[i], digits[i] = s.firstSeq+int64(p.index), o.Amount.Minor, int16(o.Amount.Digits())
		readyAt[i], scheduleSent[i] = p.readyAt, p.scheduleSent
		for c, value := range [...]string{s.scheduleOf(o), o.Payer, o.Amount.Currency, o.ID, o.Payee,
			o.Reference, o.Type, o.PayeeAccount, o.PayeeAgent, o.SettleOn} {
			text[c][i] = value
		}
	}
	const columns = `seq, ready_at, amount_minor, digits, schedule_sent,
		schedule, payer, currency, id, payee, reference, type, payee_account, payee_agent, settle_on`
	tag, err := tx.Exec(ctx, `
		insert into settlement.order_records (received_at, `+columns+`)
		select $1, * from unnest($2::bigint[], $3::timestamptz[], $4::bigint[], $5::smallint[], $6::bool[], $7::text[], $8::text[],
			$9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[], $15::text[], $16::text[]) o (`+columns+`)
		order by payer collate "C", id collate "C", seq
		on conflict on constraint order_key do nothing`,
		s.now, seq, readyAt, amount, digits, scheduleSent,
		text[0], text[1], text[2], text[3], text[4], text[5], text[6], text[7], text[8], text[9])
	return int(tag.RowsAffected()), err
}

// compare answers orders from the rows that the book has under their keys.
func (s *submission) compare(ctx context.Context, tx pgx.Tx, indexes []int) error {
	if len(indexes) == 0 {
		return nil
	}
	payers, ids := make([]string, len(indexes)), make([]string, len(indexes))
	for i, index := range indexes {
		payers[i], ids[i] = s.results[index].Order.Payer, s.results[index].Order.ID
	}
	rows, _ := tx.Query(ctx, `
		select k.index, o.seq, o.received_at, o.schedule_sent, o.schedule, o.payer, o.id, o.payee, o.amount_minor, o.currency,
		       o.reference, o.type, o.payee_account, o.payee_agent, o.settle_on
		from unnest($1::int[], $2::text[], $3::text[]) k (index, payer, id), lateral (
			select * from settlement.order_records o where (o.payer, o.id, o.attempt) = (k.payer, k.id, 1) limit 1) o`,
		indexes, payers, ids)
	var (
		index        int
		seq          int64
		receivedAt   time.Time
		scheduleSent bool
		o            settlement.Order
	)
	_, err := pgx.ForEachRow(rows, []any{&index, &seq, &receivedAt, &scheduleSent, &o.Schedule, &o.Payer, &o.ID, &o.Payee,
		&o.Amount.Minor, &o.Amount.Currency, &o.Reference, &o.Type, &o.PayeeAccount, &o.PayeeAgent, &o.SettleOn}, func() error {
		sent := o
		if !scheduleSent {
			sent.Schedule = ""
		}
		if field := firstDifference(sent, s.results[index].Order); field != "" {
			s.results[index].Err = &ConflictError{Payer: o.Payer, ID: o.ID, Field: field}
		} else {
			s.results[index] = Result{Order: o, ReceivedAt: receivedAt.UTC(), New: seq == s.firstSeq+int64(index)}
		}
		return nil
	})
	for _, index := range indexes {
		if r := s.results[index]; err == nil && r.Err == nil && r.ReceivedAt.IsZero() {
			err = fmt.Errorf("orders[%d] was neither stored nor found; submit it again", index)
		}
	}
	return err
}

func firstDifference(a, b settlement.Order) string {
	if a == b {
		return ""
	}
	for _, field := range []struct {
		name string
		same bool
	}{
		{"currency", a.Amount.Currency == b.Amount.Currency},
		{"amount", a.Amount == b.Amount},
		{"payee", a.Payee == b.Payee},
		{"payee_account", a.PayeeAccount == b.PayeeAccount},
		{"payee_agent", a.PayeeAgent == b.PayeeAgent},
		{"reference", a.Reference == b.Reference},
		{"type", a.Type == b.Type},
		{"settle_on", a.SettleOn == b.SettleOn},
		{"schedule", a.Schedule == b.Schedule},
	} {
		if !field.same {
			return field.name
		}
	}
	return "content"
}
