-- +goose Up
set local lock_timeout = '200ms';

-- A run is the orders that one import or one bulk stored. Its row commits with them.
create table settlement.runs (
    -- What its orders have in their column "run". It is random, so a restored backup doesn't give it out again.
    number            bigint constraint run_number primary key,
    -- Its orders were received between these two times, both included.
    first_received_at timestamptz not null,
    last_received_at  timestamptz not null,
    order_count       bigint not null constraint run_has_orders check (order_count > 0),
    -- How many of them intake stored as HELD.
    held_count        bigint not null,
    -- The number as people write it.
    id                text collate "C" not null,
    kind              text not null constraint run_kind check (kind in ('import', 'bulk')),
    -- Who sent it: their name as in the audit record, and the person behind that, or '' if that isn't known.
    actor             text not null,
    person            text not null,
    -- '' for a bulk, whose hash is that of the request's body.
    file_name         text not null,
    sha256            text collate "C" not null,
    payers            text[] collate "C" not null,
    -- [{"currency": "EUR", "orders": 2, "total": "10.50"}], in order of currency.
    totals            jsonb not null
);
create index run_time on settlement.runs (first_received_at, number);
create index run_actor on settlement.runs (actor, first_received_at, number);

-- Only the times may change, for `clock rewind`.
create trigger run_is_kept
    before update of number, order_count, held_count, id, kind, actor, person, file_name, sha256, payers, totals
        or delete or truncate on settlement.runs
    for each statement execute function settlement.refuse_change();

-- The attempts that a run stored, one for each of its orders.
--
-- An index on "run" would slow all intake down, so this goes by the times, through the BRIN index order_received.
-- Only a bitmap scan can read that, and our transactions turn those off. Hence the settings.
-- +goose StatementBegin
create function settlement.stored_by_run(run_number bigint) returns setof settlement.order_records
language sql stable rows 1000
set enable_bitmapscan = on set enable_seqscan = off set jit = off
as $$
    select * from settlement.order_records o
    where o.run = run_number
      and o.received_at >= (select first_received_at from settlement.runs where number = run_number)
      and o.received_at <= (select last_received_at from settlement.runs where number = run_number)
$$;
-- +goose StatementEnd
