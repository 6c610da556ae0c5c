package ops

import (
	"slices"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/scheduler"
)

const (
	maxCutoffs = 10_000
	// lastYear is the last that RFC 3339 can write.
	lastYear = 9999
)

// CutoffQuery asks for the cutoffs to come.
type CutoffQuery struct {
	// From is an RFC 3339 time to start after, or a date to start on in each schedule's zone. Empty means now.
	From  string
	Count int
	// Schedule is empty for all of them.
	Schedule string
}

// Cutoff is one time at which a schedule closes a window.
type Cutoff struct {
	Schedule     string    `json:"schedule"`
	Cutoff       time.Time `json:"cutoff"`
	Timezone     string    `json:"timezone"`
	BusinessDate string    `json:"business_date"`
	Format       string    `json:"format,omitempty"`
	PayingGroup  string    `json:"paying_group,omitempty"`
	// RequiredGroups is left out if the schedule goes by the book's.
	RequiredGroups []string `json:"required_groups,omitzero"`
}

// Check returns an error if the query makes no sense. It needs no connection.
func (q CutoffQuery) Check() error {
	if q.Count < 1 || q.Count > maxCutoffs {
		return invalid("count", "must be 1 to %s", render.Number(maxCutoffs))
	}
	_, err := q.start(time.Time{}, time.UTC)
	return err
}

// Choose gives the schedules that the query is about.
func (q CutoffQuery) Choose(schedules []*scheduler.Schedule) ([]*scheduler.Schedule, error) {
	if q.Schedule == "" {
		return schedules, nil
	}
	only, err := scheduler.Find(schedules, q.Schedule)
	return []*scheduler.Schedule{only}, err
}

// Cutoffs answers the query from a book's schedules or a file's, the earliest cutoff first.
func (q CutoffQuery) Cutoffs(schedules []*scheduler.Schedule, now time.Time) ([]Cutoff, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	schedules, err := q.Choose(schedules)
	if err != nil {
		return nil, err
	}
	cutoffs := []Cutoff{}
	for _, s := range schedules {
		start, err := q.start(now, s.Location())
		if err != nil {
			return nil, err
		}
		cutoffs = append(cutoffs, cutoffsAfter(s, start, q.Count)...)
	}
	slices.SortStableFunc(cutoffs, func(a, b Cutoff) int { return a.Cutoff.Compare(b.Cutoff) })
	return cutoffs[:min(len(cutoffs), q.Count)], nil
}

// start is the time after which cutoffs are listed.
func (q CutoffQuery) start(now time.Time, zone *time.Location) (time.Time, error) {
	if q.From == "" {
		return now, nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, q.From, zone); err == nil {
		return day.Add(-time.Nanosecond), nil // A cutoff at midnight belongs to the day.
	}
	if at, err := time.Parse(time.RFC3339, q.From); err == nil {
		return at, nil
	}
	const examples = "a time such as 2026-12-28T10:00:00Z nor a date such as 2026-12-28"
	return time.Time{}, invalid("from", "%.60q is neither %s", q.From, examples)
}

func cutoffsAfter(s *scheduler.Schedule, at time.Time, count int) []Cutoff {
	var cutoffs []Cutoff
	definition := s.Definition()
	for range count {
		at = s.Next(at)
		if at.IsZero() || at.Year() > lastYear {
			break
		}
		cutoffs = append(cutoffs, Cutoff{
			Schedule:       definition.Name,
			Cutoff:         at,
			Timezone:       s.Location().String(),
			BusinessDate:   s.BusinessDate(at),
			Format:         definition.Format,
			PayingGroup:    definition.PayingGroup,
			RequiredGroups: definition.RequiredGroups,
		})
	}
	return cutoffs
}
