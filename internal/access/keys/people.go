package keys

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// A person is stored as a text: key:NAME for a key, and oidc:ISSUER#SUBJECT for a sign-in. It is empty if they are
// not known.

const (
	signInPrefix = "oidc:"
	// maxNameLength counts characters. It is the most that OpenID Connect allows a subject, and more than an address.
	maxNameLength = 255
)

// SamePerson reports whether two people count as one, as a key and its owner do. An empty text is nobody's equal.
func SamePerson(ctx context.Context, db postgres.DB, a, b string) (bool, error) {
	var same bool
	err := db.QueryRow(ctx, "select settlement.same_person(@a, @b)", store.Args{"a": a, "b": b}).Scan(&same)
	if err != nil {
		return false, fmt.Errorf("compare two people: %w", err)
	}
	return same, nil
}

// HasOwner reports whether a person is a key that has an owner.
func HasOwner(ctx context.Context, db postgres.DB, person string) (bool, error) {
	var has bool
	err := db.QueryRow(ctx, `
		select exists (select from settlement.api_keys where 'key:' || name = @person and owner is not null)`,
		store.Args{"person": person}).Scan(&has)
	if err != nil {
		return false, fmt.Errorf("look for the key's owner: %w", err)
	}
	return has, nil
}

// Identity is what an identity provider says of someone who signs in.
type Identity struct {
	Issuer, Subject string
	// VerifiedEmail is empty unless the provider vouches for it.
	VerifiedEmail string
	// OtherNames are whatever else an admin may know them by. They only tie keys to the person, so they need no proof.
	OtherNames []string
	// ProviderSession is the id of their session at the provider, if it gives one.
	ProviderSession string
}

// Person never changes, as an address can. An issuer's URL has no #, so two people never share the text.
func (i Identity) Person() string { return signInPrefix + i.Issuer + "#" + i.Subject }

// Actor is their readable name in the audit record.
func (i Identity) Actor() string {
	if i.VerifiedEmail != "" {
		return signInPrefix + strings.ToLower(i.VerifiedEmail)
	}
	return signInPrefix + i.Subject
}

// Remember adds to the names that the book knows the person by, so that keys with such an owner count as theirs.
func Remember(ctx context.Context, tx postgres.DB, i Identity) error {
	var names []string
	for _, name := range append([]string{i.Subject, i.VerifiedEmail}, i.OtherNames...) {
		folded := fold(name)
		// No key's owner can be a longer name, or one that isn't text.
		if folded != "" && utf8.RuneCountInString(folded) <= maxNameLength && postgres.Storable(folded) {
			names = append(names, folded)
		}
	}
	_, err := tx.Exec(ctx, `
		insert into settlement.person_names (person, folded, actor)
		select distinct @person::text, folded, @actor::text from unnest(@names::text[]) folded
		order by folded
		on conflict (person, folded) do update set actor = excluded.actor`,
		store.Args{"person": i.Person(), "names": names, "actor": i.Actor()})
	if err != nil {
		return fmt.Errorf("store the person's names: %w", err)
	}
	return nil
}

// Match is a key, or someone who has signed in.
type Match struct {
	// Name is who they are in the audit record, such as key:ana or oidc:ana@example.com.
	Name   string `json:"name"`
	Person string `json:"person"`
}

// IsKey is false for a sign-in.
func (m Match) IsKey() bool { return !strings.HasPrefix(m.Person, signInPrefix) }

// PeopleNamed gives the sign-ins and keys that a key would count as if its owner were name, which may be an address,
// a subject or a plain name.
func PeopleNamed(ctx context.Context, db postgres.DB, name string) ([]Match, error) {
	rows, _ := db.Query(ctx, `
		with signed_in as (
			select person, min(actor) as actor from settlement.person_names
			where settlement.could_be_named(nullif(@name, ''), folded)
			group by person)
		select actor, person from signed_in
		union all
		select 'key:' || name collate "default", 'key:' || name collate "default"
		from settlement.api_keys
		where settlement.could_be_named(nullif(@name, ''), owner_folded)
		   or settlement.could_be_named(owner_folded, nullif(@name, ''))
		   or exists (select from signed_in where person in (select settlement.people_named(owner_folded)))
		order by 1, 2`,
		store.Args{"name": fold(name)})
	matches, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Match])
	if err != nil {
		return nil, fmt.Errorf("look for the people of that name: %w", err)
	}
	return matches, nil
}

// WhoeverIsMeant gives all keys and sign-ins of anyone who could be meant by a name, an address, a subject or a key.
// It may give one twice.
func WhoeverIsMeant(ctx context.Context, db postgres.DB, typed string) ([]Match, error) {
	named, err := PeopleNamed(ctx, db, typed)
	if err != nil {
		return nil, err
	}
	same, err := samePersonAs(ctx, db, typed)
	return append(named, same...), err
}

// samePersonAs gives all keys and sign-ins of the person who has the key, or is the sign-in, of that name.
func samePersonAs(ctx context.Context, db postgres.DB, name string) ([]Match, error) {
	rows, _ := db.Query(ctx, `
		with everyone (actor, person) as (
			select 'key:' || name collate "default", 'key:' || name collate "default" from settlement.api_keys
			union
			select actor, person from settlement.person_names),
		named as materialized (
			select distinct person from everyone
			where lower(actor) in (lower(@name), lower('key:' || @name)) or person = @name)
		select distinct everyone.actor, everyone.person
		from named, everyone
		where settlement.same_person(named.person, everyone.person)`,
		store.Args{"name": name}) // CollectRows reports the error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Match])
}
