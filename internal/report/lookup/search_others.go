package lookup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/search"
	"example.com/settlebatch/settlement"
)

const (
	// othersShown is how many payers, batches and runs a search gives of each.
	othersShown = 5
	// runsSearched is how many of the newest runs are searched by the name of their file.
	runsSearched = 10_000
)

// FoundOthers is what a search finds beside orders.
type FoundOthers struct {
	Payers      []FoundPayer `json:"payers,omitempty" doc:"Whose code, or a word of whose name, begins with the text."`
	MorePayers  bool         `json:"more_payers,omitempty"`
	Batches     []Batch      `json:"batches,omitempty" doc:"With the text as their id, or as their payer's code."`
	MoreBatches bool         `json:"more_batches,omitempty"`
	Runs        []Run        `json:"runs,omitempty" doc:"With the text as their id, or in their file's name."`
	MoreRuns    bool         `json:"more_runs,omitempty"`
}

// FoundPayer has sent orders, or is in the directory of participants.
type FoundPayer struct {
	Code string `json:"code"`
	Name string `json:"name,omitempty"`
}

// SearchOthers looks for a text among payers, batches and runs.
func SearchOthers(ctx context.Context, pool *pgxpool.Pool, text string) (found FoundOthers, err error) {
	payers, err := searchPayers(ctx, pool, text)
	if err != nil {
		return found, fmt.Errorf("search the payers: %w", err)
	}
	runs, err := searchRuns(ctx, pool, text)
	if err != nil {
		return found, fmt.Errorf("search the runs: %w", err)
	}
	batches, err := searchBatches(ctx, pool, text)
	return FoundOthers{
		Payers: payers[:min(len(payers), othersShown)], MorePayers: len(payers) > othersShown,
		Runs: runs[:min(len(runs), othersShown)], MoreRuns: len(runs) > othersShown,
		Batches: batches.Batches, MoreBatches: batches.Next != "",
	}, err
}

// searchPayers gives them in order of code.
func searchPayers(ctx context.Context, pool *pgxpool.Pool, text string) (payers []FoundPayer, err error) {
	directory, err := collect(ctx, pool, pgx.RowToStructByPos[FoundPayer],
		"select code, name from settlement.participants", nil)
	if err != nil {
		return nil, err
	}
	codes, err := payersBeginningWith(ctx, pool, text)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, code := range codes {
		names[code] = ""
	}
	query := search.Parse(text)
	for _, p := range directory {
		if _, hasOrders := names[p.Code]; hasOrders || query.MatchesName(p.Code) || query.MatchesName(p.Name) {
			names[p.Code] = p.Name
		}
	}
	for _, code := range slices.Sorted(maps.Keys(names)) {
		payers = append(payers, FoundPayer{Code: code, Name: names[code]})
	}
	return payers, nil
}

// payersBeginningWith gives the first few codes that have orders, in whatever state.
func payersBeginningWith(ctx context.Context, pool *pgxpool.Pool, text string) ([]string, error) {
	start, err := settlement.NormalizePayer(text)
	if err != nil {
		return nil, nil //nolint:nilerr // No code begins with such a text.
	}
	return collect(ctx, pool, pgx.RowTo[string], `
		with recursive later (payer) as (
			select min(payer) from settlement.order_records where payer >= @start
			union all
			select (select min(payer) from settlement.order_records where payer > l.payer)
			from later l where starts_with(payer, @start))
		select payer from later where starts_with(payer, @start)`+limitClause(othersShown+1),
		store.Args{"start": start})
}

// searchRuns gives the run that has the text as its id, and the newest that have it in their file's name.
func searchRuns(ctx context.Context, pool *pgxpool.Pool, text string) (runs []Run, err error) {
	number, _ := store.ParseRunID(text) // No run has the number 0.
	found, err := collect(ctx, pool, pgx.RowToStructByPos[store.Run], `
		select `+store.RunColumns+` from settlement.runs r where r.number = @number
		union all (
			select `+store.RunColumns+`
			from (select * from settlement.runs order by first_received_at desc`+limitClause(runsSearched)+`) r
			where r.number <> @number and length(@text) >= 3
			  and strpos(settlement.as_retyped(r.file_name), settlement.as_retyped(@text)) > 0
			`+limitClause(othersShown+1)+")",
		store.Args{"number": number, "text": text})
	for _, run := range found {
		runs = append(runs, describeRun(run))
	}
	return runs, err
}

// searchBatches gives the batch that has the text as its id, or else the newest of the payer that has it as its code.
func searchBatches(ctx context.Context, pool *pgxpool.Pool, text string) (BatchPage, error) {
	batch, err := FindBatch(ctx, pool, text)
	if err == nil {
		return BatchPage{Batches: []Batch{batch.Batch}}, nil
	}
	if !errors.Is(err, ErrNotFound) {
		return BatchPage{}, err
	}
	if payer, err := settlement.NormalizePayer(text); err == nil {
		return Batches(ctx, pool, BatchQuery{Payers: []string{payer}, Limit: othersShown})
	}
	return BatchPage{}, nil
}
