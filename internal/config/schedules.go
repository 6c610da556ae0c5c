package config

import (
	"errors"
	"slices"
	"time"

	"example.com/settlebatch/scheduler"
)

const maxSchedules = 32

// schedules reads a list of at least one schedule, each with a name of its own.
func schedules(target *[]scheduler.Definition) setter {
	return func(v value) error {
		err := v.eachItem(maxSchedules, func(item value) error {
			definition, err := readSchedule(item)
			if err != nil {
				return err
			}
			sameName := func(other scheduler.Definition) bool { return other.Name == definition.Name }
			if slices.ContainsFunc(*target, sameName) {
				return item.at("name").errorf("there is already a schedule named %q", definition.Name)
			}
			*target = append(*target, definition)
			return nil
		})
		if err != nil {
			return err
		}
		if len(*target) == 0 {
			return v.errorf("list at least one, or leave the setting out to keep the book's schedules")
		}
		return nil
	}
}

// readSchedule lets the scheduler judge the schedule, and places its error on the line of the setting at fault.
func readSchedule(v value) (scheduler.Definition, error) {
	var d scheduler.Definition
	read := section(fields{
		"name":            text(&d.Name),
		"timezone":        text(&d.Timezone),
		"calendar":        text(&d.Calendar),
		"format":          text(&d.Format),
		"holidays":        texts(&d.Holidays),
		"cutoffs":         texts(&d.Cutoffs),
		"late_limit":      timeSpan(&d.LateLimit, time.Second, 31*day),
		"paying_group":    text(&d.PayingGroup),
		"required_groups": groups(&d.RequiredGroups),
		"lead_days": func(v value) error {
			d.LeadDays = new(int)
			return integer(d.LeadDays, 0, scheduler.MaxLeadDays)(v)
		},
		"sepa":  section(fields{"single_booking": boolean(&d.SEPA.SingleBooking)}),
		"nacha": nachaSettings(&d.NACHA),
	})
	if err := read(v); err != nil {
		return scheduler.Definition{}, err
	}
	schedule, err := scheduler.Parse(d)
	if refused, ok := errors.AsType[*scheduler.FieldError](err); ok {
		return scheduler.Definition{}, v.at(refused.Field).errorf("%w", refused.Err)
	}
	if err != nil {
		return scheduler.Definition{}, v.errorf("%w", err)
	}
	return schedule.Definition(), nil
}

func nachaSettings(n *scheduler.NACHA) setter {
	return section(fields{
		"sec_code":         text(&n.SECCode),
		"description":      text(&n.Description),
		"offset":           boolean(&n.Offset),
		"destination":      text(&n.Destination),
		"destination_name": text(&n.DestinationName),
		"origin":           text(&n.Origin),
	})
}
