-- +goose Up

create function settlement.major_units(minor numeric, digits smallint) returns numeric
    language sql immutable parallel safe
    return minor * case digits when 0 then 1 when 1 then 0.1 when 2 then 0.01 when 3 then 0.001 else 0.0001 end;

create view settlement.batches as
select b.id, b.payer, b.sequence, b.currency, b.order_count,
       settlement.major_units(b.total_minor, b.digits) as total,
       s.status, b.sha256, b.schedule, w.cutoff, w.business_date, b.part,
       b.batched_at, s.published_at, s.consumed_at
from settlement.batch_records b
join settlement.batch_states s using (id)
join settlement.windows w on w.id = b.window_id;

-- Orders in a batch, then all others. With a join, rather than a look-up for
-- each order, asking for one batch's orders reads only its range.
create view settlement.orders as
select o.payer, o.id, o.payee, settlement.major_units(o.amount_minor, o.digits) as amount, o.currency,
       s.status, b.id as batch_id, o.attempt, o.reference, o.type, o.payee_account, o.payee_agent,
       nullif(o.settle_on, '')::date as settle_on, o.schedule, o.received_at
from settlement.order_records o
join settlement.batch_records b
  on (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
 and (o.ready_at, o.seq) > (b.after_at, b.after_seq) and (o.ready_at, o.seq) <= (b.through_at, b.through_seq)
join settlement.batch_states s on s.id = b.id
where o.withdrawn is null
union all
select o.payer, o.id, o.payee, settlement.major_units(o.amount_minor, o.digits), o.currency,
       coalesce(o.withdrawn, 'PENDING'), null, o.attempt, o.reference, o.type, o.payee_account, o.payee_agent,
       nullif(o.settle_on, '')::date, o.schedule, o.received_at
from settlement.order_records o
where o.withdrawn is not null or not exists (
    select from settlement.batch_records b
    where (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
      and (b.through_at, b.through_seq) >= (o.ready_at, o.seq));

-- The lanes that have orders in no batch, each with the end of its last batch and
-- the time of its first such order. It hops through the index from lane to lane,
-- so old orders cost nothing.
-- +goose StatementBegin
create function settlement.open_lanes()
returns table (payer text, schedule text, currency text, after_at timestamptz, after_seq bigint, first_ready_at timestamptz)
language sql stable rows 100
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
as $$
    with recursive lane as (
        (select o.payer, o.schedule, o.currency from settlement.order_records o
         where o.withdrawn is null order by 1, 2, 3 limit 1)
        union all
        select next.* from lane, lateral (
            select o.payer, o.schedule, o.currency from settlement.order_records o
            where o.withdrawn is null and (o.payer, o.schedule, o.currency) > (lane.payer, lane.schedule, lane.currency)
            order by 1, 2, 3 limit 1) next)
    select lane.*, coalesce(last.through_at, '-infinity'), coalesce(last.through_seq, 0), first.ready_at
    from lane
    left join lateral (
        select b.through_at, b.through_seq from settlement.batch_records b
        where (b.payer, b.schedule, b.currency) = (lane.payer, lane.schedule, lane.currency)
        order by b.through_at desc, b.through_seq desc limit 1) last on true
    cross join lateral (
        select o.ready_at from settlement.order_records o
        where (o.payer, o.schedule, o.currency) = (lane.payer, lane.schedule, lane.currency) and o.withdrawn is null
          and (o.ready_at, o.seq) > (coalesce(last.through_at, '-infinity'), coalesce(last.through_seq, 0))
        order by o.ready_at, o.seq limit 1) first
$$;
-- +goose StatementEnd

-- The database's clock, held back from stepping behind a cutoff.
create function settlement.book_time() returns timestamptz language sql volatile
    return greatest(clock_timestamp(),
        timestamptz 'epoch' + (select last_value from settlement.sealed_through) * interval '1 microsecond');
