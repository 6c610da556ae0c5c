package participants

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// Plan is what a file would do to the directory. It has all that is needed to do that without the file.
type Plan struct {
	File      string        `json:"file"`
	Added     []Participant `json:"added"`
	Changed   []Change      `json:"changed"`
	Unchanged int           `json:"unchanged"`
	// StartsDirectory is true if the book has no participants yet. From then on, only they can pay.
	StartsDirectory bool `json:"-"`
}

// Change is a known participant whose details a file changes.
type Change struct{ Before, After Participant }

// changesAccount reports whether the payer's money would come from elsewhere. To give or to remove an account counts.
func (c Change) changesAccount() bool {
	return c.Before.Account != c.After.Account ||
		c.Before.Agent != c.After.Agent ||
		c.Before.CompanyID != c.After.CompanyID
}

// Counts says how much the plan does.
func (p Plan) Counts() Loaded {
	return Loaded{Added: len(p.Added), Changed: len(p.Changed), Unchanged: p.Unchanged}
}

// Save carries the plan out.
func (p Plan) Save(ctx context.Context, tx pgx.Tx) error {
	if toSave := p.result(); len(toSave) > 0 {
		return store.SaveParticipants(ctx, tx, toSave)
	}
	return nil
}

func (p Plan) result() []Participant {
	result := slices.Clone(p.Added)
	for _, c := range p.Changed {
		result = append(result, c.After)
	}
	return result
}

// Digest is the same for plans that leave the same details, whatever their files are called.
func (p Plan) Digest() string { return digest(p.result()) }

// Version stands for all that a preview of the plan shows: what it leaves, and what it replaces.
func (p Plan) Version() string {
	var before []Participant
	for _, c := range p.Changed {
		before = append(before, c.Before)
	}
	return fmt.Sprintf("%s.%s.%t", p.Digest(), digest(before), p.StartsDirectory)
}

// VersionOf changes whenever one of the participant's details does.
func VersionOf(p Participant) string { return digest([]Participant{p}) }

// Basis is a digest of what the directory has today under the codes that the plan adds or changes.
func (p Plan) Basis(ctx context.Context, db postgres.DB) (string, error) {
	isPlanned := map[string]bool{}
	for _, participant := range p.result() {
		isPlanned[participant.Code] = true
	}
	known, err := store.ListParticipants(ctx, db)
	if err != nil {
		return "", err
	}
	return digest(slices.DeleteFunc(known, func(k Participant) bool { return !isPlanned[k.Code] })), nil
}

func digest(participants []Participant) string {
	encoded, _ := json.Marshal(append([]Participant{}, participants...)) // Texts and booleans can't fail.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// AccountChanges words each part of the plan that needs two people under the four-eyes rule.
//
// One person may add a payer, since that changes nobody's account. But a second code for an account would have
// neither the rules of the first, nor its pause or its total for the day.
func (p Plan) AccountChanges(ctx context.Context, db postgres.DB) ([]string, error) {
	var changes []string
	for _, c := range p.Changed {
		if c.changesAccount() {
			changes = append(changes, "a change to the account of "+c.After.Code)
		}
	}
	if len(p.Added) == 0 {
		return changes, nil
	}
	shared, err := store.FindSharedAccounts(ctx, db, p.Added)
	for _, s := range shared {
		changes = append(changes, fmt.Sprintf("the new payer %s, whose account ends like that of %s", s.Payer, s.With))
	}
	return changes, err
}
