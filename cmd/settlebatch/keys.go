package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type keysCmd struct {
	Create   keysCreateCmd   `cmd:"" help:"Make a key and print it, once."`
	List     keysListCmd     `cmd:"" help:"List the keys."`
	SetOwner keysSetOwnerCmd `cmd:"" help:"Say whose a key is, once and for good."`
	Revoke   keysRevokeCmd   `cmd:"" help:"End a key."`
}

type keysCreateCmd struct {
	Name      string         `required:"" help:"Who or what uses it, for the audit record."`
	Role      string         `required:"" help:"submitter, operator, auditor, screener or admin."`
	Owner     *string        `placeholder:"PERSON" help:"The email address, subject or name of whom it counts as."`
	Payer     []string       `placeholder:"CODE" help:"Limit the key to this payer; repeat for more."`
	ExpiresIn *time.Duration `placeholder:"DURATION" help:"End the key after this long, such as 90d."`
	MayCancel bool           `help:"Let a submitter cancel the pending orders that it has sent."`
}

func (c *keysCreateCmd) Run(ctx context.Context, a *app) error {
	// An unset variable in a script must not make a key for every payer.
	if c.Payer != nil && len(c.Payer) == 0 {
		return usagef("--payer is empty; leave it out for a key that may act for every payer")
	}
	key := ops.NewKey{Name: c.Name, Role: c.Role, Payers: c.Payer, ExpiresIn: c.ExpiresIn, MayCancel: c.MayCancel}
	if c.Owner != nil {
		// Nor must it make a key that counts as a second person.
		if *c.Owner == "" {
			return usagef("--owner is empty; leave it out for a key that is an identity of its own")
		}
		key.Owner = *c.Owner
	}
	if err := key.Check(); err != nil {
		return asFlagError(err)
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	created, err := service.CreateKey(ctx, a.user, key)
	if err != nil {
		return err
	}
	return a.print(created, func(p *render.Page) {
		p.Linef("%s", created.Secret)
		fmt.Fprintf(a.stderr, "This is the key of %s. Keep it now: only its hash is stored.\n", created.Name)
		for _, line := range describeOwner(created.OwnedKey) {
			fmt.Fprintln(a.stderr, line)
		}
	})
}

// describeOwner tells the admin whom the owner matched, so that a slip of the keyboard doesn't go unnoticed.
func describeOwner(key ops.OwnedKey) []string {
	if key.Owner == "" {
		return nil
	}
	var signIns, otherKeys []string
	for _, match := range key.SameAs {
		if match.IsKey() {
			otherKeys = append(otherKeys, match.Name)
		} else {
			signIns = append(signIns, fmt.Sprintf("%s (%s)", match.Name, match.Person))
		}
	}
	lines := []string{fmt.Sprintf("The key %s belongs to %s.", key.Name, key.Owner)}
	if len(signIns) == 0 {
		lines = append(lines, "That matches nobody who has signed in yet. "+
			"It will count as whoever signs in with that address, subject or name.")
	} else {
		lines = append(lines, "It counts as the sign-in of "+strings.Join(signIns, ", and of ")+".")
	}
	if len(otherKeys) > 0 {
		lines = append(lines, "It counts as the same person as "+strings.Join(otherKeys, ", ")+".")
	}
	return lines
}

type keysSetOwnerCmd struct {
	Name  string `arg:"" help:"The key's name."`
	Owner string `arg:"" help:"The person's email address, subject or name."`
}

func (c *keysSetOwnerCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	key, err := service.SetKeyOwner(ctx, a.user, c.Name, c.Owner)
	if err != nil {
		return err
	}
	return a.print(key, func(p *render.Page) {
		for _, line := range describeOwner(key) {
			p.Linef("%s", line)
		}
	})
}

type keysListCmd struct{}

func (keysListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	all, err := service.Keys(ctx, a.user)
	if err != nil {
		return err
	}
	return a.print(map[string]any{"keys": all}, func(p *render.Page) {
		p.Linef("%s.", render.Count(len(all), "key", "keys"))
		var rows [][]string
		for _, key := range all {
			role := string(key.Role)
			if key.MayCancel {
				role += ", may cancel"
			}
			rows = append(rows, []string{
				key.Name,
				role,
				cmp.Or(strings.Join(key.Payers, ", "), "all"),
				moment(&key.CreatedAt),
				moment(key.ExpiresAt),
				moment(key.RevokedAt),
				key.Owner,
			})
		}
		p.Table([]string{"NAME", "ROLE", "PAYERS", "CREATED", "EXPIRES", "REVOKED", "OWNER"}, rows)
	})
}

type keysRevokeCmd struct {
	Name   string `arg:"" help:"The key's name."`
	Reason string `placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *keysRevokeCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	key, err := service.RevokeKey(ctx, a.user, c.Name, c.Reason)
	if err != nil {
		return asFlagError(err)
	}
	return a.print(key, func(p *render.Page) {
		p.Linef("Revoked %s. Every server refuses it within %s.", key.Name, keys.TrustFor)
	})
}
