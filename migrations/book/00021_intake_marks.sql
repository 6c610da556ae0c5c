-- +goose Up
set local lock_timeout = '200ms';

-- What intake noted of an order. Each is null if there is nothing to note, and in every attempt that a requeue made.
alter table settlement.order_records
    -- The number of the run that stored it.
    add column run bigint,
    -- Why it was stored as HELD, as the bits of settlement.HoldReasons. A release leaves this as it is.
    add column held_for smallint,
    -- The id of the order that it seemed to repeat.
    add column duplicate_of text collate "C",
    -- The person who sent an order that was stored as HELD, if they are known.
    add column sender text;

-- Changes whenever the attempt does: when it is held, released, cancelled or batched, and when the bank answers it.
-- +goose StatementBegin
create function settlement.order_version(o settlement.order_records) returns text language sql stable parallel safe
    return left(md5(concat_ws('/', (o).attempt, (o).seq, (o).checksum, (o).withdrawn, settlement.batch_of(o),
        (select max(n) from settlement.order_events e
         where (e.payer, e.id, e.attempt) = ((o).payer, (o).id, (o).attempt)))), 12);
-- +goose StatementEnd
