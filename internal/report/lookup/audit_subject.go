package lookup

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
)

// requestID matches the id of a request for approval.
var requestID = regexp.MustCompile(`^ap-[0-9a-f]{12}$`)

// literal keeps a text from having a meaning in a pattern for LIKE.
var literal = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace

// addSubject matches a subject, which reads as kind:id, by both parts or by either, and an order without its payer.
// The tags find all that has the id or the kind, and a condition then keeps what was meant.
func (s *auditSearch) addSubject(ctx context.Context, pool *pgxpool.Pool, typed string) error {
	if typed == "" {
		return nil
	}
	lower := strings.ToLower(typed)
	if number, isRun := store.ParseRunID(strings.TrimPrefix(lower, store.RunSubject(""))); isRun {
		// An import's subject is its file, and its detail names the run.
		id := store.RunID(number)
		s.requireOneOf(tags("name", strings.ToLower(id)))
		s.subject.add("(subject = @subject or detail ->> 'run' = @run)",
			store.Args{"subject": store.RunSubject(id), "run": id})
		return nil
	}
	if requestID.MatchString(lower) {
		s.requireOneOf(tags("name", lower))
		s.subject.add("detail ->> 'approval' = @request", store.Args{"request": lower})
		return nil
	}
	// Two orders' ids may differ only in letter case, so a subject that is on record means only itself.
	var isWhole bool
	err := pool.QueryRow(ctx, `
		select exists (select from (select from settlement.audit where subject = @subject order by id limit 1) first)`,
		store.Args{"subject": typed}).Scan(&isWhole)
	if err != nil {
		return fmt.Errorf("look for the subject: %w", err)
	}
	ofSets, err := actionsOnSetsWith(ctx, pool, typed, isWhole)
	if err != nil {
		return fmt.Errorf("look for the subject among the sets of orders: %w", err)
	}
	_, afterKind, _ := strings.Cut(lower, ":")
	_, afterPayer, _ := strings.Cut(lower, "/")
	candidates := tags("name", lower, afterKind, afterPayer)
	for _, id := range ofSets {
		candidates = append(candidates, fmt.Sprint("entry:", id))
	}
	if isWhole {
		s.requireOneOf(candidates)
		s.subject.add("(subject = @subject or id = any (@of_sets))", store.Args{"subject": typed, "of_sets": ofSets})
		return nil
	}
	kinds := singularAndPlural(strings.TrimSuffix(lower, ":"))
	patterns := []string{literal(lower), "%:" + literal(lower), "order:%/" + literal(lower)}
	for _, kind := range kinds {
		patterns = append(patterns, literal(kind)+":%")
	}
	s.requireOneOf(candidates, tags("kind", kinds...))
	s.subject.add("(lower(subject) like any (@subjects) or id = any (@of_sets))",
		store.Args{"subjects": patterns, "of_sets": ofSets})
	return nil
}

// actionsOnSetsWith gives the ids of the entries that changed an order together with others. The order is written as
// ID, PAYER/ID or order:PAYER/ID. If none has that very id, one in another letter case will do, unless exactly is true.
func actionsOnSetsWith(ctx context.Context, pool *pgxpool.Pool, order string, exactly bool) ([]int64, error) {
	payer, id, _ := strings.Cut(order, "/")
	payer = strings.TrimPrefix(strings.ToUpper(payer), "ORDER:")
	return collect(ctx, pool, pgx.RowTo[int64], `
		with in_any_case as (
			select audit_id, id = @order as is_exact from settlement.audit_orders
			where lower(id) = lower(@order::text collate "C")
			union all
			select audit_id, id = @id from settlement.audit_orders
			where lower(id) = lower(@id::text collate "C") and payer = @payer)
		select audit_id from in_any_case
		where is_exact or not (@exactly or exists (select from in_any_case where is_exact))`,
		store.Args{"order": order, "payer": payer, "id": id, "exactly": exactly})
}
