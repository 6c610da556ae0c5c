package main

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"

	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

// versionOnPage gives the version that the console's page would show for the order or the break that the input names.
// For one that the book doesn't have, any text will do.
func (tr trial) versionOnPage(in rowInput) string {
	const none = "none"
	ctx := tr.shell.t.Context()
	if in["payer"] != "" {
		order, err := lookup.FindOrder(ctx, tr.Pool, in["payer"], in["id"])
		if !errors.Is(err, lookup.ErrNotFound) {
			tr.Must(err)
		}
		return cmp.Or(order.Version, none)
	}
	id, err := strconv.ParseInt(in["id"], 10, 64)
	if err != nil {
		return none
	}
	version, err := store.BreakVersion(ctx, tr.Pool, id)
	if !errors.Is(err, store.ErrNotFound) {
		tr.Must(err)
	}
	return cmp.Or(version, none)
}

var versionField = regexp.MustCompile(`name="version" value="([^"]+)"`)

// versionInForm gives the version that a page's form carries. For a page with no form, any text will do.
func versionInForm(page string) string {
	if match := versionField.FindStringSubmatch(page); match != nil {
		return match[1]
	}
	return "none"
}
