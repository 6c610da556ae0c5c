package lookup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/auditwords"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
)

// maxFilterBytes is above the longest subject that an index can hold.
const maxFilterBytes = 3000

// AuditFilter chooses the entries that match all of its fields, as a person typed them. An empty field matches any.
type AuditFilter struct {
	Person, Action, Subject string
	// Kind is the name of one of auditwords.Kinds.
	Kind  string
	Payer string
	// Period has calendar days, in the first schedule's zone.
	Period
}

// Source gives SQL for the entries that the filter chooses, to follow "from".
func (a AuditFilter) Source(ctx context.Context, pool *pgxpool.Pool) (string, store.Args, error) {
	search, err := a.search(ctx, pool)
	if err != nil {
		return "", nil, err
	}
	source, args := search.source("")
	return source, args, nil
}

// auditSearch is an AuditFilter in the terms of the index audit_by_tag. The function settlement.audit_tags, in the
// migration 00039_audit_filters.sql, says which tags an entry has.
type auditSearch struct {
	// tags has lists, of each of which an entry must have one.
	tags [][]string
	// days and subject have the conditions that no tag expresses.
	days, subject *filter
	zone          *time.Location
}

// tag cuts a value as the index does.
func tag(name, value string) string { return fmt.Sprintf("%s:%.300s", name, value) }

func tags(name string, values ...string) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = tag(name, value)
	}
	return list
}

func (s *auditSearch) requireOneOf(lists ...[]string) {
	s.tags = append(s.tags, append([]string{}, slices.Concat(lists...)...))
}

// source gives SQL to follow "from", which ends in a where clause. If the search has tags, the entries must also have
// the tag narrowing, unless that is empty.
func (s *auditSearch) source(narrowing string) (string, store.Args) {
	table, args := "settlement.audit", store.Args{}
	if len(s.tags) > 0 {
		lists := s.tags
		if narrowing != "" {
			// It goes first, since the index looks at a list only for the entries that have passed those before it.
			lists = slices.Concat([][]string{{narrowing}}, lists)
		}
		tagged := newFilter()
		for i, list := range lists {
			name := fmt.Sprint("tags", i)
			tagged.add("settlement.audit_tags(id, actor, person, action, subject, detail) && @"+name+"::text[]",
				store.Args{name: list})
		}
		// "offset 0" keeps the planner from choosing another index, and then working out the tags of each row.
		table, args = "(select * from settlement.audit"+tagged.where()+" offset 0) tagged", tagged.args
	}
	maps.Copy(args, s.days.args)
	maps.Copy(args, s.subject.args)
	conditions := slices.Concat([]string{"true"}, s.days.conditions, s.subject.conditions)
	return table + " where " + strings.Join(conditions, " and "), args
}

func (a AuditFilter) search(ctx context.Context, pool *pgxpool.Pool) (*auditSearch, error) {
	for _, field := range [][2]string{{"person", a.Person}, {"action", a.Action}, {"subject", a.Subject}} {
		if !postgres.Storable(field[1]) {
			return nil, fmt.Errorf("%w: the %s is not text", ErrBadQuery, field[0])
		}
		if len(field[1]) > maxFilterBytes {
			return nil, fmt.Errorf("%w: the %s is longer than %d bytes", ErrBadQuery, field[0], maxFilterBytes)
		}
	}
	schedules, _, err := scheduler.Load(ctx, pool)
	if err != nil {
		return nil, err
	}
	s := &auditSearch{days: newFilter(), subject: newFilter(), zone: schedules[0].Location()}
	if err := s.days.addDays(ctx, pool, a.Period); err != nil {
		return nil, err
	}
	s.addAction(strings.TrimSpace(a.Action))
	if err := s.addKind(strings.TrimSpace(a.Kind)); err != nil {
		return nil, err
	}
	if err := s.addPayer(strings.TrimSpace(a.Payer)); err != nil {
		return nil, err
	}
	if err := s.addPerson(ctx, pool, strings.TrimSpace(a.Person)); err != nil {
		return nil, err
	}
	return s, s.addSubject(ctx, pool, strings.TrimSpace(a.Subject))
}

func (f *filter) addDays(ctx context.Context, pool *pgxpool.Pool, period Period) error {
	first, last, err := period.Dates()
	if err != nil || period == (Period{}) {
		return err
	}
	schedules, _, err := scheduler.Load(ctx, pool)
	if err != nil {
		return err
	}
	midnight := func(date string, daysLater int) time.Time {
		day, _ := time.Parse(time.DateOnly, date) // Dates wrote it.
		return time.Date(day.Year(), day.Month(), day.Day()+daysLater, 0, 0, 0, 0, schedules[0].Location())
	}
	if first != "" {
		f.add("at >= @from", store.Args{"from": midnight(first, 0)})
	}
	if last != "" {
		f.add("at < @until", store.Args{"until": midnight(last, 1)})
	}
	return nil
}

// singularAndPlural is there because commands say "orders" and "batches", and most actions "order" and "batch".
func singularAndPlural(noun string) []string {
	forms := []string{noun, noun + "s", noun + "es", strings.TrimSuffix(noun, "s"), strings.TrimSuffix(noun, "es")}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// addAction matches an action, which reads as noun.verb, by both words or by either.
func (s *auditSearch) addAction(typed string) {
	if typed == "" {
		return
	}
	words := strings.Fields(strings.NewReplacer(".", " ", "-", "_").Replace(strings.ToLower(typed)))
	switch {
	case len(words) == 0:
		s.requireOneOf()
	case words[len(words)-1] == "approve":
		// That is the command's word. The record's is approval.give.
		s.requireOneOf(tags("action", "approval.give"))
	case len(words) == 1:
		s.requireOneOf(tags("verb", words[0]), tags("noun", singularAndPlural(words[0])...))
	default:
		var actions []string
		for _, noun := range singularAndPlural(words[0]) {
			actions = append(actions, noun+"."+strings.Join(words[1:], "_"))
		}
		s.requireOneOf(tags("action", actions...))
	}
}

func (s *auditSearch) addKind(typed string) error {
	if typed == "" {
		return nil
	}
	var names []string
	for _, kind := range auditwords.Kinds {
		if slices.Contains(singularAndPlural(strings.ToLower(typed)), kind.Name) {
			s.requireOneOf(tags("action", kind.Actions()...))
			return nil
		}
		names = append(names, kind.Name)
	}
	return fmt.Errorf("%w: the kind %.40q is none of %s", ErrBadQuery, typed, strings.Join(names, ", "))
}

func (s *auditSearch) addPayer(typed string) error {
	if typed == "" {
		return nil
	}
	payer, err := settlement.NormalizePayer(typed)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBadQuery, err)
	}
	s.requireOneOf(tags("payer", payer))
	return nil
}

// addPerson matches the keys and sign-ins of whoever is meant. It also matches the actor's own name, which is all that
// the record has of a user at a shell, and of anyone in the first release.
func (s *auditSearch) addPerson(ctx context.Context, pool *pgxpool.Pool, typed string) error {
	if typed == "" {
		return nil
	}
	matches, err := keys.WhoeverIsMeant(ctx, pool, typed)
	if err != nil {
		return err
	}
	people := []string{typed}
	for _, match := range matches {
		// An entry that has no person is tagged with its actor instead.
		people = append(people, match.Person, match.Name)
	}
	s.requireOneOf(tags("person", people...), tags("who", strings.ToLower(typed)))
	return nil
}
