package reconfigure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// The groups that a batch waits for depend on the book's list, its schedule's, and every paying group. So we don't
// compare settings: we ask the book what batches wait for now, and what they would wait for after the change.

// without gives the groups that are not among the others.
func without(groups, others []string) []string {
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return slices.Contains(others, group) })
}

// nextBatches is the assignment that a schedule gives its batches.
func nextBatches(schedule scheduler.Definition) store.Assignment {
	return store.Assignment{Schedule: schedule.Name, PayingGroup: schedule.PayingGroup}
}

// nextBatchesBefore is the same before the change. A new schedule is compared with one that has no setting of its own.
func (c Change) nextBatchesBefore(name string) store.Assignment {
	before, _ := c.Before.schedule(name)
	return store.Assignment{Schedule: name, PayingGroup: before.PayingGroup}
}

// changesGroupsOf reports whether the schedule's paying group or its own list changes.
func (c Change) changesGroupsOf(name string) bool {
	before, _ := c.Before.schedule(name)
	after, _ := c.After.schedule(name)
	// A list that is empty differs from one that is left out.
	return before.PayingGroup != after.PayingGroup || !reflect.DeepEqual(before.RequiredGroups, after.RequiredGroups)
}

func (c Change) changesGroups() bool {
	changes := func(schedule scheduler.Definition) bool { return c.changesGroupsOf(schedule.Name) }
	return !slices.Equal(c.Before.Settings.RequiredGroups, c.After.Settings.RequiredGroups) ||
		slices.ContainsFunc(slices.Concat(c.Before.Schedules, c.After.Schedules), changes)
}

// awaited has the required groups of some assignments.
type awaited map[store.Assignment][]string

func readAwaited(ctx context.Context, tx pgx.Tx, assignments []store.Assignment) (awaited, error) {
	groups := awaited{}
	for _, assignment := range assignments {
		var err error
		if groups[assignment], err = store.RequiredGroups(ctx, tx, assignment); err != nil {
			return nil, err
		}
	}
	return groups, nil
}

// readAwaitedAfter stores the new groups and schedules under a savepoint, to which it then rolls back.
func (s *survey) readAwaitedAfter(ctx context.Context, assignments []store.Assignment) (groups awaited, err error) {
	trial, err := s.tx.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, trial.Rollback(ctx)) }()
	settings := s.Before.Settings
	settings.RequiredGroups = append([]string{}, s.After.Settings.RequiredGroups...)
	if err := store.SaveSettings(ctx, trial, settings); err != nil {
		return nil, err
	}
	var names []string
	for position, schedule := range s.After.Schedules {
		if err := store.SaveSchedule(ctx, trial, schedule.Name, position, schedule.Timezone, schedule); err != nil {
			return nil, err
		}
		names = append(names, schedule.Name)
	}
	if _, err := store.RemoveSchedulesExcept(ctx, trial, names); err != nil {
		return nil, err
	}
	return readAwaited(ctx, trial, assignments)
}

func (s *survey) changedGroups(ctx context.Context) error {
	if !s.changesGroups() {
		return nil
	}
	closed, err := store.UnconfirmedAssignments(ctx, s.tx)
	if err != nil {
		return err
	}
	assignments := slices.Clone(closed)
	for _, schedule := range s.After.Schedules {
		assignments = append(assignments, s.nextBatchesBefore(schedule.Name), nextBatches(schedule))
	}
	before, err := readAwaited(ctx, s.tx, assignments)
	if err != nil {
		return err
	}
	after, err := s.readAwaitedAfter(ctx, assignments)
	if err != nil {
		return err
	}
	if err := s.eachDifference(ctx, closed, before, after, s.removedGroup); err != nil {
		return err
	}
	if err := s.eachDifference(ctx, closed, after, before, s.addedGroup); err != nil {
		return err
	}
	return s.filesNoLongerAwaited(ctx, before, after)
}

