package console

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

var breakRoutes = []route{
	{"GET /breaks", keys.Inspect, visit.breaks},
	{"GET /breaks/{id}", keys.Inspect, visit.breakPage},
	{"GET /breaks/{id}/preview", keys.Operate, visit.previewResolution},
	{"POST /breaks/{id}", keys.Operate, visit.resolveBreak},
}

type breaksPage struct {
	ops.BreakQueue
	Filter ops.BreakQueueFilter
	Kinds  []string
	// Error is empty unless the filter is not understood.
	Error string
}

// IsNarrowed is true if the filter leaves out some of the breaks in the state that it shows.
func (p breaksPage) IsNarrowed() bool {
	return p.Filter != ops.BreakQueueFilter{Show: p.Filter.Show, OpenOn: p.Filter.OpenOn}
}

func (v visit) breaks() error {
	data := breaksPage{Kinds: bank.Kinds}
	var err error
	if data.Filter, err = v.breakFilter(); err == nil {
		data.BreakQueue, err = v.ops.BreakQueue(v.Context(), v.caller, data.Filter, v.paging())
	}
	if _, isOurs := errors.AsType[*message](err); isOurs || ops.KindOf(err) == ops.Invalid {
		data.Error, v.status = sentence(err.Error()), http.StatusUnprocessableEntity
	} else if err != nil {
		return err
	}
	return v.show("breaks.html", "Breaks", data)
}

func (v visit) breakFilter() (filter ops.BreakQueueFilter, err error) {
	filter = ops.BreakQueueFilter{
		Show:   v.FormValue("show"),
		OpenOn: v.FormValue("open_on"),
		Kind:   v.FormValue("kind"),
		Payer:  v.FormValue("payer"),
	}
	// The addresses /breaks?all and /breaks?blocking are released.
	for _, show := range []string{"blocking", "all"} {
		if v.Form.Has(show) {
			filter.Show = cmp.Or(filter.Show, show)
		}
	}
	for name, id := range map[string]*int64{"file": &filter.FileID, "reading": &filter.ReadingID} {
		if *id, err = strconv.ParseInt(cmp.Or(v.FormValue(name), "0"), 10, 64); err != nil {
			return filter, refuse(http.StatusUnprocessableEntity, "The "+name+" must be given by its number.")
		}
	}
	return filter, nil
}

type breakCasePage struct {
	ops.BreakCase
	Choices []breakChoice
}

// ResolvedOrders names the orders of the resolution in force, or counts them if they are several.
func (p breakCasePage) ResolvedOrders() string {
	if ids := p.InForce.OrderIDs; len(ids) != 1 {
		return render.Count(len(ids), "order", "orders")
	}
	return "order " + p.InForce.OrderIDs[0]
}

func (v visit) breakPage() error {
	id, err := v.numberInPath("break")
	if err != nil {
		return err
	}
	c, err := v.ops.BreakCase(v.Context(), v.caller, id)
	if err != nil {
		return err
	}
	data := breakCasePage{BreakCase: c}
	for _, option := range c.Options {
		data.Choices = append(data.Choices, describeBreakOption(c.Case, option))
	}
	return v.show("break.html", "Break "+strconv.FormatInt(id, 10), data)
}
