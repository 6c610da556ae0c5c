package ops

import (
	"context"
	"errors"
	"maps"
	"reflect"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/reconfigure"
)

// ControlsInForce say which orders intake holds, and which releases need a second person.
type ControlsInForce struct {
	Payer string `json:"payer,omitempty" doc:"The one payer that was asked about."`
	// ControlRules are those of Payer or, without one, of each payer that is not in Payers.
	ControlRules
	Payers       map[string]ControlRules `json:"payers"        doc:"The whole rules of payers that have their own."`
	DayZone      string                  `json:"day_zone,omitempty" doc:"The time zone of a daily total's day."`
	FourEyes     bool                    `json:"four_eyes"`
	ReleaseAbove map[string]string       `json:"release_above" doc:"Amounts by currency, and for each other one."`
}

// ControlRules are one payer's controls, under their names in the settings file.
type ControlRules struct {
	HoldAbove        map[string]string `json:"hold_above"        doc:"Amounts by currency. An empty one is no limit."`
	DailyTotal       map[string]string `json:"daily_total"       doc:"Amounts by currency. An empty one is no limit."`
	DuplicatesWithin string            `json:"duplicates_within" doc:"A duration such as 30d, or empty if it is off."`
	NewAccounts      bool              `json:"new_accounts"`
	ChangedAccounts  bool              `json:"changed_accounts"`
	HoldAll          bool              `json:"hold_all"`
}

// OtherCurrencies is the key of the amount for each currency that has none of its own.
const OtherCurrencies = store.OtherCurrencies

// DescribeLimit writes one of the amounts by currency for people, as in "EUR 10,000.00".
func DescribeLimit(limit, currency string) string { return reconfigure.DescribeLimit(limit, currency) }

// Controls gives the controls of one payer or, for "", of all that the caller may see.
func (s *Service) Controls(ctx context.Context, caller Caller, payer string) (ControlsInForce, error) {
	if err := caller.checkFor(keys.Inspect, payer); err != nil {
		return ControlsInForce{}, err
	}
	var err error
	if payer != "" {
		if payer, err = checkPayer(payer); err != nil {
			return ControlsInForce{}, err
		}
	}
	state, err := reconfigure.ReadState(ctx, s.pool)
	if err != nil {
		return ControlsInForce{}, err
	}
	if payer != "" {
		state.Controls = store.Controls{ControlRules: state.Controls.For(payer)}
	}
	controls := controlsIn(state)
	controls.Payer = payer
	maps.DeleteFunc(controls.Payers, func(code string, _ ControlRules) bool { return !caller.covers(code) })
	controls.DayZone, err = store.ControlsDayZone(ctx, s.pool)
	return controls, err
}

func controlsIn(state reconfigure.State) ControlsInForce {
	thresholds := state.ReleaseThresholds()
	controls := ControlsInForce{
		ControlRules: describeRules(state.Controls.ControlRules),
		Payers:       map[string]ControlRules{},
		FourEyes:     state.Settings.FourEyes,
		ReleaseAbove: map[string]string{OtherCurrencies: thresholds.In(OtherCurrencies)},
	}
	maps.Copy(controls.ReleaseAbove, thresholds)
	for payer, rules := range state.Controls.Payers {
		controls.Payers[payer] = describeRules(rules)
	}
	return controls
}

func describeRules(rules store.ControlRules) ControlRules {
	described := ControlRules{
		HoldAbove:       map[string]string{},
		DailyTotal:      map[string]string{},
		NewAccounts:     rules.NewAccounts,
		ChangedAccounts: rules.ChangedAccounts,
		HoldAll:         rules.HoldAll,
	}
	maps.Copy(described.HoldAbove, rules.HoldAbove)
	maps.Copy(described.DailyTotal, rules.DailyTotal)
	if rules.DuplicatesWithin > 0 {
		described.DuplicatesWithin = duration.Format(rules.DuplicatesWithin)
	}
	return described
}

// storeControls is saveControls with an audit entry, if what is in force changes.
func storeControls(ctx context.Context, tx pgx.Tx, caller Caller, change reconfigure.Change) error {
	if err := saveControls(ctx, tx, change); err != nil {
		return err
	}
	if !changesControls(change) && !changesThresholds(change) {
		return nil
	}
	return store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   caller.name,
		Person:  caller.person,
		Action:  "controls.change",
		Subject: "book",
		Detail:  detail{"before": controlsIn(change.Before), "after": controlsIn(change.After)},
	})
}

func saveControls(ctx context.Context, tx pgx.Tx, change reconfigure.Change) error {
	if err := store.SavePayerEntries(ctx, tx, change.After.PayerEntries); err != nil {
		return err
	}
	if changesThresholds(change) {
		if err := store.SaveThresholdsByCurrency(ctx, tx, change.After.ReleaseAboveByCurrency); err != nil {
			return err
		}
	}
	if !changesControls(change) {
		return nil
	}
	err := store.SaveControls(ctx, tx, change.After.Controls)
	if errors.Is(err, store.ErrIntakeOpen) {
		return withKind(Busy, err)
	}
	return err
}

// changesWhatIsInForce covers the four-eyes rule as well as the controls.
func changesWhatIsInForce(change reconfigure.Change) bool {
	return !reflect.DeepEqual(controlsIn(change.Before), controlsIn(change.After))
}

func changesControls(change reconfigure.Change) bool {
	return !reflect.DeepEqual(change.Before.Controls, change.After.Controls)
}

func changesThresholds(change reconfigure.Change) bool {
	return !maps.Equal(change.Before.ReleaseAboveByCurrency, change.After.ReleaseAboveByCurrency)
}
