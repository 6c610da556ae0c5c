package console

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement"
)

// templateFuncs are the functions that templates can call.
var templateFuncs = template.FuncMap{
	"money":           settlement.FormatAmount,
	"figure":          figure,
	"count":           count,
	"age":             age,
	"until":           until,
	"words":           words,
	"statusMark":      statusMark,
	"statusMeaning":   statusMeaning,
	"once":            onceInput,
	"stylesheetURL":   func() string { return stylesheetURL },
	"link":            link,
	"splitCommands":   splitCommands,
	"orderURL":        orderURL,
	"reasonMaxLength": reasonMaxLength,
}

// figure writes an amount without its currency, for a table that names the currency elsewhere.
func figure(decimal string) string {
	return strings.TrimSpace(settlement.FormatAmount(decimal, ""))
}

func count(number any) (string, error) {
	switch number := number.(type) {
	case int:
		return render.Number(number), nil
	case int64:
		return render.Number(number), nil
	default:
		return "", fmt.Errorf("a count must be an int or an int64, not %T", number)
	}
}

func age(seconds int64) string { return render.Age(time.Duration(seconds) * time.Second) }

func until(from, to time.Time) string { return render.Age(to.Sub(from)) }

// words writes a name such as amount_differs as "amount differs".
func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

// link makes an address from a path and a query, given as name, value, name, value. Empty values are left out.
func link(path string, query ...any) string {
	values := url.Values{}
	for pair := range slices.Chunk(query, 2) {
		if value := fmt.Sprint(pair[1]); value != "" {
			values.Add(fmt.Sprint(pair[0]), value)
		}
	}
	return withQuery(path, values)
}

func withQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// orderURL names the order in its query, since a browser would take the id ".." for part of a path.
func orderURL(payer, id string) string {
	return "/order?" + url.Values{"payer": {payer}, "id": {id}}.Encode()
}

// reasonMaxLength is the maxlength of a reason's field. A browser counts in UTF-16, where the characters of some
// scripts count as two, so the field has room for twice the limit. The server applies the limit itself.
func reasonMaxLength() int { return 2 * ops.MaxReasonLength }
