package reconfigure

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// File is a settings file, as far as the book is concerned.
type File interface {
	// Over gives the state with the file's settings in place of its own.
	Over(State) State
	// Digest is the same for files that state the same settings of the book's, with the same values.
	Digest() string
	// FirstReleaseCouldRead is false for a file that states a setting which came later.
	FirstReleaseCouldRead() bool
}

func agrees(file File, s State) bool { return file.Over(s).equal(s) }

// period is a time in which the book's state stayed the same.
type period struct {
	state State
	// found is true if an earlier release or a Go program stored the state, from a file that we never saw.
	found bool
	files []string
}

// History is the states that the book has had.
type History struct {
	// periods has the present one first. A new book has none.
	periods []period
	// earlier are settings from before the first period. Their schedules are not on record.
	earlier []book.Settings
}

// ReadHistory first adds the book's present state, if something that keeps no history has stored it.
func ReadHistory(ctx context.Context, tx pgx.Tx, present State) (h History, err error) {
	if h.periods, err = readPeriods(ctx, tx); err != nil {
		return History{}, fmt.Errorf("read the history of the settings: %w", err)
	}
	if !h.endsWith(present) {
		if err := store.BeginSettingsPeriod(ctx, tx, present.encode(), true); err != nil {
			return History{}, fmt.Errorf("add to the history of the settings: %w", err)
		}
		h.periods = slices.Insert(h.periods, 0, period{state: present, found: true})
	}
	if h.earlier, err = readEarlier(ctx, tx); err != nil {
		return History{}, fmt.Errorf("read earlier settings from the audit record: %w", err)
	}
	return h, nil
}

func readPeriods(ctx context.Context, tx pgx.Tx) ([]period, error) {
	rows, err := store.ListSettingsPeriods(ctx, tx)
	if err != nil {
		return nil, err
	}
	periods := make([]period, len(rows))
	for i, row := range rows {
		periods[i] = period{found: row.Found, files: row.Files}
		if err := json.Unmarshal(row.State, &periods[i].state); err != nil {
			return nil, err
		}
	}
	return periods, nil
}

func readEarlier(ctx context.Context, tx pgx.Tx) ([]book.Settings, error) {
	rows, err := store.SettingsBeforeHistory(ctx, tx)
	if err != nil {
		return nil, err
	}
	earlier := make([]book.Settings, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row, &earlier[i]); err != nil {
			return nil, err
		}
	}
	return earlier, nil
}

func (h History) endsWith(s State) bool { return len(h.periods) > 0 && h.periods[0].state.equal(s) }

// Record notes that a file has been stored, whether or not that changed anything.
func (h History) Record(ctx context.Context, tx pgx.Tx, fileDigest string) error {
	present, err := ReadState(ctx, tx)
	if err != nil {
		return err
	}
	if !h.endsWith(present) {
		if err := store.BeginSettingsPeriod(ctx, tx, present.encode(), false); err != nil {
			return fmt.Errorf("add to the history of the settings: %w", err)
		}
	}
	if err := store.AddSettingsFile(ctx, tx, fileDigest); err != nil {
		return fmt.Errorf("add to the history of the settings: %w", err)
	}
	return nil
}

// Supersedes reports whether the book has had the file before, and has since been given something else.
//
// It goes by the file and not by its values, so a new file can take a setting back to what it once was. Only where
// no file is on record do the values decide.
func (h History) Supersedes(file File) bool {
	if len(h.periods) == 0 || agrees(file, h.periods[0].state) || h.wasUndone(file) {
		return false
	}
	digest := file.Digest()
	if slices.ContainsFunc(h.periods, func(p period) bool { return slices.Contains(p.files, digest) }) {
		return true
	}
	return file.FirstReleaseCouldRead() && (h.fitsFoundState(file) || h.fitsEarlierSettings(file))
}

// wasUndone reports whether the file was the latest until a replica of the first release put an old one back, as it
// does whenever it starts.
func (h History) wasUndone(file File) bool {
	if len(h.periods) < 2 {
		return false
	}
	present, previous, older := h.periods[0], h.periods[1], h.periods[2:]
	if !present.found || !slices.Contains(previous.files, file.Digest()) {
		return false
	}
	hadState := slices.ContainsFunc(older, func(p period) bool { return p.state.equal(present.state) })
	arePresent := func(settings book.Settings) bool { return sameSettings(settings, present.state.Settings) }
	hadSettings := !arePresent(previous.state.Settings) && slices.ContainsFunc(h.earlier, arePresent)
	return hadState || hadSettings || onlyDropsHolidays(previous.state, present.state)
}

func sameSettings(a, b book.Settings) bool { return State{Settings: a}.equal(State{Settings: b}) }

// fitsFoundState reports whether the file could be the one that a found state came from, or the one before that.
// The first release kept no record of schedules, so we take a file that only lacks holidays to be the older.
func (h History) fitsFoundState(file File) bool {
	return slices.ContainsFunc(h.periods, func(p period) bool {
		return p.found && (agrees(file, p.state) || onlyDropsHolidays(p.state, file.Over(p.state)))
	})
}

// onlyDropsHolidays is false if all those that go are past, since dropping them is only tidying up.
func onlyDropsHolidays(before, after State) bool {
	yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly) // It is still today in some zones.
	dropsComing := false
	trimmed := before
	trimmed.Schedules = make([]scheduler.Definition, len(before.Schedules))
	for i, old := range before.Schedules {
		changed, _ := after.schedule(old.Name)
		trimmed.Schedules[i] = old
		trimmed.Schedules[i].Holidays = nil
		for _, day := range old.Holidays {
			if slices.Contains(changed.Holidays, day) {
				trimmed.Schedules[i].Holidays = append(trimmed.Schedules[i].Holidays, day)
			} else if day >= yesterday {
				dropsComing = true
			}
		}
	}
	return dropsComing && trimmed.equal(after)
}

// fitsEarlierSettings reports whether the file, whatever its schedules, would bring back settings that were replaced
// before the history began.
func (h History) fitsEarlierSettings(file File) bool {
	agreesWith := func(settings book.Settings) bool {
		return sameSettings(file.Over(State{Settings: settings}).Settings, settings)
	}
	return !agreesWith(h.periods[0].state.Settings) && slices.ContainsFunc(h.earlier, agreesWith)
}
