package lookup

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// NamedPayer has no name unless it is in the directory.
type NamedPayer struct{ Code, Name string }

// PayersCalled gives the payer that has the text as its code; or else the participants that have it as their name; or
// else those whose name begins with it. Letter case and extra spaces make no difference.
func PayersCalled(ctx context.Context, pool *pgxpool.Pool, text string) ([]NamedPayer, error) {
	directory, err := store.ListParticipants(ctx, pool)
	if err != nil {
		return nil, fmt.Errorf("read the participants: %w", err)
	}
	code, err := settlement.NormalizePayer(text)
	isCode := err == nil
	var whole, begun []NamedPayer
	for _, participant := range directory {
		payer := NamedPayer{Code: participant.Code, Name: participant.Name}
		switch name, typed := plainPayerName(payer.Name), plainPayerName(text); {
		case isCode && payer.Code == code:
			return []NamedPayer{payer}, nil
		case name == typed:
			whole = append(whole, payer)
		case strings.HasPrefix(name, typed):
			begun = append(begun, payer)
		}
	}
	if isCode {
		isKnown, err := store.IsKnownPayer(ctx, pool, code)
		if err != nil {
			return nil, fmt.Errorf("look for payer %s: %w", code, err)
		}
		if isKnown {
			return []NamedPayer{{Code: code}}, nil
		}
	}
	if len(whole) > 0 {
		return whole, nil
	}
	return begun, nil
}

func plainPayerName(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(name), " "))
}
