// Package reconfigure judges a settings file before it is stored in the book: whether the book has superseded it, and
// what the change would strand, lose or double.
//
// Its functions take the transaction of scheduler.Reconfigure, so that what they read is still so at the commit.
package reconfigure

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// State is all that a book keeps of a settings file. It is stored as JSON.
type State struct {
	Settings  book.Settings          `json:"settings"`
	Bank      store.BankSettings     `json:"bank"`
	Schedules []scheduler.Definition `json:"schedules"`

	Controls     store.Controls     `json:"controls"`
	PayerEntries store.PayerEntries `json:"payer_entries,omitempty"`
	// ReleaseAboveByCurrency is empty if Settings.ReleaseAbove applies to all currencies.
	ReleaseAboveByCurrency store.Limits `json:"release_above_by_currency,omitempty"`
	EventsOff              bool         `json:"events_off,omitempty"`
}

// ReadState returns book.ErrNotConfigured for a new book.
func ReadState(ctx context.Context, tx postgres.DB) (s State, err error) {
	if err := store.ReadSettings(ctx, tx, &s.Settings); err != nil {
		return State{}, err
	}
	if s.Bank, err = store.ReadBankSettings(ctx, tx); err != nil {
		return State{}, err
	}
	if s.Controls, err = store.ReadControls(ctx, tx); err != nil {
		return State{}, err
	}
	if s.PayerEntries, err = store.ReadPayerEntries(ctx, tx); err != nil {
		return State{}, err
	}
	if s.ReleaseAboveByCurrency, err = store.ReadThresholdsByCurrency(ctx, tx); err != nil {
		return State{}, err
	}
	recording, err := store.RecordsEvents(ctx, tx)
	if err != nil {
		return State{}, fmt.Errorf("read whether events are recorded: %w", err)
	}
	s.EventsOff = !recording
	rows, _, err := store.ListSchedules(ctx, tx)
	if err != nil {
		return State{}, fmt.Errorf("read the schedules: %w", err)
	}
	s.Schedules = make([]scheduler.Definition, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.Definition, &s.Schedules[i]); err != nil {
			return State{}, fmt.Errorf("read the schedules: %w", err)
		}
	}
	return s, nil
}

// equal takes an empty list to be the same as none.
func (s State) equal(other State) bool { return bytes.Equal(s.encode(), other.encode()) }

// Digest is the same for states that are equal.
func (s State) Digest() string { return fmt.Sprintf("%x", sha256.Sum256(s.encode())) }

func (s State) encode() json.RawMessage {
	s.Settings.RequiredGroups = append([]string{}, s.Settings.RequiredGroups...)
	s.Bank.OtherTraffic = append([]store.TrafficRule{}, s.Bank.OtherTraffic...)
	s.Schedules = append([]scheduler.Definition{}, s.Schedules...)
	encoded, _ := json.Marshal(s) // Texts, whole numbers and lists of them can't fail.
	return encoded
}

func (s State) schedule(name string) (scheduler.Definition, bool) {
	i := slices.IndexFunc(s.Schedules, func(d scheduler.Definition) bool { return d.Name == name })
	if i < 0 {
		return scheduler.Definition{}, false
	}
	return s.Schedules[i], true
}
