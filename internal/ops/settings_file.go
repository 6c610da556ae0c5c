package ops

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/reconfigure"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// fileSettings are the file's, with a default for each that it doesn't state.
func fileSettings(file *config.Config) book.Settings {
	return book.Settings{
		Source:          file.Source,
		Delivery:        book.Delivery(file.Delivery),
		MaxBatchOrders:  file.Batch.MaxOrders,
		MaxBatchBytes:   file.Batch.MaxBytes,
		MaxBatchTotal:   file.Batch.MaxTotal,
		Topic:           file.Kafka.Topic,
		ReceiptsTopic:   file.Kafka.ReceiptsTopic,
		DeadLetterTopic: file.Kafka.DeadLetterTopic,
		RequiredGroups:  file.Reconcile.RequiredGroups,
		Signed:          file.Signing.KeyFile != "",
		FourEyes:        file.FourEyes.Enabled,
		ReleaseAbove:    file.FourEyes.ReleaseAbove,
	}
}

// settingsFile is a reconfigure.File.
type settingsFile struct{ *config.Config }

// Over changes only the settings that the file states, so that a replica with a shorter file drops no limit or
// required group.
func (f settingsFile) Over(stored reconfigure.State) reconfigure.State {
	state := stored
	f.copyTo(&state)
	if state.Settings.Topic != stored.Settings.Topic {
		// By default the dead-letter topic is named after the topic, so it moves with it.
		state.Settings.DeadLetterTopic = f.Kafka.DeadLetterTopic
	}
	return state
}

// Digest is stored, so a file must keep its digest in later releases.
func (f settingsFile) Digest() string {
	stated, _ := json.Marshal(f.copyTo(new(reconfigure.State))) // Texts, whole numbers and lists of them can't fail.
	sum := sha256.Sum256(stated)
	return hex.EncodeToString(sum[:])
}

func (f settingsFile) FirstReleaseCouldRead() bool {
	statesLaterSection := f.States("bank") || f.States("banks") || f.States("controls") || f.States("events")
	hasThresholdsByCurrency := f.FourEyes.ReleaseAboveByCurrency != nil
	return !statesLaterSection && !hasThresholdsByCurrency && !slices.ContainsFunc(f.Schedules, hasRailSettings)
}

func hasRailSettings(schedule scheduler.Definition) bool {
	_, isScheme := rail.SchemeOf(schedule.Format)
	return isScheme || schedule.PayingGroup != "" || schedule.RequiredGroups != nil
}

// copyTo sets what the file states, and returns those values by their paths.
func (f settingsFile) copyTo(state *reconfigure.State) map[string]any {
	c := copier{file: f.Config, stated: map[string]any{}}
	s, given := &state.Settings, fileSettings(f.Config)
	copyIfStated(c, "source", &s.Source, given.Source)
	copyIfStated(c, "delivery", &s.Delivery, given.Delivery)
	copyIfStated(c, "batch.max_orders", &s.MaxBatchOrders, given.MaxBatchOrders)
	copyIfStated(c, "batch.max_bytes", &s.MaxBatchBytes, given.MaxBatchBytes)
	copyIfStated(c, "batch.max_total", &s.MaxBatchTotal, given.MaxBatchTotal)
	copyIfStated(c, "kafka.topic", &s.Topic, given.Topic)
	copyIfStated(c, "kafka.receipts_topic", &s.ReceiptsTopic, given.ReceiptsTopic)
	copyIfStated(c, "kafka.dead_letter_topic", &s.DeadLetterTopic, given.DeadLetterTopic)
	copyIfStated(c, "reconcile.required_groups", &s.RequiredGroups, given.RequiredGroups)
	copyIfStated(c, "signing.key_file", &s.Signed, given.Signed)
	copyIfStated(c, "four_eyes.enabled", &s.FourEyes, given.FourEyes)
	copyIfStated(c, "four_eyes.release_above", &s.ReleaseAbove, given.ReleaseAbove)
	copyIfStated(c, "bank.answer_within_days", &state.Bank.AnswerWithinDays, f.Bank.AnswerWithinDays)
	copyIfStated(c, "bank.other_traffic", &state.Bank.OtherTraffic, f.Bank.OtherTraffic)
	if len(f.Schedules) > 0 {
		state.Schedules = f.Schedules
		c.stated["schedules"] = f.Schedules
	}
	if f.States("events.enabled") {
		state.EventsOff = !f.Events.Enabled
		c.stated["events.enabled"] = f.Events.Enabled
	}
	f.copyControls(c, state)
	return c.stated
}

// copyControls adds nothing to the digest of a file that states none of this.
func (f settingsFile) copyControls(c copier, state *reconfigure.State) {
	if f.States("four_eyes.release_above") {
		state.ReleaseAboveByCurrency = f.FourEyes.ReleaseAboveByCurrency
	}
	if byCurrency := f.FourEyes.ReleaseAboveByCurrency; len(byCurrency) > 0 {
		c.stated["four_eyes.release_above"] = byCurrency
	}

	statesRules := f.Controls.StatedRules != store.StatedRules{}
	statesPayers := f.Controls.Payers != nil
	if statesRules {
		c.stated["controls"] = f.Controls.StatedRules
	}
	if statesPayers {
		state.PayerEntries = f.Controls.Payers
		c.stated["controls.payers"] = f.Controls.Payers
	}
	if statesRules || statesPayers {
		state.Controls = state.PayerEntries.Controls(f.Controls.Replacing(state.Controls.ControlRules))
	}
}

type copier struct {
	file   *config.Config
	stated map[string]any
}

func copyIfStated[T any](c copier, path string, setting *T, value T) {
	if c.file.States(path) {
		*setting = value
		c.stated[path] = value
	}
}
