package store

import (
	"cmp"
	"context"
	"fmt"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// The table release_thresholds has four_eyes.release_above where that is given by currency. The one amount in the
// book's settings is then the lowest threshold of any currency, for the first release, which reads only that.

// ReleaseThresholds are the amounts above which a release needs a second person, under the four-eyes rule.
type ReleaseThresholds Limits

// NewReleaseThresholds takes the two forms of the setting: one amount for any currency, and amounts by currency. The
// first counts only if there are none of the second.
func NewReleaseThresholds(forAny string, byCurrency Limits) ReleaseThresholds {
	if len(byCurrency) > 0 {
		return ReleaseThresholds(byCurrency)
	}
	return ReleaseThresholds{OtherCurrencies: cmp.Or(forAny, "0")}
}

// In gives a currency's threshold as a decimal in major units. It is "0" for a currency that has none.
func (t ReleaseThresholds) In(currency string) string { return cmp.Or(Limits(t).In(currency), "0") }

// Lowest gives the lowest threshold of any currency, or "" if that is zero.
func (t ReleaseThresholds) Lowest() string {
	lowest := t.In(OtherCurrencies)
	for _, threshold := range t {
		if tally.CompareLimits(threshold, lowest) < 0 {
			lowest = threshold
		}
	}
	if tally.CompareLimits(lowest, "0") == 0 {
		return ""
	}
	return lowest
}

// IsAbove reports whether an amount is above its currency's threshold.
func (t ReleaseThresholds) IsAbove(amount settlement.Money) (bool, error) {
	threshold, err := tally.LimitIn(t.In(amount.Currency), amount.Digits())
	return amount.Minor > threshold, err
}

// ReadReleaseThresholds gives those in force, in whichever form they were set.
func ReadReleaseThresholds(ctx context.Context, db postgres.DB) (ReleaseThresholds, error) {
	var forAny string
	var byCurrency Limits
	err := db.QueryRow(ctx, `
		select coalesce(settings ->> 'release_above', ''), (`+thresholdsByCurrency+`)
		from settlement.settings`).Scan(&forAny, &byCurrency)
	if err != nil {
		return nil, fmt.Errorf("read four_eyes.release_above: %w", err)
	}
	return NewReleaseThresholds(forAny, byCurrency), nil
}

const thresholdsByCurrency = "select jsonb_object_agg(currency, amount::text) from settlement.release_thresholds"

// ReadThresholdsByCurrency gives nil if one amount applies to all currencies.
func ReadThresholdsByCurrency(ctx context.Context, db postgres.DB) (byCurrency Limits, err error) {
	if err := db.QueryRow(ctx, thresholdsByCurrency).Scan(&byCurrency); err != nil {
		return nil, fmt.Errorf("read four_eyes.release_above: %w", err)
	}
	return byCurrency, nil
}

// SaveThresholdsByCurrency replaces all of them.
func SaveThresholdsByCurrency(ctx context.Context, db postgres.DB, byCurrency Limits) error {
	if _, err := db.Exec(ctx, "delete from settlement.release_thresholds"); err != nil {
		return fmt.Errorf("store four_eyes.release_above: %w", err)
	}
	if len(byCurrency) == 0 {
		return nil
	}
	_, err := db.Exec(ctx, `
		insert into settlement.release_thresholds (currency, amount)
		select key, value::numeric from jsonb_each_text(@amounts)`,
		Args{"amounts": byCurrency})
	if err != nil {
		return fmt.Errorf("store four_eyes.release_above: %w", err)
	}
	return nil
}
