package events

import (
	"encoding/json"
	"fmt"

	"example.com/settlebatch/internal/format/reasons"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// This file turns the rows that the triggers wrote into events.

func expand(rows []store.EventRow) ([]Event, error) {
	count := 0
	for _, row := range rows {
		count += row.Count
	}
	events := make([]Event, 0, count)
	for _, row := range rows {
		event := Event{ID: Cursor(row.First), Type: Type(row.Type), Timestamp: row.At.UTC(), Payer: row.Payer}
		all, err := dataOf(row)
		if err != nil {
			return nil, fmt.Errorf("read event %s: %w", event.ID, err)
		}
		for _, event.Data = range all {
			events = append(events, event)
			event.ID.Number++
		}
	}
	return events, nil
}

// dataOf gives the data of each of a row's events.
func dataOf(row store.EventRow) ([]json.RawMessage, error) {
	var data any
	var err error
	switch Type(row.Type).Noun() {
	case "order":
		return dataOfOrders(row)
	case "batch":
		data, err = dataOfBatch(row.Data)
	case "run":
		data, err = decode[RunData](row.Data)
	case "approval":
		data, err = decode[ApprovalData](row.Data)
	case "break":
		data, err = decode[BreakData](row.Data)
	default:
		data = row.Data
	}
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(data)
	return []json.RawMessage{encoded}, err
}

func decode[T any](stored json.RawMessage) (data T, err error) {
	err = json.Unmarshal(stored, &data)
	return data, err
}

func dataOfBatch(stored json.RawMessage) (BatchData, error) {
	batch, err := decode[struct {
		BatchData
		ThroughAt  int64 `json:"through_at"`
		ThroughSeq int64 `json:"through_seq"`
	}](stored)
	batch.Through = position(batch.ThroughAt, batch.ThroughSeq)
	return batch.BatchData, err
}

// position writes a place in a lane as a text that sorts as places do. Its time is in microseconds since 1970.
func position(readyAt, seq int64) string { return fmt.Sprintf("%015x-%016x", readyAt, seq) }

// sharedByOrders is what a row says of all its orders. Two of its fields are numbers where OrderData has texts.
type sharedByOrders struct {
	OrderData
	Digits  int                    `json:"digits"`
	Run     int64                  `json:"run"`
	HeldFor settlement.HoldReasons `json:"held_for"`
}

func dataOfOrders(row store.EventRow) ([]json.RawMessage, error) {
	shared, err := decode[sharedByOrders](row.Data)
	if err != nil {
		return nil, err
	}
	data := shared.OrderData
	data.Payer, data.Run, data.HeldFor = row.Payer, store.RunID(shared.Run), shared.HeldFor.Codes()
	if t := Type(row.Type); t == OrderRejected || t == OrderReturned {
		data.ReasonText = reasons.Explain(data.Reason)
	}

	all := make([]json.RawMessage, len(row.Orders))
	for i, order := range row.Orders {
		data := data
		data.ID, data.Attempt, data.Metadata = order.ID, order.Attempt, order.Metadata
		data.Amount = settlement.StoredMoney(order.AmountMinor, data.Currency, shared.Digits).Decimal()
		if data.Metadata == nil {
			data.Metadata = noMetadata
		}
		if data.Status == settlement.Pending {
			data.Position = position(order.ReadyAt.UnixMicro(), order.Seq)
		}
		if shared.HeldFor != 0 {
			if order.DuplicateOf != nil {
				data.DuplicateOf = *order.DuplicateOf
			}
			data.Reason = settlement.Hold{Reasons: shared.HeldFor, DuplicateOf: data.DuplicateOf}.String()
		}
		if all[i], err = json.Marshal(&data); err != nil {
			return nil, err
		}
	}
	return all, nil
}

var noMetadata = json.RawMessage("{}")
