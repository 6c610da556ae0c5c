package ops

import (
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/format/render"
)

// Paging asks for one page of a list.
type Paging struct {
	// Cursor is the Next of the page before, or empty for the first page.
	Cursor string
	Limit  int
}

// startOfPage checks the limit, and gives the position that the page follows. That of the first page is zero.
func startOfPage[Position any](list cursor.List[Position], paging Paging) (after Position, err error) {
	if paging.Limit < 1 || paging.Limit > MaxPageRows {
		return after, invalid("limit", "must be 1 to %s", render.Number(MaxPageRows))
	}
	if after, err = list.Read(paging.Cursor); err != nil {
		return after, invalid("cursor", "%v", err)
	}
	return after, nil
}
