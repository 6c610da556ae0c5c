-- +goose Up

create function settlement.major_units(minor numeric, digits smallint) returns numeric
    language sql immutable parallel safe
    return minor * case digits when 0 then 1 when 1 then 0.1 when 2 then 0.01 when 3 then 0.001 else 0.0001 end;

-- An order's batch is the first of its lane that ends at or after it.
create function settlement.batch_of(o settlement.order_records) returns text language sql stable parallel safe
    return (select id from settlement.batch_records b
            where coalesce((o).withdrawn, 'PRUNED') = 'PRUNED' and (b.payer, b.schedule, b.currency) = ((o).payer, (o).schedule, (o).currency)
              and (b.through_at, b.through_seq) >= ((o).ready_at, (o).seq)
            order by b.through_at, b.through_seq limit 1);

-- +goose StatementBegin
create function settlement.orders_in(b settlement.batch_records) returns setof settlement.order_records language sql stable parallel safe
as $$
    select * from settlement.order_records o
    where (o.payer, o.schedule, o.currency) = (b.payer, b.schedule, b.currency) and o.withdrawn is null
      and (o.ready_at, o.seq) > (b.after_at, b.after_seq) and (o.ready_at, o.seq) <= (b.through_at, b.through_seq)
    order by o.ready_at, o.seq
$$;

-- The bank's standing answer for one attempt, if it has given one.
create function settlement.outcome(payer text, id text, attempt integer) returns setof settlement.order_events language sql stable parallel safe
as $$
    select * from settlement.order_events e where (e.payer, e.id, e.attempt) = ($1, $2, $3) and authority > 0 order by n desc limit 1
$$;
-- +goose StatementEnd

create view settlement.batches as
select b.id, b.payer, b.sequence, b.currency, b.order_count,
       settlement.major_units(b.total_minor, b.digits) as total,
       s.status, b.sha256, b.schedule, w.cutoff, w.business_date, b.part,
       b.batched_at, s.published_at, s.consumed_at, s.answered_at, s.settled_orders, s.rejected_orders, s.pruned_at
from settlement.batch_records b
join settlement.batch_states s using (id)
join settlement.windows w on w.id = b.window_id;

-- Orders in a batch, then all others. With a join, rather than a look-up for
-- each order, asking for one batch's orders reads only its range, and a sum
-- over all orders needs no search for each. The price: one order's batch is found
-- by passing its lane's later batches in the index.
create view settlement.orders as
select o.payer, o.id, o.payee, settlement.major_units(o.amount_minor, o.digits) as amount, o.currency,
       case when s.settled_orders + s.rejected_orders = 0 then s.status
            else coalesce((select status from settlement.outcome(o.payer, o.id, o.attempt)), s.status) end as status,
       b.id as batch_id, o.attempt, o.reference, o.type, o.payee_account, o.payee_agent,
       nullif(o.settle_on, '')::date as settle_on, o.schedule, o.received_at,
       case when s.rejected_orders > 0 then (select reason from settlement.outcome(o.payer, o.id, o.attempt) where status = 'REJECTED') end as reason
from settlement.order_records o
join settlement.batch_records b
  on (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
 and (o.ready_at, o.seq) > (b.after_at, b.after_seq) and (o.ready_at, o.seq) <= (b.through_at, b.through_seq)
join settlement.batch_states s on s.id = b.id
where o.withdrawn is null
union all
select o.payer, o.id, o.payee, settlement.major_units(o.amount_minor, o.digits), o.currency,
       coalesce(o.withdrawn, 'PENDING'), null, o.attempt, o.reference, o.type, o.payee_account, o.payee_agent,
       nullif(o.settle_on, '')::date, o.schedule, o.received_at, null
from settlement.order_records o
where o.withdrawn is distinct from 'PRUNED' and (o.withdrawn is not null or not exists (
    select from settlement.batch_records b
    where (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
      and (b.through_at, b.through_seq) >= (o.ready_at, o.seq)));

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
