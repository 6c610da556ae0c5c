package console

import (
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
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
	// Payer and Status are the filter that is in force, and Statuses are the choices for it.
	Payer    string
	Status   settlement.Status
	Statuses []settlement.Status
}

func (v visit) batches() error {
	data := batchesPage{Status: settlement.Status(v.FormValue("status")), Statuses: batchStatuses}
	// Text that is no payer's code filters nothing, and the form comes back without it.
	if payer, err := settlement.NormalizePayer(v.FormValue("payer")); err == nil {
		data.Payer = payer
	}
	var err error
	data.BatchPage, err = v.ops.Batches(v.Context(), v.caller, ops.BatchFilter{
		Payer:  data.Payer,
		Status: string(data.Status),
		Cursor: v.FormValue("cursor"),
		Limit:  pageRows,
	})
	if err != nil {
		return err
	}
	return v.show("batches.html", "Batches", data)
}

type batchPage struct {
	Batch  lookup.BatchDetail
	Orders lookup.OrderPage
}

func (v visit) batch() error {
	batch, err := v.ops.Batch(v.Context(), v.caller, v.PathValue("id"))
	if err != nil {
		return err
	}
	filter := ops.OrderFilter{SetFilter: ops.SetFilter{Batch: &batch.ID}}
	orders, err := v.ops.Orders(v.Context(), v.caller, filter, ops.Paging{Limit: pageRows})
	if err != nil {
		return err
	}
	return v.show("batch.html", "Batch "+batch.ID, batchPage{Batch: batch, Orders: orders})
}
