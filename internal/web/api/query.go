package api

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// The checks in this file keep a parameter from being dropped in silence. A filter would then find other things than
// were asked for, and orders that were sent to be held or tried would be paid.

// checkQuerySyntax refuses a query of which net/url and huma would leave out a part. It first escapes each semicolon,
// which huma takes as text and net/url as a fault.
func checkQuerySyntax(r *http.Request) *problem {
	if r.URL.RawQuery == "" {
		return nil
	}
	r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, ";", "%3B")
	if _, err := url.ParseQuery(r.URL.RawQuery); err != nil {
		const advice = "; URL-encode each value, so that a percent sign is %25"
		return problemAt(http.StatusUnprocessableEntity, "query", err.Error()+advice)
	}
	return nil
}

const givenTwice = "is given twice; it takes one value, so ask once for each"

// differ reports whether a parameter has more than one value. To give the same one twice loses nothing.
func differ(values []string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return value != values[0] })
}

// refuseLostValues refuses a query such as ?payer=A&payer=B, of which huma would take the first, and one such as
// ?dry_run= or ?limit=, which it would take for no parameter at all. Free text, such as a cursor, may be empty.
func refuseLostValues(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	query := r.URL.Query()
	for _, parameter := range ctx.Operation().Parameters {
		name, schema := parameter.Name, parameter.Schema
		if differ(query[name]) && schema.Type != huma.TypeArray {
			writeProblem(w, problemAt(http.StatusUnprocessableEntity, "query."+name, givenTwice))
			return
		}
		needsValue := schema.Type == huma.TypeBoolean || schema.Type == huma.TypeInteger || schema.Enum != nil
		if needsValue && query.Has(name) && query.Get(name) == "" {
			writeProblem(w, problemAt(http.StatusUnprocessableEntity, "query."+name, "is empty"))
			return
		}
	}
	next(ctx)
}

// readIntakeQuery reads ?hold= and refuses ?dry_run=, which are how a file is held or tried. It passes over other
// parameters, as the first release did.
func readIntakeQuery(r *http.Request) (hold bool, _ *problem) {
	if r.URL.RawQuery == "" {
		return false, nil
	}
	query := r.URL.Query()
	dryRun, p := readFlag(query, "dry_run")
	if p != nil {
		return false, p
	}
	if dryRun {
		const advice = "is only for a file, at POST /v1/runs; this route would store the orders, and have them paid"
		return false, problemAt(http.StatusUnprocessableEntity, "query.dry_run", advice)
	}
	return readFlag(query, "hold")
}

// readFlag gives false for a parameter that is not there. It also finds dry_run as dry-run or dryRun.
func readFlag(query url.Values, name string) (bool, *problem) {
	var values []string
	for given := range query {
		if strings.EqualFold(withoutSeparators.Replace(given), withoutSeparators.Replace(name)) {
			values = append(values, query[given]...)
		}
	}
	if len(values) == 0 {
		return false, nil
	}
	if differ(values) {
		return false, problemAt(http.StatusUnprocessableEntity, "query."+name, givenTwice)
	}
	flag, err := strconv.ParseBool(values[0])
	if err != nil {
		return false, problemAt(http.StatusUnprocessableEntity, "query."+name, "must be true or false")
	}
	return flag, nil
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "")
