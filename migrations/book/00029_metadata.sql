-- +goose NO TRANSACTION
-- +goose Up

-- The index at the end is built concurrently, so this file is no transaction, and each step can be run again. The
-- statements up to StatementEnd are sent together, which makes them one.
-- +goose StatementBegin
set local lock_timeout = '200ms';

-- Both are null for an order that came with no metadata.
alter table settlement.order_records
    -- The sender's own keys and values, as an object of texts. It is in no message, so that it can't reach a bank.
    add column if not exists metadata jsonb,
    -- Of the metadata as it came in. It outlasts pruning, and a repeat is compared with it.
    add column if not exists metadata_checksum bigint;

-- The id under which an order goes to the bank, as settlement.ShortID gives it in Go.
create or replace function settlement.short_id(id text) returns text language sql immutable parallel safe
    return case when char_length(id) <= 35 then id
                else 'SB' || upper(left(encode(sha256(convert_to(id, 'UTF8')), 'hex'), 24)) end;

-- True of a long id, and of one that looks like a long id's short form. A query must say this to use order_short_id.
create or replace function settlement.is_long_or_lookalike(id text) returns boolean
    language sql immutable parallel safe
    return char_length(id) > 35 or (starts_with(id, 'SB') and char_length(id) = 26);

-- As in 00016: a replica of the first release requeues an order by copying only the columns that it knows.
create or replace function settlement.keep_metadata_of_requeued_order() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
declare
    -- The subject is order:PAYER/ID. A payer's code has no slash, but an id may.
    order_payer text := substring(new.subject from '^order:([^/]*)/');
    order_id    text := substring(new.subject from '^order:[^/]*/(.*)$');
begin
    update settlement.order_records copied
    set metadata = original.metadata, metadata_checksum = original.metadata_checksum
    from settlement.order_records original
    where (copied.payer, copied.id) = (order_payer, order_id)
      and (original.payer, original.id, original.attempt) = (order_payer, order_id, copied.attempt - 1)
      -- The checksum differs where a restore has left two attempts with other content.
      and copied.checksum = original.checksum
      and copied.metadata_checksum is null and original.metadata is not null
      and copied.withdrawn is distinct from 'PRUNED';
    return new;
end
$$;
create or replace trigger requeued_order_keeps_metadata before insert on settlement.audit
    for each row when (new.action = 'order.requeue') execute function settlement.keep_metadata_of_requeued_order();

-- The first release would put a long id in a message as it is, and no consumer could read that. Its take-back would
-- store an order under its short form.
create or replace function settlement.refuse_outdated_close_of_long_ids() returns trigger language plpgsql as $$
begin
    if exists (select from settlement.orders_in(new) where char_length(id) > 35)
    or position(',"full_id":"'::bytea in new.message) > 0
    then
        raise exception 'this release of settlebatch would get the long ids in batch % wrong; upgrade it', new.id
            using errcode = 'feature_not_supported';
    end if;
    return new;
end
$$;
create or replace trigger long_ids_need_a_current_release before insert on settlement.batch_records for each row
    when (new.knows_rails is null)
    execute function settlement.refuse_outdated_close_of_long_ids();

-- The first release would prune an order and leave its metadata in the book for good, and out of the archive.
create or replace function settlement.refuse_outdated_pruning() returns trigger language plpgsql as $$
begin
    raise exception 'this release of settlebatch would not archive the metadata of orders; upgrade it'
        using errcode = 'feature_not_supported';
end
$$;
create or replace trigger pruned_order_has_no_metadata after update of withdrawn on settlement.order_records
    for each row when (new.withdrawn = 'PRUNED' and new.metadata is not null)
    execute function settlement.refuse_outdated_pruning();

-- The view is as in 00016, with the metadata at the end. An order with none has an empty object.
-- Its two subqueries repeat settlement.outcome, which would need the reader to have rights on order_events.
create or replace view settlement.orders as
select o.payer, o.id, o.payee, settlement.major_units(o.amount_minor, o.digits) as amount, o.currency,
       case when s.settled_orders + s.rejected_orders = 0 then s.status
            else coalesce((
                select nullif(e.status, 'BATCHED') from settlement.order_events e
                where (e.payer, e.id, e.attempt) = (o.payer, o.id, o.attempt) and e.authority > 0
                order by e.n desc limit 1), s.status) end as status,
       b.id as batch_id, o.attempt, o.reference, o.type, o.payee_account, o.payee_agent,
       nullif(o.settle_on, '')::date as settle_on, o.schedule, o.received_at,
       case when s.rejected_orders > 0 then (
           select case when e.status <> 'REJECTED' then null
                       when e.authority = 5 and e.has_evidence is null then '' else e.reason end
           from settlement.order_events e
           where (e.payer, e.id, e.attempt) = (o.payer, o.id, o.attempt) and e.authority > 0
           order by e.n desc limit 1)
       end as reason,
       coalesce(o.details ->> 'payee_street', '') as payee_street,
       coalesce(o.details ->> 'payee_postcode', '') as payee_postcode,
       coalesce(o.details ->> 'payee_town', '') as payee_town,
       coalesce(o.details ->> 'payee_country', '') as payee_country,
       coalesce(o.details ->> 'creditor_reference', '') as creditor_reference,
       coalesce(o.details ->> 'purpose', '') as purpose,
       coalesce(o.details ->> 'payee_account_type', '') as payee_account_type,
       coalesce(o.metadata, '{}') as metadata
from settlement.order_records o
join settlement.batch_records b
  on (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
 and (o.ready_at, o.seq) > (b.after_at, b.after_seq) and (o.ready_at, o.seq) <= (b.through_at, b.through_seq)
join settlement.batch_states s on s.id = b.id
where o.withdrawn is null
union all
select o.payer, o.id, o.payee, settlement.major_units(o.amount_minor, o.digits), o.currency,
       coalesce(o.withdrawn, 'PENDING'), null, o.attempt, o.reference, o.type, o.payee_account, o.payee_agent,
       nullif(o.settle_on, '')::date, o.schedule, o.received_at, null,
       coalesce(o.details ->> 'payee_street', ''),
       coalesce(o.details ->> 'payee_postcode', ''),
       coalesce(o.details ->> 'payee_town', ''),
       coalesce(o.details ->> 'payee_country', ''),
       coalesce(o.details ->> 'creditor_reference', ''),
       coalesce(o.details ->> 'purpose', ''),
       coalesce(o.details ->> 'payee_account_type', ''),
       coalesce(o.metadata, '{}')
from settlement.order_records o
where o.withdrawn is distinct from 'PRUNED' and (o.withdrawn is not null or not exists (
    select from settlement.batch_records b
    where (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
      and (b.through_at, b.through_seq) >= (o.ready_at, o.seq)));
-- +goose StatementEnd

-- No two orders of a payer go to the bank under one id, whoever stores them and whichever comes first. It also finds
-- the order that a bank means by a short form. Other orders are not in it, so it costs them next to nothing.
-- A build that was cut short leaves an index that is not valid.
drop index concurrently if exists settlement.order_short_id;
create unique index concurrently order_short_id on settlement.order_records (payer, settlement.short_id(id), attempt)
    where settlement.is_long_or_lookalike(id);
