package reconfigure

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// Warnings gives what is still to be done at the consumers, for the schedules whose groups have changed. Ask once the
// change is stored. They need no confirmation, since a consumer can be started for a schedule only after that.
//
// It also warns of rules for a payer that the directory lacks, which may be misspelt or yet to be loaded, and
// that events have been turned off.
func (c Change) Warnings(ctx context.Context, tx pgx.Tx) ([]Consequence, error) {
	s := survey{Change: c, tx: tx}
	for _, schedule := range c.After.Schedules {
		if !c.changesGroupsOf(schedule.Name) {
			continue
		}
		if err := s.consumersOf(ctx, schedule); err != nil {
			return nil, fmt.Errorf("look at the consumers of schedule %s: %w", schedule.Name, err)
		}
	}
	if err := s.unknownPayers(ctx); err != nil {
		return nil, fmt.Errorf("look for the payers of controls.payers: %w", err)
	}
	if c.After.EventsOff && !c.Before.EventsOff {
		s.add("events.enabled", "Events are now off, so no reader, webhook or topic will hear of any change.",
			"Tell their owners. What happens while events are off is never recorded later.")
	}
	return s.found, nil
}

func (s *survey) unknownPayers(ctx context.Context) error {
	if len(s.After.Controls.Payers) == 0 {
		return nil
	}
	unknown, err := store.PayersNotInDirectory(ctx, s.tx, slices.Collect(maps.Keys(s.After.Controls.Payers)))
	for _, payer := range unknown {
		s.add("controls.payers."+payer,
			fmt.Sprintf("controls.payers has rules for %s, which is not in the directory of participants.", payer),
			"Check its spelling, since a payer whose code is misspelt there has only the rules for all payers.")
	}
	return err
}

func (s *survey) consumersOf(ctx context.Context, schedule scheduler.Definition) error {
	required, err := store.RequiredGroups(ctx, s.tx, nextBatches(schedule))
	if err != nil {
		return err
	}
	folders, err := store.FoldersTaking(ctx, s.tx, nextBatches(schedule))
	if err != nil {
		return err
	}
	for _, group := range without(folders, required) {
		s.add("schedules",
			fmt.Sprintf("Group %s is not required for schedule %s, but writes its files too.", group, schedule.Name),
			"If the bank gets that group's files, give the schedule a paying_group, "+
				"or start the group's consumers with --schedule.")
	}
	for _, group := range required {
		hasFolder, err := store.GroupHasFolder(ctx, s.tx, group)
		if err != nil {
			return err
		}
		if hasFolder && !slices.Contains(folders, group) {
			s.add("schedules",
				fmt.Sprintf("Schedule %s waits for group %s, which doesn't take it.", schedule.Name, group),
				"Start the group's consumers with --schedule "+schedule.Name+" as well, before the next cutoff.")
		}
	}
	if schedule.PayingGroup == s.nextBatchesBefore(schedule.Name).PayingGroup || schedule.PayingGroup == "" {
		return nil
	}
	return s.newPayingGroup(ctx, schedule, required)
}

// newPayingGroup warns of what the book can't check: a name's spelling, and the consumers with a database of their own.
func (s *survey) newPayingGroup(ctx context.Context, schedule scheduler.Definition, required []string) error {
	for _, group := range append(without(required, []string{consumer.DefaultGroup}), consumer.DefaultGroup) {
		place, err := store.FindInbox(ctx, s.tx, group)
		if err != nil {
			return err
		}
		isPaying := group == schedule.PayingGroup
		if isPaying && place == store.InboxUnknown {
			s.add("schedules",
				fmt.Sprintf("Only group %s will pay the next batches of schedule %s, and it has never run.",
					group, schedule.Name),
				"Check its name, and start it before the next cutoff.")
		}
		if !isPaying && place == store.InboxElsewhere {
			s.add("schedules",
				fmt.Sprintf("Group %s has a database of its own, so the book can't keep it from paying the batches "+
					"of schedule %s beside group %s.", group, schedule.Name, schedule.PayingGroup),
				elsewhereAdvice(group))
		}
	}
	return nil
}

func elsewhereAdvice(group string) string {
	const upgrade = "If it writes files, upgrade every `consume` of it before the next cutoff"
	if group == consumer.DefaultGroup {
		return upgrade + "."
	}
	return upgrade + ", and leave it out of the schedule's required_groups."
}
