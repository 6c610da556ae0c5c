// Package standing says in plain words where an order or a batch stands: where the money is, why, and what happens
// next. It also words what may be told to the payee.
//
// It reads the facts first, and then words them with no further query. As in every message, a command is in backquotes
// and users' text is in double quotes, so that the console can make a link of the one and leave the other alone.
package standing

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
)

// Standing is made of whole sentences, which may change.
type Standing struct {
	// Where says where the money is.
	Where string   `json:"where"`
	Why   []string `json:"why,omitempty"`
	// Next says what will happen and when, or what somebody has to do.
	Next []string `json:"next,omitempty"`
	// NeedsPerson is true if it will not get on, or is in doubt, until somebody acts.
	NeedsPerson bool `json:"needs_person"`
}

func (s *Standing) because(format string, args ...any) {
	s.Why = append(s.Why, fmt.Sprintf(format, args...))
}

func (s *Standing) then(format string, args ...any) {
	s.Next = append(s.Next, fmt.Sprintf(format, args...))
}

// ask is "then" for a step that a person has to take.
func (s *Standing) ask(format string, args ...any) {
	s.NeedsPerson = true
	s.then(format, args...)
}

// clock has the database's time, and the zone in which people read times.
type clock struct {
	now  time.Time
	zone *time.Location
}

const dayLayout = "2 January 2006"

func (c clock) day(t time.Time) string { return t.In(c.zone).Format(dayLayout) }

func (c clock) moment(t time.Time) string { return t.In(c.zone).Format(dayLayout + " at 15:04 MST") }

// dateInWords takes a date such as 2026-12-28.
func dateInWords(date string) string {
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return date
	}
	return day.Format(dayLayout)
}

func groupsInWords(groups []string) string {
	if len(groups) == 1 {
		return "consumer group " + groups[0]
	}
	return "consumer groups " + strings.Join(groups, ", ")
}

func collect[T any](ctx context.Context, tx pgx.Tx, sql string, args store.Args) ([]T, error) {
	rows, _ := tx.Query(ctx, sql, args) // CollectRows reports the error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// openBreak is a break that nobody has resolved.
type openBreak struct {
	ID      int64
	Summary string
}

// maxBreaks is how many open breaks are told one by one.
const maxBreaks = 3

// tellBreaks takes up to maxBreaks and one, which stands for all the rest.
func (s *Standing) tellBreaks(breaks []openBreak) {
	for i, b := range breaks {
		if i == maxBreaks {
			s.ask("More breaks are open; see `settlebatch breaks list`.")
			return
		}
		s.because("Break %d is open, since the bank and the book disagree: “%s”", b.ID, b.Summary)
		s.ask("To resolve break %d, run `settlebatch breaks show %[1]d`.", b.ID)
	}
}

const (
	whyFrozen = "Payer %s is frozen: Kafka has batches of this payer that the book doesn't know, as happens after " +
		"a restore from a backup. Nothing of this payer's is sent or changed meanwhile."
	nextFrozen = "Run `settlebatch restore check`."
)

func (s *Standing) tellFrozen(payer string) {
	s.because(whyFrozen, payer)
	s.ask(nextFrozen)
}
