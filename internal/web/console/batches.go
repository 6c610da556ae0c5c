package console

import (
	"net/http"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/standing"
	"example.com/settlebatch/settlement"
)

var batchRoutes = []route{
	{"GET /batches", keys.Inspect, visit.batches},
	{"GET /batches/{id}", keys.Inspect, visit.batch},
}

var batchStatuses = []settlement.Status{
	settlement.Batched,
	settlement.Published,
	settlement.Consumed,
	settlement.Settled,
	settlement.PartlyRejected,
	settlement.Rejected,
}

type batchesPage struct {
	lookup.BatchPage
	Payer  payerChoice
	Filter ops.BatchFilter
	// FilterFault says why the filter was not understood.
	FilterFault string
	IsFiltered  bool
	// Statuses are the choices for the filter.
	Statuses []batchStatusChoice
}

type batchStatusChoice struct{ Value, Name string }

func (v visit) batches() error {
	var data batchesPage
	for _, status := range batchStatuses {
		data.Statuses = append(data.Statuses, batchStatusChoice{string(status), strings.ToLower(words(status))})
	}
	err := v.findBatches(&data)
	if ops.KindOf(err) == ops.Invalid {
		fault := strings.TrimPrefix(err.Error(), lookup.ErrBadQuery.Error()+": ")
		v.status, data.FilterFault = http.StatusUnprocessableEntity, sentence(fault)
	} else if err != nil {
		return err
	}
	return v.show("batches.html", "Batches", data)
}

func (v visit) findBatches(data *batchesPage) (err error) {
	typed := func(name string) string { return strings.TrimSpace(v.FormValue(name)) }
	data.Filter = ops.BatchFilter{
		Status:   strings.ToUpper(typed("status")),
		Currency: typed("currency"),
		Schedule: typed("schedule"),
		From:     typed("from"),
		To:       typed("to"),
	}
	if text := typed("unanswered"); text != "" {
		if data.Filter.Unanswered, err = strconv.ParseBool(text); err != nil {
			return &ops.FieldError{Kind: ops.Invalid, Field: "unanswered", Reason: "must be true or false"}
		}
	}
	if data.Payer, err = v.choosePayer(); err != nil || data.Payer.IsUnsettled() {
		return err
	}
	data.Filter.Payer = data.Payer.Code
	data.IsFiltered = data.Filter != ops.BatchFilter{}
	data.Filter.Cursor, data.Filter.Limit = v.FormValue("cursor"), pageRows
	data.BatchPage, err = v.ops.Batches(v.Context(), v.caller, data.Filter)
	return err
}

type batchPage struct {
	Batch  lookup.BatchDetail
	Stands standing.Standing
	Orders lookup.OrderPage
}

func (v visit) batch() error {
	batch, err := v.ops.Batch(v.Context(), v.caller, v.PathValue("id"))
	if err != nil {
		return err
	}
	data := batchPage{Batch: batch}
	if data.Stands, err = v.ops.BatchStanding(v.Context(), v.caller, batch.Batch); err != nil {
		return err
	}
	filter := ops.OrderFilter{SetFilter: ops.SetFilter{Batch: &batch.ID}}
	if data.Orders, err = v.ops.Orders(v.Context(), v.caller, filter, v.paging()); err != nil {
		return err
	}
	return v.show("batch.html", "Batch "+batch.ID, data)
}
