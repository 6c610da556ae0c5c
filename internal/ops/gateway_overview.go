package ops

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

// The front ends may not import the store, so they name its types through these aliases.
type (
	// FetchedFile is a file that a gateway has found at its bank.
	FetchedFile = store.GatewayFile
	// GatewayHealth says whether a bank's gateway is at work.
	GatewayHealth = store.GatewayHealth
)

// GatewayOverview is how the gateways stand, with a page of their uploads.
type GatewayOverview struct {
	Gateways     []GatewayHealth
	FrozenPayers int
	// InDoubt and Late count uploads. A late one that is in doubt counts only as that.
	InDoubt, Late int
	Unreadable    []FetchedFile
	// FilesWaiting are fetched, and not yet read.
	FilesWaiting int
	// Uploads has those in doubt, then the others that are due, and then those that are delivered, the latest first.
	Uploads []UploadRow
	Next    string
}

// UploadRow is one batch's upload. Its State may also be delivered, and it then has no deadline.
type UploadRow struct {
	store.DueUpload
	Size        store.BatchSize
	DeliveredAt *time.Time
}

// uploadPosition is where a page of uploads ends: after so many that are due, or after one that is delivered.
type uploadPosition struct {
	Due     int
	BatchID string
	At      time.Time
}

// GatewayOverview gives what GatewayWork does, and also the gateways' health and the uploads that are done.
func (s *Service) GatewayOverview(ctx context.Context, caller Caller, paging Paging) (GatewayOverview, error) {
	work, err := s.GatewayWork(ctx, caller)
	if err != nil {
		return GatewayOverview{}, err
	}
	overview := GatewayOverview{FrozenPayers: work.FrozenPayers}
	for _, u := range work.Uploads {
		if u.Doubt != "" {
			overview.InDoubt++
		} else if u.Late {
			overview.Late++
		}
	}
	for _, file := range work.Files {
		if file.State == store.FileUnreadable {
			overview.Unreadable = append(overview.Unreadable, file)
		} else {
			overview.FilesWaiting++
		}
	}
	if overview.Gateways, err = store.ListGatewayHealth(ctx, s.pool); err != nil {
		return GatewayOverview{}, err
	}
	if overview.Uploads, overview.Next, err = s.pageOfUploads(ctx, work.Uploads, paging); err != nil {
		return GatewayOverview{}, err
	}
	return overview, s.addBatchSizes(ctx, overview.Uploads)
}

func (s *Service) pageOfUploads(
	ctx context.Context, due []store.DueUpload, paging Paging,
) (rows []UploadRow, next string, err error) {
	list := cursor.For[uploadPosition]("uploads")
	after, err := startOfPage(list, paging)
	if err != nil {
		return nil, "", err
	}
	if after.BatchID != "" {
		due = nil
	}
	for _, u := range due[min(max(after.Due, 0), len(due)):] {
		rows = append(rows, UploadRow{DueUpload: u})
	}
	last := store.DeliveredUpload{BatchID: after.BatchID, At: after.At}
	delivered, err := store.ListDeliveredUploads(ctx, s.pool, last, paging.Limit+1)
	if err != nil {
		return nil, "", err
	}
	for _, u := range delivered {
		upload := store.DueUpload{BatchID: u.BatchID, Bank: u.Bank, State: string(store.UploadDelivered), Path: u.Path}
		rows = append(rows, UploadRow{DueUpload: upload, DeliveredAt: &u.At})
	}
	if len(rows) <= paging.Limit {
		return rows, "", nil
	}
	end := uploadPosition{Due: after.Due + paging.Limit}
	if row := rows[paging.Limit-1]; row.DeliveredAt != nil {
		end = uploadPosition{BatchID: row.BatchID, At: *row.DeliveredAt}
	}
	return rows[:paging.Limit], list.After(end), nil
}

func (s *Service) addBatchSizes(ctx context.Context, rows []UploadRow) error {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.BatchID
	}
	sizes, err := store.ListBatchSizes(ctx, s.pool, ids)
	for i, id := range ids {
		if found := slices.IndexFunc(sizes, func(size store.BatchSize) bool { return size.BatchID == id }); found >= 0 {
			rows[i].Size = sizes[found]
		}
	}
	return err
}

// UploadCase is all that is known of one batch's upload.
type UploadCase struct {
	gateway.Case
	Batch lookup.Batch
	Bank  string
	// InCallersHands is true if the caller has taken the batch from the gateway, and may download its file.
	InCallersHands bool
	// IsUnsent is true while the bank can't have it. WhyNoDownload is then empty if it can be taken as a download.
	IsUnsent      bool
	WhyNoDownload string
}

// UploadCase looks up the upload of a batch that a gateway carries.
func (s *Service) UploadCase(ctx context.Context, caller Caller, batchID string) (u UploadCase, err error) {
	if err := caller.checkFor(keys.Inspect, payerOfBatch(batchID)); err != nil {
		return u, err
	}
	found, err := lookup.FindBatch(ctx, s.pool, batchID)
	if err != nil {
		return u, err
	}
	u.Batch = found.Batch
	// An upload that has not begun gets its row only for the length of this trial.
	err = s.try(ctx, func(tx pgx.Tx) error {
		if u.Case, err = gateway.OpenCase(ctx, tx, found.ID); err != nil {
			return err
		}
		u.Bank, err = store.BankOfGroup(ctx, tx, u.Group)
		return err
	})
	if errors.Is(err, store.ErrNotFound) {
		return u, withKind(NotFound, errors.New("no gateway carries batch "+found.ID))
	}
	if err != nil {
		return u, err
	}
	u.InCallersHands = u.IsInHandsOf(caller.name)
	u.IsUnsent = u.State == store.UploadWaiting || u.State == store.UploadUploading
	if u.IsUnsent {
		if err := s.whyNotTake(u.Case); err != nil {
			u.WhyNoDownload = err.Error()
		}
	}
	return u, nil
}
