package lookup

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// maxFilterBytes is above the longest subject that an index can hold.
const maxFilterBytes = 3000

// AuditFilter chooses the entries that match all of its fields, as a person typed them. An empty field matches any.
//
// Only a whole subject has an index. The others scan the record at worst, which docs/month-end.md has timed. More
// indexes would have to be built while a migration kept everyone from adding to the record.
type AuditFilter struct {
	Person, Action, Subject string
	// Period has calendar days, in the first schedule's zone.
	Period
}

// Where gives the filter as a where clause about the table audit, or "" if it chooses every entry.
func (a AuditFilter) Where(ctx context.Context, pool *pgxpool.Pool) (string, store.Args, error) {
	f, err := a.conditions(ctx, pool)
	if err != nil {
		return "", nil, err
	}
	return f.where(), f.args, nil
}

func (a AuditFilter) conditions(ctx context.Context, pool *pgxpool.Pool) (*filter, error) {
	for _, field := range [][2]string{{"person", a.Person}, {"action", a.Action}, {"subject", a.Subject}} {
		if !postgres.Storable(field[1]) {
			return nil, fmt.Errorf("%w: the %s is not text", ErrBadQuery, field[0])
		}
		if len(field[1]) > maxFilterBytes {
			return nil, fmt.Errorf("%w: the %s is longer than %d bytes", ErrBadQuery, field[0], maxFilterBytes)
		}
	}
	f := newFilter()
	if err := f.addDays(ctx, pool, a.Period); err != nil {
		return nil, err
	}
	if action := strings.TrimSpace(a.Action); action != "" {
		f.add("action like any (@actions)", store.Args{"actions": actionPatterns(action)})
	}
	if person := strings.TrimSpace(a.Person); person != "" {
		if err := f.addPerson(ctx, pool, person); err != nil {
			return nil, err
		}
	}
	if subject := strings.TrimSpace(a.Subject); subject != "" {
		if err := f.addSubject(ctx, pool, subject); err != nil {
			return nil, err
		}
	}
	return f, nil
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

// literal keeps a text from having a meaning in a pattern for LIKE.
var literal = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace

// singularAndPlural is there because commands say "orders" and "batches", and most actions "order" and "batch".
func singularAndPlural(noun string) []string {
	forms := []string{noun, noun + "s", noun + "es", strings.TrimSuffix(noun, "s"), strings.TrimSuffix(noun, "es")}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// actionPatterns match an action, which reads as noun.verb, by both words or by either.
func actionPatterns(typed string) (patterns []string) {
	words := strings.Fields(strings.NewReplacer(".", " ", "-", "_").Replace(strings.ToLower(typed)))
	if len(words) == 0 {
		return []string{}
	}
	if words[len(words)-1] == "approve" {
		// That is the command's word. The record's is approval.give.
		return []string{"approval.give"}
	}
	verb := literal(strings.Join(words[1:], "_"))
	if verb == "" {
		verb = "%"
		patterns = append(patterns, "%."+literal(words[0]))
	}
	for _, noun := range singularAndPlural(words[0]) {
		patterns = append(patterns, literal(noun)+"."+verb)
	}
	return patterns
}

// addPerson matches the keys and sign-ins of whoever is meant. It also matches the actor's own name, which is all that
// the record has of a user at a shell, and of anyone in the first release.
func (f *filter) addPerson(ctx context.Context, pool *pgxpool.Pool, typed string) error {
	matches, err := keys.WhoeverIsMeant(ctx, pool, typed)
	if err != nil {
		return err
	}
	people, actors := []string{typed}, []string{}
	for _, match := range matches {
		people = append(people, match.Person)
		actors = append(actors, match.Name)
	}
	name := literal(strings.ToLower(typed))
	// A user at a shell is ana@host, or under sudo "ana as root@host".
	names := []string{name, "%:" + name, "%:" + name + "@%", name + "@%", name + " as %"}
	f.add("(person = any (@people) or (person is null and actor = any (@actors)) or lower(actor) like any (@names))",
		store.Args{"people": people, "actors": actors, "names": names})
	return nil
}

// requestID matches the id of a request for approval.
var requestID = regexp.MustCompile(`^ap-[0-9a-f]{12}$`)

// addSubject matches a subject, which reads as kind:id, by both parts or by either, and an order without its payer.
func (f *filter) addSubject(ctx context.Context, pool *pgxpool.Pool, typed string) error {
	if number, isRun := store.ParseRunID(strings.TrimPrefix(strings.ToLower(typed), store.RunSubject(""))); isRun {
		// An import's subject is its file, and its detail names the run.
		id := store.RunID(number)
		f.add("(subject = @subject or detail ->> 'run' = @run)", store.Args{"subject": store.RunSubject(id), "run": id})
		return nil
	}
	if request := strings.ToLower(typed); requestID.MatchString(request) {
		f.add("detail ->> 'approval' = @request", store.Args{"request": request})
		return nil
	}
	ofSets, err := actionsOnSetsWith(ctx, pool, typed)
	if err != nil {
		return fmt.Errorf("look for the subject among the sets of orders: %w", err)
	}
	// Two orders' ids may differ only in letter case, so a subject that is on record means only itself.
	var isWhole bool
	err = pool.QueryRow(ctx, "select exists (select from settlement.audit where subject = @subject)",
		store.Args{"subject": typed}).Scan(&isWhole)
	if err != nil {
		return fmt.Errorf("look for the subject: %w", err)
	}
	if isWhole {
		f.add("(subject = @subject or id = any (@of_sets))", store.Args{"subject": typed, "of_sets": ofSets})
		return nil
	}
	if len(ofSets) == 0 {
		if ofSets, err = actionsOnSetsWithAnyCase(ctx, pool, typed); err != nil {
			return fmt.Errorf("look for the subject among the sets of orders, in any letter case: %w", err)
		}
	}
	name := literal(strings.ToLower(typed))
	patterns := []string{name, "%:" + name, "order:%/" + name}
	for _, kind := range singularAndPlural(strings.TrimSuffix(strings.ToLower(typed), ":")) {
		patterns = append(patterns, literal(kind)+":%")
	}
	f.add("(lower(subject) like any (@subjects) or id = any (@of_sets))",
		store.Args{"subjects": patterns, "of_sets": ofSets})
	return nil
}

// actionsOnSetsWith gives the ids of the entries that changed an order together with others. The order is written as
// ID, PAYER/ID or order:PAYER/ID.
func actionsOnSetsWith(ctx context.Context, pool *pgxpool.Pool, order string) ([]int64, error) {
	payer, id, _ := strings.Cut(order, "/")
	payer = strings.TrimPrefix(strings.ToUpper(payer), "ORDER:")
	return collect(ctx, pool, pgx.RowTo[int64], `
		-- No index starts with the id, so this hops through the key from one payer to the next.
		with recursive everyone (payer) as (
			select min(payer) from settlement.audit_orders
			union all
			select (select min(payer) from settlement.audit_orders where payer > e.payer)
			from everyone e where payer is not null)
		select audit_id from everyone e,
		lateral (select audit_id from settlement.audit_orders where (payer, id) = (e.payer, @order) offset 0) found
		union all
		select audit_id from settlement.audit_orders where (payer, id) = (@payer, @id)`,
		store.Args{"order": order, "payer": payer, "id": id})
}

// actionsOnSetsWithAnyCase is actionsOnSetsWith for an id in another letter case. No index has that, so it scans.
func actionsOnSetsWithAnyCase(ctx context.Context, pool *pgxpool.Pool, order string) ([]int64, error) {
	return collect(ctx, pool, pgx.RowTo[int64], `
		select audit_id from settlement.audit_orders where @order in (lower(id), lower(payer || '/' || id))`,
		store.Args{"order": strings.TrimPrefix(strings.ToLower(order), "order:")})
}
