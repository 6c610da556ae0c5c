package proof

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Gap is a payer's currency in which a day doesn't open at the amount at which the one before it closed.
type Gap struct {
	At          time.Time `json:"at" doc:"When the one day ends."`
	Payer       string    `json:"payer"`
	Currency    string    `json:"currency"`
	ClosingDate string    `json:"closing_date,omitempty" doc:"Left out if that day has no report yet."`
	Closing     string    `json:"closing"`
	OpeningDate string    `json:"opening_date,omitempty" doc:"Left out if that day has no report yet."`
	Opening     string    `json:"opening"`
	AcceptedBy  string    `json:"accepted_by,omitempty" doc:"Who decided that the days go on from here."`
	Reason      string    `json:"reason,omitempty" doc:"Why they did."`
}

// GapAdvice tells finance what to do about a gap.
const GapAdvice = "Run `settlebatch verify`, and find the cause; " +
	"if it can't be undone, run `settlebatch gaps accept --reason …`."

func (g Gap) String() string {
	return fmt.Sprintf("%s closes at %s, but %s opens at %s",
		cmp.Or(g.ClosingDate, "the day before"), settlement.FormatAmount(g.Closing, g.Currency),
		cmp.Or(g.OpeningDate, "the next day"), settlement.FormatAmount(g.Opening, g.Currency))
}

// key is the same wherever a gap is seen from, and changes with its amounts. So accepting one loss hides no other.
func (g Gap) key() string {
	return fmt.Sprint(g.At.UTC().Format(time.RFC3339), " ", g.Payer, " ", g.Currency, " ",
		decimal(g.Closing).value().RatString(), " ", decimal(g.Opening).value().RatString())
}

// VersionOfGaps changes if a gap is added to the list, leaves it, or has other amounts.
func VersionOfGaps(gaps []Gap) string {
	digest := sha256.New()
	for _, gap := range gaps {
		digest.Write([]byte(gap.key() + "\n"))
	}
	return hex.EncodeToString(digest.Sum(nil)[:12])
}

// OpenGaps are those that nobody has accepted.
func (r Report) OpenGaps() []Gap { return withoutAccepted(r.Gaps) }

// AllOpenGaps gives the gaps that verify lists, and any other that the report of a date shows, or today's if the date
// is empty. One lost order leaves a gap at each end of every run of stored reports that counted it.
func AllOpenGaps(ctx context.Context, pool *pgxpool.Pool, date string) (gaps []Gap, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	report, err := makeDay(ctx, pool, date, withoutPositions)
	if err != nil {
		return nil, err
	}
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		gaps, err = CheckChain(ctx, tx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("check the chain of proofs: %w", err)
	}
	listed := map[string]bool{}
	for _, gap := range gaps {
		listed[gap.key()] = true
	}
	return append(gaps, slices.DeleteFunc(report.OpenGaps(), func(g Gap) bool { return listed[g.key()] })...), nil
}

func withoutAccepted(gaps []Gap) []Gap {
	return slices.DeleteFunc(slices.Clone(gaps), func(g Gap) bool { return g.AcceptedBy != "" })
}

// A stored report never changes, so a gap beside it can only be accepted. The decision is the audit entry itself, with
// this action and subject, and the gaps under the key "gaps" of its detail.
const (
	AcceptAction  = "gaps.accept"
	AcceptSubject = "proof"
)

// markAccepted fills in who accepted each gap, and why.
func markAccepted(ctx context.Context, db postgres.DB, gaps []Gap) error {
	if len(gaps) == 0 {
		return nil
	}
	type decision struct{ actor, reason string }
	decisions := map[string]decision{}
	var d decision
	var gap Gap
	rows, _ := db.Query(ctx, `
		select actor, reason, jsonb_array_elements(detail -> 'gaps')
		from settlement.audit
		where subject = @subject and action = @action`,
		store.Args{"subject": AcceptSubject, "action": AcceptAction}) // ForEachRow reports the error.
	_, err := pgx.ForEachRow(rows, []any{&d.actor, &d.reason, &gap}, func() error {
		decisions[gap.key()] = d
		return nil
	})
	for i := range gaps {
		accepted := decisions[gaps[i].key()]
		gaps[i].AcceptedBy, gaps[i].Reason = accepted.actor, accepted.reason
	}
	return err
}
