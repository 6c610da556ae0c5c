package restore

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/store"
)

// maxUnconfirmedFiles bounds the list. Only the batches that were on their way at the failure should be in it.
const maxUnconfirmedFiles = 10_000

// UnconfirmedFile is a batch whose file a group may have written, though nothing in the restored database says so.
type UnconfirmedFile = store.UnconfirmedFile

// Runbook is what is left of docs/restore.md once the batches have been taken back.
type Runbook struct {
	// Warnings say where the runbook's conditions don't hold.
	Warnings []string `json:"warnings"`
	// UnconfirmedFiles will be written when their groups start, unless they are marked as delivered.
	UnconfirmedFiles []UnconfirmedFile `json:"unconfirmed_files"`
	// UploadsInDoubt are the ids of the batches that a gateway may have uploaded.
	UploadsInDoubt []string `json:"uploads_in_doubt,omitempty"`
	// NextSteps are for a person, in order.
	NextSteps []string `json:"next_steps"`
}

// CheckRunbook checks what it can of the runbook, and lists the steps that remain. Call it after RereadReceipts.
func (s Search) CheckRunbook(ctx context.Context) (Runbook, error) {
	groups, err := store.ListLocalGroups(ctx, s.Pool)
	if err != nil {
		return Runbook{}, fmt.Errorf("list the consumer groups: %w", err)
	}
	files, err := store.ListUnconfirmedFiles(ctx, s.Pool, maxUnconfirmedFiles)
	if err != nil {
		return Runbook{}, fmt.Errorf("list the files that have no receipt: %w", err)
	}
	unknown, err := List(ctx, s.Pool)
	if err != nil {
		return Runbook{}, err
	}
	inDoubt, gatewaySteps, err := s.gatewaySteps(ctx)
	if err != nil {
		return Runbook{}, err
	}
	steps := nextSteps(len(unknown) > 0, groups, len(files), gatewaySteps)
	runbook := Runbook{Warnings: []string{}, UnconfirmedFiles: files, UploadsInDoubt: inDoubt, NextSteps: steps}

	receiptsLost, err := s.receiptsWereDeletedUnread(ctx)
	if err != nil {
		return Runbook{}, fmt.Errorf("check how far back the receipts go: %w", err)
	}
	if receiptsLost {
		runbook.Warnings = append(runbook.Warnings, "Kafka has deleted receipts that came after the backup, so "+
			"batches may be gone without a trace. Compare `settlebatch batches list` with the files that your "+
			"gateway has sent before you start serve.")
	}
	for _, file := range files {
		if file.IDReused {
			runbook.Warnings = append(runbook.Warnings, fmt.Sprintf("Another batch has gone out as %[1]s, so a file "+
				"of that name may not be the book's. Compare it with `settlebatch orders list --batch %[1]s` before "+
				"you start group %[2]s: an order that is in both batches could be paid twice.",
				file.BatchID, file.Group))
		}
	}
	for _, group := range groups {
		if warning := s.warnIfRunning(ctx, group.Name); warning != "" {
			runbook.Warnings = append(runbook.Warnings, warning)
		}
	}
	return runbook, nil
}

// receiptsWereDeletedUnread reports whether the receipts topic has lost the place up to which the book had read it.
func (s Search) receiptsWereDeletedUnread(ctx context.Context) (deleted bool, err error) {
	topic := s.Settings.ReceiptsTopic
	id, err := s.Cluster.TopicID(ctx, topic)
	if err != nil {
		return false, err
	}
	const anyTopicID = ""
	all, err := store.TopicPositions(ctx, s.Pool, topic, anyTopicID)
	if err != nil {
		return false, err
	}
	onThisTopic, err := store.TopicPositions(ctx, s.Pool, topic, id)
	if err != nil {
		return false, err
	}
	if len(all) > 0 && len(onThisTopic) == 0 {
		return true, nil // The topic has been made again.
	}
	err = s.Cluster.With(ctx, func(client *kafka.Client) error {
		spans, err := client.Spans(topic)
		for partition, span := range spans {
			deleted = deleted || onThisTopic[partition] < span.Oldest
		}
		return err
	})
	return deleted, err
}

// warnIfRunning gives "" for a group that has no members.
func (s Search) warnIfRunning(ctx context.Context, group string) string {
	members, err := s.Cluster.CountMembers(ctx, group)
	switch {
	case err != nil:
		return fmt.Sprintf("Could not check that group %s is stopped: %v.", group, err)
	case members > 0:
		return fmt.Sprintf("Consumers of group %s are running, or were killed just now. If they ran on the restored "+
			"inbox, they may have written a file again: ask your gateway whether it got one twice.", group)
	default:
		return ""
	}
}

func nextSteps(stillFrozen bool, groups []store.LocalGroup, unconfirmedFiles int, forGateways []string) []string {
	var steps []string
	if stillFrozen {
		steps = append(steps, "Deal with each payer that is still frozen, and run take-back again. "+
			"`settlebatch restore check` lists the batches, and docs/restore.md says what to do.")
	}
	if unconfirmedFiles > 0 {
		steps = append(steps, fmt.Sprintf("Before you start consume: %s no receipt. Look for each one's file in the "+
			"output folder, and ask your gateway whether it has taken it. For those that you find, run "+
			"`settlebatch restore delivered BATCH… --group GROUP --reason TEXT`. The others will be written.",
			render.Count(unconfirmedFiles, "batch has", "batches have")))
	}
	for _, group := range groups {
		if group.LostEffects > 0 {
			steps = append(steps, fmt.Sprintf("Group %s has lost the effect of %s with its tables. Before you start "+
				`it, follow "A consumer's own tables" in docs/restore.md.`,
				group.Name, render.Count(group.LostEffects, "batch", "batches")))
		}
	}
	steps = append(steps,
		"Before the next cutoff: cancel or hold again any order that was cancelled or held after the backup.",
		"Pause again whatever was paused after the backup.",
		"Repeat what was done to webhook endpoints after the backup: one that was removed is back, and one that was "+
			"rotated has its old secret.",
		"Run `settlebatch migrate` with today's settings file, as the backup's settings and controls may be older.",
		"Start serve and consume.")
	steps = append(steps, forGateways...)
	return append(steps,
		"Have your clients send again all that they sent after the backup.",
		"Before you requeue any order: read again the bank's files from after the backup, and close each rejected "+
			"order that was closed or replaced after it.",
		"Repeat what else was done after the backup, such as changing participants and revoking keys.")
}
