-- +goose NO TRANSACTION
-- +goose Up

-- The indexes are built concurrently, so this file is no transaction, and each step can be run again. The statements
-- up to StatementEnd are sent together, which makes them one.
-- +goose StatementBegin
set local lock_timeout = '200ms';

-- What goes with a stored proof: its counts of orders, its requeues and its returns. They are kept beside it, since a
-- stored proof never changes, and earlier releases stored theirs without them.
create table if not exists settlement.day_summaries (
    business_date date primary key references settlement.day_reports on delete cascade,
    -- The proof with those figures, and without the long lists that a range has no use for.
    summary       json not null,
    -- The figures of each currency, over all payers.
    totals        json not null
);
create or replace trigger day_summary_is_final before update on settlement.day_summaries
    for each statement execute function settlement.refuse_change();
-- +goose StatementEnd

-- An order that is paid at the next cutoff and then settled is in none of these indexes, so they cost it next to
-- nothing. A build that was cut short leaves an index that is not valid.

-- The orders that wait for their settle_on, or were released. Only they can be open before their place in the lane.
drop index concurrently if exists settlement.order_waited;
create index concurrently order_waited on settlement.order_records (ready_at, received_at) where ready_at > received_at;

drop index concurrently if exists settlement.order_later_attempt;
create index concurrently order_later_attempt on settlement.order_records (received_at) where attempt > 1;

-- Rejections, cancellations, and whatever takes an outcome back.
drop index concurrently if exists settlement.order_event_unusual;
create index concurrently order_event_unusual on settlement.order_events (at, n)
    where status <> previous
      and (status in ('REJECTED', 'CANCELLED') or previous in ('SETTLED', 'REJECTED', 'CANCELLED'));
