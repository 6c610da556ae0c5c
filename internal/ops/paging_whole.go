package ops

import (
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/cursor"
)

// pager cuts a page out of a list that is read whole: a short one, such as the keys or the work that is open, or one
// that comes from a topic.
type pager struct {
	list  cursor.List[string]
	after string
	limit int
}

// newPager checks the paging, so call it before the list is read.
func newPager(paging Paging, name string, filters ...any) (pager, error) {
	list := cursor.For[string](name, filters...)
	after, err := startOfPage(list, paging)
	return pager{list: list, after: after, limit: paging.Limit}, err
}

// cutPage gives the page's rows in the order of their keys, which must differ, and the cursor of the next page if
// there is one.
func cutPage[Row any](p pager, all []Row, key func(Row) string) (rows []Row, next string) {
	rows = []Row{}
	for _, row := range all {
		if key(row) > p.after {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return strings.Compare(key(a), key(b)) })
	if len(rows) <= p.limit {
		return rows, ""
	}
	return rows[:p.limit], p.list.After(key(rows[p.limit-1]))
}