// eachDifference visits each group that some of the assignments have in one case but not in the other, with those.
func (s *survey) eachDifference(
	ctx context.Context, assignments []store.Assignment, one, other awaited,
	visit func(ctx context.Context, group string, among []store.Assignment) error,
) error {
	byGroup := map[string][]store.Assignment{}
	for _, assignment := range assignments {
		for _, group := range without(one[assignment], other[assignment]) {
			byGroup[group] = append(byGroup[group], assignment)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		if err := visit(ctx, group, byGroup[group]); err != nil {
			return err
		}
	}
	return nil
}

// settingOf names the setting by which a group comes or goes.
func (s *survey) settingOf(group string) string {
	wasListed := slices.Contains(s.Before.Settings.RequiredGroups, group)
	if wasListed != slices.Contains(s.After.Settings.RequiredGroups, group) {
		return "reconcile.required_groups"
	}
	return "schedules"
}

func (s *survey) removedGroup(ctx context.Context, group string, among []store.Assignment) error {
	waiting, err := store.BatchesAwaitingGroup(ctx, s.tx, group, among)
	if err != nil || waiting.Count == 0 {
		return err
	}
	s.add(s.settingOf(group),
		fmt.Sprintf("Group %s has not confirmed %s, which would count as delivered without it.",
			group, batches(waiting)),
		"Let the group catch up first; `settlebatch reconcile` says what it waits for.")
	return nil
}

// addedGroup matters most where no group was required, since no batch became CONSUMED in all that time.
func (s *survey) addedGroup(ctx context.Context, group string, among []store.Assignment) error {
	answered, err := store.AnsweredBatchesAwaitingGroup(ctx, s.tx, group, among)
	if err != nil || answered.Count == 0 {
		return err
	}
	s.add(s.settingOf(group),
		fmt.Sprintf("Group %s would be sent %s that the bank has answered for already.", group, batches(answered)),
		"Make sure that the group pays none of them again.")
	return nil
}

// filesNoLongerAwaited is about the batches to come. One with a paying group always waits for its file.
func (s *survey) filesNoLongerAwaited(ctx context.Context, before, after awaited) error {
	for _, schedule := range s.After.Schedules {
		old, existed := s.Before.schedule(schedule.Name)
		bringsOwnList := !existed && schedule.RequiredGroups != nil
		if schedule.PayingGroup != "" || bringsOwnList {
			continue
		}
		next := nextBatches(schedule)
		awaitedBefore := before[s.nextBatchesBefore(schedule.Name)]
		lost, gained := without(awaitedBefore, after[next]), without(after[next], awaitedBefore)
		if slices.Contains(lost, old.PayingGroup) && len(gained) == 0 {
			s.add("schedules",
				fmt.Sprintf("Schedule %s would wait for no group in place of %s, so a batch could count as delivered "+
					"with no file.", schedule.Name, old.PayingGroup),
				"Put the group that is to write its files in its required_groups.")
			continue
		}
		for _, group := range lost {
			writesFiles, err := s.writesFiles(ctx, group, next)
			if err != nil {
				return err
			}
			if writesFiles {
				s.add(s.settingOf(group),
					fmt.Sprintf("Group %s writes files, so a batch of schedule %s could count as delivered with "+
						"no file.", group, schedule.Name),
					"Keep it on the list for as long as the bank gets its files.")
			}
		}
	}
	return nil
}

// writesFiles can't see the folder of a group with a database of its own, so it also goes by `consume`'s default name.
func (s *survey) writesFiles(ctx context.Context, group string, assignment store.Assignment) (bool, error) {
	folders, err := store.FoldersTaking(ctx, s.tx, assignment)
	if err != nil || slices.Contains(folders, group) {
		return err == nil, err
	}
	if group != consumer.DefaultGroup {
		return false, nil
	}
	place, err := store.FindInbox(ctx, s.tx, group)
	return place == store.InboxElsewhere, err
}
