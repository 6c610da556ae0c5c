package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/migrations"
	"example.com/settlebatch/settlement"
)

// BlockedPayer is a payer whose batches a group refuses, with the conflicts that made it do so.
type BlockedPayer struct {
	Group, Payer string
	Blocks       []consumer.Hold
}

// Version changes when a conflict comes or goes.
func (p BlockedPayer) Version() string {
	var conflicts []string
	for _, block := range p.Blocks {
		conflicts = append(conflicts, fmt.Sprintf("%q %q %q", block.Source, block.BatchID, block.OtherSHA256))
	}
	slices.Sort(conflicts)
	return settlement.Digest([]byte(strings.Join(conflicts, "\n")))
}

func blockedPayers(blocks []consumer.Hold) (payers []BlockedPayer) {
	for _, block := range blocks {
		isSame := func(p BlockedPayer) bool { return p.Group == block.Group && p.Payer == block.Payer }
		i := slices.IndexFunc(payers, isSame)
		if i < 0 {
			i = len(payers)
			payers = append(payers, BlockedPayer{Group: block.Group, Payer: block.Payer})
		}
		payers[i].Blocks = append(payers[i].Blocks, block)
	}
	return payers
}

// Unblocking names a payer to release, and says why.
type Unblocking struct {
	Group, Payer, Reason string
	// Version, if set, is that of the BlockedPayer which the person saw.
	Version string
}

// UnblockPayer lets a group take a payer's batches again after a conflict, and returns the blocks that it lifted.
// It needs only the group's own database. If that has no book, only the inbox records who did it and why.
func (s *Service) UnblockPayer(ctx context.Context, caller Caller, u Unblocking) (lifted []consumer.Hold, err error) {
	if err := caller.checkFor(keys.Operate, u.Payer); err != nil {
		return nil, err
	}
	if u.Payer, err = checkPayer(u.Payer); err != nil {
		return nil, err
	}
	if u.Reason, err = CheckReason(u.Reason); err != nil {
		return nil, err
	}
	if !postgres.Storable(u.Group) {
		return nil, invalid("group", "is not valid text")
	}
	if err := migrations.CheckInbox(ctx, s.pool); err != nil {
		return nil, err
	}
	inboxOnly, err := s.inboxOnly(ctx)
	if err != nil {
		return nil, err
	}
	lift := func(tx pgx.Tx) (err error) {
		lifted, err = u.lift(ctx, tx, caller.name)
		return err
	}
	if inboxOnly {
		err = postgres.InTx(ctx, s.pool, lift)
		return lifted, err
	}
	err = s.commit(ctx, caller, u.Reason, func(tx pgx.Tx, record *record) error {
		if err := lift(tx); err != nil {
			return err
		}
		var batches []string
		for _, block := range lifted {
			batches = append(batches, block.BatchID)
		}
		record.audit("payer.unblock", "payer:"+u.Payer, detail{"group": u.Group, "batches": batches})
		return nil
	})
	return lifted, err
}

// lift leaves it to the transaction's rollback to undo a release that it refuses.
func (u Unblocking) lift(ctx context.Context, tx pgx.Tx, by string) (lifted []consumer.Hold, err error) {
	blocks, err := store.LiftBlocks(ctx, tx, u.Group, u.Payer, by, u.Reason)
	if err != nil {
		return nil, fmt.Errorf("release the payer: %w", err)
	}
	for _, block := range blocks {
		lifted = append(lifted, consumer.Hold(block))
	}
	if len(lifted) == 0 {
		return nil, refused("group %.80q doesn't block payer %s in this database", u.Group, u.Payer)
	}
	if u.Version != "" && u.Version != (BlockedPayer{Blocks: lifted}).Version() {
		return nil, refused("the conflicts of payer %s have changed since you looked; check them again", u.Payer)
	}
	return lifted, nil
}
