-- +goose Up
set local lock_timeout = '200ms';

-- A trigger that reads a new table is "security definer": a role set up for the first release has no rights on it.
alter function settlement.refuse_requeue_after_ending() security definer set search_path = pg_catalog, pg_temp;

-- An action on many orders has one entry in the audit record. This has the orders that it changed.
create table settlement.audit_orders (
    audit_id bigint not null,
    attempt  smallint not null,
    payer    text collate "C" not null,
    id       text collate "C" not null,
    primary key (payer, id, audit_id)
);
create trigger audit_orders_are_kept before update or delete or truncate on settlement.audit_orders
    for each statement execute function settlement.refuse_change();

-- The version that each such action found its set in. By it a repeat is told from a decision on stale facts.
create table settlement.changed_sets (
    version  text collate "C" not null,
    audit_id bigint not null,
    primary key (version, audit_id)
);

-- This is the function of 00001, but for its start. Writing the events of many orders one at a time takes five times as
-- long as changing the orders, so a statement that writes its own can say so.
-- +goose StatementBegin
create or replace function settlement.record_withdrawal() returns trigger language plpgsql as $$
begin
    if current_setting('settlement.writes_own_events', true) = 'on' then
        return null;
    end if;
    insert into settlement.order_events (payer, id, attempt, amount_minor, currency, digits, previous, status)
    select new.payer, new.id, step.attempt, new.amount_minor, new.currency, new.digits,
           coalesce(step.previous, 'PENDING'), coalesce(step.status, 'PENDING')
    from (values (old.attempt, old.withdrawn, case when new.attempt = old.attempt then new.withdrawn end),
                 (new.attempt, null, case when new.attempt <> old.attempt then new.withdrawn end))
         step (attempt, previous, status)
    where step.previous is distinct from step.status;
    return null;
end
$$;
-- +goose StatementEnd

-- An action on the orders of very many payers takes one lock for all of them, locks.AllBatching. The first release's
-- close doesn't share that lock, so it could read an order, see it cancelled, and still put it in a batch. This shares
-- the lock for it, and then checks that no order has left the batch since it was read. The close tries again by itself.
-- +goose StatementBegin
create function settlement.refuse_overtaken_close() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
begin
    if pg_try_advisory_xact_lock_shared(x'53420025'::int, 0) then
        -- This is a statement of its own, so it sees what was committed before the lock was taken.
        if not exists (select from settlement.changed_sets)
           or (select count(*) from settlement.orders_in(new)) >= new.order_count
        then
            return null;
        end if;
    end if;
    raise exception 'an action on many orders has overtaken batch %; close again', new.id
        using errcode = 'serialization_failure';
end
$$;
-- +goose StatementEnd
create trigger batch_awaits_changes_to_many_orders after insert on settlement.batch_records for each row
    when (new.knows_rails is null and current_setting('settlement.taking_back', true) is distinct from 'on')
    execute function settlement.refuse_overtaken_close();

-- Nor do the first release's hold and release share that lock. They could read an order, wait for its row while such an
-- action cancels it, and then write over that. Only a restore undoes a cancel, when it finds that the order was paid.
-- +goose StatementBegin
create function settlement.refuse_undone_cancel() returns trigger language plpgsql as $$
begin
    raise exception 'order "%" of payer % has been cancelled', old.id, old.payer
        using errcode = 'integrity_constraint_violation';
end
$$;
-- +goose StatementEnd
create trigger cancelled_order_stays_so after update of withdrawn on settlement.order_records for each row
    when (old.withdrawn = 'CANCELLED' and new.withdrawn is distinct from 'CANCELLED'
        and current_setting('settlement.taking_back', true) is distinct from 'on')
    execute function settlement.refuse_undone_cancel();

-- The first release asks for a second person only above its one threshold, and doesn't know who sent an order or why
-- it was held. So under the four-eyes rule it may not release an order that intake held, nor release alone one that
-- is above its currency's threshold.
--
-- As in 00008, refusing the audit entry undoes the release. Taking back after a restore writes no such entry.
-- +goose StatementBegin
create function settlement.refuse_outdated_release() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
declare
    released settlement.order_records;
begin
    if not exists (select from settlement.settings where (settings ->> 'four_eyes')::bool) then
        return new;
    end if;
    -- The subject is order:PAYER/ID. A payer's code has no slash, but an id may.
    select * into released from settlement.order_records
    where payer = substring(new.subject from '^order:([^/]*)/')
      and id = substring(new.subject from '^order:[^/]*/(.*)$')
    order by attempt desc limit 1;

    if released.held_for is not null then
        raise exception 'intake held order "%" of payer %, so this release of settlebatch can''t release it; '
            'upgrade it', released.id, released.payer using errcode = 'feature_not_supported';
    end if;
    -- An approval is the entry just before that of its release.
    if settlement.major_units(released.amount_minor, released.digits) > settlement.release_above(released.currency)
       and (select action from settlement.audit where subject = new.subject order by id desc limit 1)
           is distinct from 'approval.give'
    then
        raise exception 'order "%" of payer % needs a second person, which this release of settlebatch can''t tell; '
            'upgrade it', released.id, released.payer using errcode = 'feature_not_supported';
    end if;
    return new;
end
$$;
-- +goose StatementEnd
-- Only the first release doesn't tell its host's time.
create trigger release_needs_a_current_release before insert on settlement.audit for each row
    when (new.action = 'order.release' and settlement.host_time() is null)
    execute function settlement.refuse_outdated_release();
