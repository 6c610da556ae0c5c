-- +goose Up
set local lock_timeout = '200ms';

-- Events take two steps. A trigger adds each change to event_queue, in the transaction that makes it, so that the first
-- release's changes give events too. Afterwards number_events moves what has been committed to event_log, and numbers
-- it. A number from a sequence would not do: a reader could pass it before its transaction commits.
--
-- The functions that write these tables are "security definer": a role that makes a change needs no rights on them.
-- They turn JIT off, since a plan that needs a step which is turned off looks costly enough to compile.

--
-- The tables
--

-- It is kept apart from the table settings, whose JSON the first release would write again without it.
create table settlement.event_settings (
    singleton boolean primary key default true constraint event_settings_one_row check (singleton),
    recording boolean not null
);
insert into settlement.event_settings (recording) values (true);

-- What differs between the orders that share a row of events.
create type settlement.event_order as (
    amount_minor bigint,
    ready_at     timestamptz,
    seq          bigint,
    attempt      smallint,
    id           text collate "C",
    metadata     jsonb,
    duplicate_of text
);

-- A row is one event or, if it has orders, one event for each of up to 250. It has all that they say. To read that from
-- the other tables was rejected, since pruning and a restore change those.
create table settlement.event_queue (
    id         bigint generated always as identity primary key,
    at         timestamptz not null,
    -- The transaction that changed the orders, until its audit entry has said who did that, and why.
    changed_in xid8,
    type       text collate "C" not null,
    -- The first of the payers that it concerns. It is '' if those aren't known, and '*' if it is for every reader.
    payer      text collate "C" not null,
    -- All of them, if there are several.
    payers     text[] collate "C",
    -- If it is not null, only this actor and finance may read the event.
    owner      text,
    data       jsonb not null,
    orders     settlement.event_order[]
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
create index event_awaits_reason on settlement.event_queue (changed_in, ((orders[1]).id)) where changed_in is not null;

create table settlement.event_log (
    -- Its events have the numbers that end with this one.
    last_number bigint primary key,
    epoch       bigint not null,
    at          timestamptz not null,
    -- What pruning goes by. It is "at", unless that lay in the future.
    kept_from   timestamptz not null,
    event_count integer not null,
    type        text collate "C" not null,
    payer       text collate "C" not null,
    payers      text[] collate "C",
    owner       text,
    data        jsonb not null,
    orders      settlement.event_order[]
);
create index event_of_payer on settlement.event_log (payer, last_number);
create index event_of_type on settlement.event_log (type, last_number);
create index event_of_payer_and_type on settlement.event_log (payer, type, last_number);
create index event_time on settlement.event_log using brin (kept_from) with (autosummarize = on);
create trigger event_is_immutable
    before update of last_number, epoch, at, event_count, type, payer, payers, owner, data, orders or truncate
    on settlement.event_log for each statement execute function settlement.refuse_change();

-- The default compression takes longer than writing the bytes.
alter table settlement.event_queue alter orders set storage external;
alter table settlement.event_log alter orders set storage external;

-- The log has every number after pruned_through, up to last_number. Whoever changes the log first locks this row.
create table settlement.event_numbers (
    singleton      boolean primary key default true constraint event_numbers_one_row check (singleton),
    last_number    bigint not null,
    pruned_through bigint not null,
    -- Every event that was pruned is from before this.
    pruned_before  timestamptz
);
insert into settlement.event_numbers (last_number, pruned_through) values (0, 0);

-- A restore takes the numbers back, so an event's id also has its epoch, which is never used again. An epoch has the
-- numbers from its first until the next one's first.
create table settlement.event_epochs (
    -- When it began, in milliseconds since 1970.
    epoch        bigint primary key,
    first_number bigint not null,
    -- As in internal/store/incarnation.go. Nothing that was committed can be lost while it stays the same.
    incarnation  text not null
);

-- How far the webhooks and the topic have come. Pruning doesn't pass any of them.
create table settlement.event_readers (
    name   text collate "C" primary key,
    epoch  bigint not null,
    number bigint not null
);

-- +goose StatementBegin

--
-- Numbering
--

-- Gives the present epoch. It first begins a new one if it is told to, or if the database may have lost commits since
-- the last began: after any restart, failover or restore. That costs a reader nothing unless some were lost.
create function settlement.event_epoch(begin_anew boolean) returns bigint language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    this_incarnation constant text := concat_ws('/',
        extract(epoch from pg_postmaster_start_time()),
        (select oid from pg_database where datname = current_database()),
        'settlement.event_log'::regclass::oid);
    next_number bigint;
    latest      settlement.event_epochs;
begin
    select last_number + 1 into next_number from settlement.event_numbers for no key update;
    select * into latest from settlement.event_epochs order by epoch desc limit 1;
    if begin_anew or latest.incarnation is distinct from this_incarnation then
        insert into settlement.event_epochs
        values (greatest(extract(epoch from clock_timestamp()) * 1000, latest.epoch + 1), next_number, this_incarnation)
        returning * into latest;
    end if;
    return latest.epoch;
end
$$;

-- Numbers some of the queue's committed rows with ids up to the one given, and reports whether there may be more.
--
-- Two changes to one thing keep their order. The second waited for the first to commit, so its row has the greater id,
-- and whoever sees it sees the first as well.
create function settlement.number_events(through_id bigint) returns boolean language plpgsql
security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
    rows_at_once constant integer := 1000;
    -- This takes the lock, so the statements below see all that the last caller did.
    this_epoch   constant bigint := settlement.event_epoch(false);
    numbered_at  constant timestamptz := settlement.book_time();
    last_given   bigint := (select last_number from settlement.event_numbers);
    moved_rows   integer;
begin
    with moved as (
        delete from settlement.event_queue
        where id = any (array(
            select id from settlement.event_queue where id <= through_id order by id limit rows_at_once))
        returning *, coalesce(cardinality(orders), 1) as event_count),
    logged as (
        insert into settlement.event_log
        select last_given + sum(event_count) over (order by id), this_epoch, at, least(at, numbered_at), event_count,
               type, payer, payers, owner, data, orders
        from moved
        returning last_number)
    select count(*), max(last_number) into moved_rows, last_given from logged;

    update settlement.event_numbers set last_number = last_given where moved_rows > 0;
    return moved_rows = rows_at_once;
end
$$;

--
-- Turning it off and on
--

-- A transaction that is told "no" keeps recording from being turned on until it ends. So every change that has no event
-- is committed before the event recording.started.
create function settlement.is_recording() returns boolean language plpgsql as $$
begin
    -- A snapshot from before this migration has no row.
    if not exists (select from settlement.event_settings where not recording) then
        return true;
    end if;
    perform pg_advisory_xact_lock_shared(hashtextextended('settlebatch recording', 0));
    if current_setting('transaction_isolation') <> 'read committed' then
        -- If its snapshot is out of date, this fails as a conflict, which such a caller tries again.
        perform from settlement.event_settings for share;
    end if;
    return (select recording from settlement.event_settings);
end
$$;

-- Records an event about the book itself, whether or not others are recorded.
create function settlement.tell_every_reader(type text) returns void language sql
security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    insert into settlement.event_queue (at, type, payer, data) values (settlement.book_time(), type, '*', '{}')
$$;

create function settlement.announce_recording() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    perform pg_advisory_xact_lock(hashtextextended('settlebatch recording', 0));
    perform settlement.tell_every_reader(case when new.recording then 'recording.started' else 'recording.stopped' end);
    return new;
end
$$;

--
-- Orders
--

-- Cuts some orders into the lots that share a row.
create function settlement.event_lots(orders settlement.event_order[]) returns table (lot settlement.event_order[])
language sql immutable as $$
    select orders[start:start + 249] from generate_series(1, cardinality(orders), 250) start
$$;

create function settlement.as_event_order(o settlement.order_records) returns settlement.event_order
language sql immutable
    return (o.amount_minor, o.ready_at, o.seq, o.attempt, o.id, o.metadata, o.duplicate_of)::settlement.event_order;

-- Records one event of one attempt.
create function settlement.announce_order(type text, o settlement.order_records, more jsonb) returns void
language plpgsql as $$
begin
    insert into settlement.event_queue (at, type, payer, data, orders)
    values (
        settlement.book_time(), type, o.payer,
        jsonb_build_object('currency', o.currency, 'digits', o.digits, 'schedule', o.schedule, 'run', o.run) || more,
        array[settlement.as_event_order(o)]);
end
$$;

-- Records that intake has held some orders.
create function settlement.announce_intake_holds(held settlement.order_records[]) returns void language plpgsql
set enable_sort = off set enable_nestloop = on set plan_cache_mode = force_generic_plan as $$
begin
    insert into settlement.event_queue (at, type, payer, data, orders)
    select received_at, 'order.held', payer,
           jsonb_build_object('status', 'HELD', 'currency', currency, 'digits', digits, 'schedule', schedule,
                              'run', run, 'held_for', held_for),
           lot
    from (
        select received_at, payer, currency, digits, schedule, run, held_for,
               array_agg(settlement.as_event_order(o)) as orders
        from unnest(held) o
        group by received_at, payer, currency, digits, schedule, run, held_for
        order by min(seq)) alike,
    settlement.event_lots(orders);
end
$$;

-- This is on the path of all intake. With sorting off it groups by hashing, which keeps the orders as they were sent.
-- To plan it anew for each order would take several times as long as storing the order.
create function settlement.announce_added_orders() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp
set enable_sort = off set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
    restoring constant boolean := current_setting('settlement.taking_back', true) is not distinct from 'on';
    some_held boolean;
begin
    if not settlement.is_recording() then
        return null;
    end if;
    with recorded as (
        insert into settlement.event_queue (at, changed_in, type, payer, data, orders)
        select case when restoring then settlement.book_time() else received_at end,
               case when is_requeue then pg_current_xact_id() end,
               'order.' || case when restoring then 'restored' when is_requeue then 'requeued' else 'received' end,
               payer,
               jsonb_build_object('status', coalesce(withdrawn, 'PENDING'), 'currency', currency, 'digits', digits,
                                  'schedule', schedule, 'run', run),
               lot
        from (
            select received_at, payer, currency, digits, schedule, run, withdrawn,
                   attempt > 1 and not restoring as is_requeue,
                   array_agg((
                       amount_minor, ready_at, seq, attempt, id,
                       -- The first release's requeue gets its metadata only after this.
                       case when attempt = 1 or restoring or metadata is not null then metadata else (
                           select metadata from settlement.order_records earlier
                           where (earlier.payer, earlier.id, earlier.attempt) = (o.payer, o.id, o.attempt - 1)) end,
                       null)::settlement.event_order) as orders
            from added o
            -- The last of these keeps a group to 10,000 orders, however many the statement adds.
            group by received_at, payer, currency, digits, schedule, run, withdrawn, is_requeue, seq / 10000
            order by min(seq)) alike,
        settlement.event_lots(orders)
        returning data ->> 'status' as status)
    select bool_or(status = 'HELD') into some_held from recorded;

    if some_held then
        perform settlement.announce_intake_holds(
            array(select row(o.*)::settlement.order_records from added o where held_for is not null));
    end if;
    return null;
end
$$;

-- The controls that have a memory hold an order, or add to its reasons, just after it is stored.
--
-- Its plan is kept, so it must suit many orders even if it was made for one. Hence the settings.
create function settlement.announce_controlled_orders() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp
set enable_nestloop = off set enable_hashjoin = on set jit = off
as $$
begin
    -- Reasons are only ever added, so the sums show whether this statement added any.
    if (select sum(held_for) from as_after) is distinct from (select sum(held_for) from as_before)
       and settlement.is_recording()
    then
        perform settlement.announce_intake_holds(array(
            select row(o.*)::settlement.order_records from as_after o
            where held_for is not null
              and not exists (select from as_before was where (was.seq, was.held_for) = (o.seq, o.held_for))));
    end if;
    return null;
end
$$;

-- Follows order_events, which has every later hold, release, cancel and answer of the bank.
create function settlement.announce_changed_orders() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = on set jit = off
as $$
begin
    if not settlement.is_recording() then
        return null;
    end if;
    insert into settlement.event_queue (at, changed_in, type, payer, data, orders)
    select max(e.at),
           case when e.status in ('HELD', 'PENDING', 'CANCELLED') then pg_current_xact_id() end,
           case e.status
               when 'HELD' then 'order.held'
               when 'PENDING' then 'order.released'
               when 'CANCELLED' then 'order.cancelled'
               when 'SETTLED' then 'order.settled'
               when 'REJECTED' then case when e.previous = 'SETTLED' then 'order.returned' else 'order.rejected' end
               else 'order.outcome_withdrawn'
           end,
           e.payer,
           jsonb_build_object(
               'status', case when e.status <> 'BATCHED' then e.status else (
                   select case when consumed_at is not null then 'CONSUMED'
                               when published_at is not null then 'PUBLISHED' else 'BATCHED' end
                   from settlement.batch_states where id = batch.id) end,
               'currency', o.currency, 'digits', o.digits, 'schedule', o.schedule, 'run', o.run,
               'batch_id', batch.id, 'reason', banks.reason),
           array_agg((o.amount_minor, o.ready_at, o.seq, o.attempt, o.id, o.metadata, null)::settlement.event_order)
    from added e
    cross join lateral (
        select * from settlement.order_records where (payer, id, attempt) = (e.payer, e.id, e.attempt) limit 1) o
    -- This is settlement.batch_of, which as a call would take longer than all the rest.
    left join lateral (
        select id from settlement.batch_records b
        where e.authority > 0 and (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
          and (b.through_at, b.through_seq) >= (o.ready_at, o.seq)
        order by b.through_at, b.through_seq limit 1) batch on true
    -- The first release stored a person's note as the reason.
    cross join lateral (
        select case when e.status = 'REJECTED' and (e.authority < 5 or e.has_evidence) then e.reason end) banks (reason)
    -- An answer that only repeats the last is no event.
    where e.status <> e.previous or e.authority = 0 or e.status = 'REJECTED' and e.reason <> (
        select reason from settlement.order_events earlier
        where (earlier.payer, earlier.id, earlier.attempt) = (e.payer, e.id, e.attempt) and earlier.n < e.n
        order by n desc limit 1)
    group by e.n / 250, e.payer, e.status, e.previous, o.currency, o.digits, o.schedule, o.run, batch.id, banks.reason
    order by min(e.n);
    return null;
end
$$;

-- Only a restore and a rewind of the clock move a pending order.
create function settlement.announce_moved_order() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
begin
    if settlement.is_recording() and settlement.find_batch(new) is null then
        perform settlement.announce_order('order.rescheduled', new, '{"status": "PENDING"}');
    end if;
    return null;
end
$$;

create function settlement.announce_ending() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
begin
    perform settlement.announce_order('order.' || lower(new.kind), o, jsonb_build_object(
        'status', 'REJECTED', 'batch_id', settlement.find_batch(o), 'replaced_by', new.replaced_by,
        'actor', new.actor, 'reason', new.reason))
    from settlement.order_records o
    where (o.payer, o.id, o.attempt) = (new.payer, new.id, new.attempt) and settlement.is_recording();
    return null;
end
$$;

--
-- Runs
--

create function settlement.announce_run(type text, r settlement.runs, more jsonb) returns void language plpgsql as $$
begin
    insert into settlement.event_queue (at, type, payer, payers, owner, data)
    values (
        settlement.book_time(), type, coalesce(r.payers[1], ''),
        case when cardinality(r.payers) > 1 then r.payers end, r.actor,
        jsonb_build_object(
            'id', r.id, 'kind', r.kind, 'sent_by', r.actor, 'payers', r.payers, 'order_count', r.order_count,
            'held_count', r.held_count, 'totals', r.totals) || more);
end
$$;

create function settlement.announce_new_run() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    perform settlement.announce_run('run.received', new, '{}') where settlement.is_recording();
    return null;
end
$$;

-- Every release writes an action's audit entry after the change, in the same transaction. This gives the orders' events
-- its actor and reason, and records the event of a run that it is about.
create function settlement.announce_action() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
    verb constant text := case split_part(new.action, '.', 2)
        when 'hold' then 'held' when 'release' then 'released' when 'cancel' then 'cancelled' else 'requeued' end;
    why  constant jsonb := jsonb_build_object('actor', new.actor, 'reason', new.reason);
begin
    if new.action like 'order.%' then
        -- The subject is order:PAYER/ID. A payer's code has no slash, but an id may.
        update settlement.event_queue set data = data || why, changed_in = null
        where changed_in = pg_current_xact_id() and type = 'order.' || verb
          and payer = substring(new.subject from '^order:([^/]*)/')
          and (orders[1]).id = substring(new.subject from '^order:[^/]*/(.*)$') collate "C";
        return null;
    end if;
    update settlement.event_queue set data = data || why, changed_in = null
    where changed_in = pg_current_xact_id() and type = 'order.' || verb;

    perform settlement.announce_run('run.' || verb, r, why || jsonb_build_object('changed', new.detail -> 'orders'))
    from settlement.runs r
    where r.number = settlement.run_number(substring(new.subject from '^run:R(.*)$')) and settlement.is_recording();
    return null;
end
$$;

-- Reads the ten digits of a run's id, as internal/store/run_ids.go writes them.
create function settlement.run_number(digits text) returns bigint language sql immutable strict
    return (
        select sum((strpos('0123456789ABCDEFGHJKMNPQRSTVWXYZ', substr(digits, i, 1)) - 1)::bigint << 5 * (10 - i))
        from generate_series(1, 10) i);

--
-- Batches, requests for approval and breaks
--

create function settlement.announce_batch() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
    state constant settlement.batch_states := case when tg_op = 'DELETE' then old else new end;
    steps text[];
    step  text;
begin
    if not settlement.is_recording() then
        return null;
    end if;
    -- One update may take several steps.
    steps := case tg_op when 'INSERT' then '{batched}' when 'DELETE' then '{voided}' else array_remove(array[
        case when old.published_at is null and new.published_at is not null then 'published' end,
        case when old.consumed_at is null and new.consumed_at is not null then 'consumed' end,
        case when new.answered_at is not null and new.status <> old.status then lower(new.status) end,
        case when old.answered_at is not null and new.answered_at is null then 'outcome_withdrawn' end], null) end;
    foreach step in array steps loop
        insert into settlement.event_queue (at, type, payer, data)
        select settlement.book_time(), 'batch.' || step, b.payer, jsonb_build_object(
            'id', b.id, 'payer', b.payer, 'sequence', b.sequence, 'schedule', b.schedule,
            'status', case when step = 'voided' then 'VOIDED' else state.status end,
            'order_count', b.order_count, 'total', settlement.major_units(b.total_minor, b.digits)::text,
            'currency', b.currency, 'settled_orders', state.settled_orders, 'rejected_orders', state.rejected_orders,
            'through_at', (extract(epoch from b.through_at) * 1000000)::bigint, 'through_seq', b.through_seq)
        from settlement.batch_records b where b.id = state.id;
    end loop;
    return null;
end
$$;

-- A request is complete only once it is listed in the table approvals, so that is when it is announced.
create function settlement.announce_request() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
    r settlement.approval_requests;
begin
    if tg_table_name = 'approvals' then
        select * into r from settlement.approval_requests where id = new.request;
    else
        r := new;
    end if;
    insert into settlement.event_queue (at, type, payer, payers, owner, data)
    select settlement.book_time(),
           'approval.' || case r.status when 'WAITING' then 'requested' else lower(r.status) end,
           coalesce(r.payers[1], ''), case when cardinality(r.payers) > 1 then r.payers end, r.actor,
           jsonb_build_object(
               'id', r.id, 'status', r.status, 'action', r.action, 'subject', r.subject, 'summary', r.summary,
               'asked_by', r.actor, 'reason', r.reason, 'payers', r.payers, 'order_count', r.order_count,
               'totals', r.totals, 'ended_by', r.ended_by, 'end_reason', r.end_reason)
    where settlement.is_recording();
    return null;
end
$$;

create function settlement.break_event_data(k settlement.breaks) returns jsonb language sql stable
    return jsonb_build_object(
        'id', k.id, 'kind', k.kind, 'summary', k.summary, 'payer', k.payer, 'batch_id', k.batch_id,
        'order_id', k.order_id, 'amount', k.amount, 'currency', k.currency,
        'resolved_by', k.resolved_by, 'resolution', k.resolution);

-- A break's owner is '', which is no actor's name.
create function settlement.announce_new_breaks() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    insert into settlement.event_queue (at, type, payer, owner, data)
    select opened_at, 'break.opened', payer, '', settlement.break_event_data(k)
    from added k where (select settlement.is_recording());
    return null;
end
$$;

create function settlement.announce_closed_break() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    insert into settlement.event_queue (at, type, payer, owner, data)
    select settlement.book_time(),
           case when new.explained and old.explained is not true then 'break.explained' else 'break.resolved' end,
           new.payer, '', settlement.break_event_data(new)
    where settlement.is_recording();
    return null;
end
$$;
-- +goose StatementEnd

--
-- The triggers. Those of one table fire in order of name, and two of these must come before or after another.
--

create trigger recording_is_announced before update on settlement.event_settings
    for each row when (new.recording <> old.recording) execute function settlement.announce_recording();

-- This is before added_orders_are_controlled, which may hold the orders.
create trigger added_orders_are_announced after insert on settlement.order_records
    referencing new table as added for each statement execute function settlement.announce_added_orders();
create trigger controlled_orders_are_announced after update on settlement.order_records
    referencing old table as as_before new table as as_after
    for each statement execute function settlement.announce_controlled_orders();
create trigger moved_order_is_announced after update of schedule, ready_at, seq on settlement.order_records
    for each row when (old.withdrawn is null and new.withdrawn is null
        and (old.schedule, old.ready_at, old.seq) <> (new.schedule, new.ready_at, new.seq))
    execute function settlement.announce_moved_order();
create trigger changed_orders_are_announced after insert on settlement.order_events
    referencing new table as added for each statement execute function settlement.announce_changed_orders();
create trigger ending_is_announced after insert on settlement.order_endings
    for each row execute function settlement.announce_ending();

create trigger run_is_announced after insert on settlement.runs
    for each row execute function settlement.announce_new_run();
create trigger action_is_announced after insert on settlement.audit for each row
    when (new.action in ('order.hold', 'order.release', 'order.cancel', 'order.requeue',
                         'orders.hold', 'orders.release', 'orders.cancel', 'orders.requeue'))
    execute function settlement.announce_action();

create trigger batch_is_announced after insert or delete on settlement.batch_states
    for each row execute function settlement.announce_batch();
create trigger batch_step_is_announced after update on settlement.batch_states for each row
    when (old.status <> new.status or old.published_at is null and new.published_at is not null
       or old.consumed_at is null and new.consumed_at is not null)
    execute function settlement.announce_batch();

-- This is after approval_has_a_request, which makes the request of the first release's row.
create trigger approval_is_announced after insert on settlement.approvals
    for each row execute function settlement.announce_request();
create trigger ended_request_is_announced after update of status on settlement.approval_requests
    for each row when (new.status <> old.status) execute function settlement.announce_request();

create trigger new_breaks_are_announced after insert on settlement.breaks
    referencing new table as added for each statement execute function settlement.announce_new_breaks();
create trigger closed_break_is_announced after update of resolution on settlement.breaks
    for each row when (new.resolved_at is not null) execute function settlement.announce_closed_break();

-- What a book did before this has no events, and its first one says so. The triggers' locks keep new orders out.
select settlement.tell_every_reader('recording.started') where exists (select from settlement.order_records);
