-- +goose NO TRANSACTION
-- +goose Up

-- The index of the search box. Package internal/store/search explains it. The last step reads every order, and must not
-- keep intake waiting meanwhile, so this file is no transaction, and each step can be run again. The statements up to
-- StatementEnd are sent together, which makes them one.
-- +goose StatementBegin
set local lock_timeout = '200ms';

-- Each attempt has a number, by which results are sorted. One value numbers a row of search_queue. The numbers below
-- the start are for the orders that the book had before this migration.
create sequence if not exists settlement.search_numbers increment 1000 start 1000000000000;

-- The attempts that are in no segment yet, up to 1,000 to a row. Their numbers run on from first_number.
create table if not exists settlement.search_queue (
    first_number bigint primary key,
    order_count  integer not null,
    payers       text[] collate "C" not null,
    ids          text[] collate "C" not null,
    attempts     smallint[] not null
);
-- Compressing these would slow intake down, and they are soon deleted.
alter table settlement.search_queue
    alter payers set storage external, alter ids set storage external, alter attempts set storage external;

-- A segment has the attempts of one range of numbers, and is named by the last. No two ranges overlap.
create table if not exists settlement.search_segments (
    last_number       bigint primary key,
    first_number      bigint not null,
    order_count       integer not null,
    first_received_at timestamptz not null,
    last_received_at  timestamptz not null,
    -- False from the pruning of one of its orders until it has been built again.
    has_terms         boolean not null default true
);

-- A segment's attempts in order of number, cut into blocks. An attempt's place is its position among them, from 0.
create table if not exists settlement.search_keys (
    segment  bigint not null references settlement.search_segments on delete cascade,
    block    integer not null,
    content  bytea not null,
    primary key (segment, block)
);

-- A segment's terms in order, cut into blocks, each with the place of the attempt that has it.
create table if not exists settlement.search_terms (
    segment   bigint not null references settlement.search_segments on delete cascade,
    block     integer not null,
    last_term text collate "C" not null,
    content   bytea not null,
    primary key (segment, last_term, block)
);

-- Blocks come packed. ANALYZE would keep samples of the terms, which pruning can't remove.
alter table settlement.search_keys alter content set storage external;
alter table settlement.search_terms
    alter content set storage external, alter content set statistics 0, alter last_term set statistics 0;

-- As a trigger it sees every order, whichever release or program stores it.
create or replace function settlement.queue_added_orders_for_search() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off
as $$
begin
    insert into settlement.search_queue (first_number, order_count, payers, ids, attempts)
    select nextval('settlement.search_numbers'), count(*), array_agg(payer), array_agg(id), array_agg(attempt)
    from (select payer, id, attempt, (row_number() over () - 1) / 1000 as part from added) numbered
    group by part
    order by part;
    return null;
end
$$;

-- Taking a batch back after a restore can give an attempt another number.
create or replace function settlement.queue_moved_attempt_for_search() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp
as $$
begin
    insert into settlement.search_queue (first_number, order_count, payers, ids, attempts)
    values (nextval('settlement.search_numbers'), 1, array[new.payer], array[new.id], array[new.attempt]);
    return null;
end
$$;

-- A pruned order's payee and account leave the index in the transaction that prunes it. All the terms go of each
-- segment that may have the order, which is known by when the order was received. serve then builds it again.
create or replace function settlement.keep_search_in_step() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = on
as $$
declare
    received timestamptz[] := array(select distinct received_at from changed where withdrawn = 'PRUNED' order by 1);
    rewinding boolean := coalesce(current_setting('settlement.rewinding', true) = 'on', false);
    earliest timestamptz;
    emptied bigint[];
begin
    if received = '{}' and not rewinding then
        return null;
    end if;
    -- This waits for a segment that is being built from the orders as they were. It is locks.Search in Go.
    perform pg_advisory_xact_lock(x'53420037'::int, 0);

    -- Rewinding the clock only moves these times back.
    if rewinding then
        earliest := (select min(received_at) from changed);
        update settlement.search_segments set first_received_at = earliest where first_received_at > earliest;
        return null;
    end if;

    with segments as (
        update settlement.search_segments set has_terms = false
        where has_terms
          -- width_bucket counts the times up to the one that it is given.
          and width_bucket(last_received_at, received)
              > width_bucket(first_received_at - interval '1 microsecond', received)
        returning last_number)
    select array_agg(last_number) into emptied from segments;
    delete from settlement.search_terms where segment = any (emptied);
    return null;
end
$$;

revoke all on function
    settlement.queue_added_orders_for_search, settlement.queue_moved_attempt_for_search, settlement.keep_search_in_step
from public;

create or replace trigger added_orders_are_queued_for_search after insert on settlement.order_records
    referencing new table as added for each statement execute function settlement.queue_added_orders_for_search();
create or replace trigger moved_attempt_is_queued_for_search after update of attempt on settlement.order_records
    for each row when (old.attempt <> new.attempt) execute function settlement.queue_moved_attempt_for_search();
create or replace trigger search_is_kept_in_step after update on settlement.order_records
    referencing new table as changed for each statement execute function settlement.keep_search_in_step();
-- +goose StatementEnd

-- Queue the orders that the book has already, the oldest first, but for those that the trigger has queued since.
-- +goose StatementBegin
set local statement_timeout = 0;
set local work_mem = '128MB';
set local enable_nestloop = off;
set local jit = off;

insert into settlement.search_queue (first_number, order_count, payers, ids, attempts)
select 1000 * (part + 1), count(*), array_agg(payer), array_agg(id), array_agg(attempt)
from (
    select payer, id, attempt, (row_number() over (order by received_at, seq) - 1) / 1000 as part
    from settlement.order_records o
    where withdrawn is distinct from 'PRUNED'
      and not exists (
          select from (select unnest(payers), unnest(ids), unnest(attempts) from settlement.search_queue) q (p, i, a)
          where (q.p, q.i, q.a) = (o.payer, o.id, o.attempt))
      and not exists (select from settlement.search_segments)) numbered
group by part;
-- +goose StatementEnd
