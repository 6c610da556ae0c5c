-- +goose Up
set local lock_timeout = '200ms';

-- A trigger that reads a new table is "security definer": a role set up for the first release has no rights on it.

-- An id is random, so that a restored backup never gives it out again.
create function settlement.new_approval_id() returns text language sql volatile
    return 'ap-' || left(md5(gen_random_uuid()::text), 12);

-- The table approvals stays the list of what waits, since a replica of the first release reads and writes it. Each of
-- its rows now stands for a request, and a request waits only while it has that row.
alter table settlement.approvals
    add column request text collate "C" not null default settlement.new_approval_id()
        constraint approval_waits_once unique;

-- Every request for approval, and what became of it.
create table settlement.approval_requests (
    number      bigint generated always as identity primary key,
    id          text collate "C" not null constraint approval_request_once unique,
    action      text not null,
    subject     text not null,
    terms       text not null,
    -- A version of whatever it rests on beside its orders, and a hash of which orders those are.
    facts       text not null,
    orders_hash text not null,
    -- What the approver is shown, and what the operation needs to be carried out.
    summary     text not null default '',
    changes     jsonb not null default '[]',
    input       json,
    actor       text not null,
    -- Empty if the first release recorded it, and we can't know who stood behind the actor.
    person      text not null,
    reason      text not null,
    asked_at    timestamptz not null default clock_timestamp(),
    -- The same moment by the clock that dates order_events.
    booked_at   timestamptz not null default settlement.book_time(),
    by_first_release boolean not null default false,
    -- The audit record's last entry at that moment, and how many later ones its orders have been checked against.
    last_entry      bigint not null default 0,
    checked_entries bigint not null default 0,

    -- These sum up its rows in approval_orders. With no payers it is about them all.
    payers      text[] collate "C" not null default '{}',
    runs        bigint[] not null default '{}',
    order_count bigint not null default 0,
    totals      jsonb not null default '[]',
    senders     jsonb not null default '[]',
    holds       jsonb not null default '[]',

    status      text not null default 'WAITING' constraint approval_request_status
        check (status in ('WAITING', 'APPROVED', 'DECLINED', 'WITHDRAWN', 'LAPSED')),
    ended_at    timestamptz,
    -- Both are empty if it lapsed.
    ended_by        text not null default '',
    ended_by_person text not null default '',
    -- That person's reason, or why it lapsed.
    end_reason  text not null default '',
    constraint approval_request_ends_at_a_time check ((status = 'WAITING') = (ended_at is null))
);
create index approval_request_waiting on settlement.approval_requests (number) where status = 'WAITING';
create index approval_request_subject on settlement.approval_requests (subject, number);
create trigger approval_request_is_kept before delete or truncate on settlement.approval_requests
    for each statement execute function settlement.refuse_change();
create trigger approval_request_ends_once before update on settlement.approval_requests
    for each row when (old.status <> 'WAITING') execute function settlement.refuse_change();

-- The attempts that each request covers, as they were when it was made.
create table settlement.approval_orders (
    request     bigint not null,
    -- It counts from 1.
    position    bigint not null,
    run         bigint,
    attempt     smallint not null,
    held_for    smallint,
    -- False for a held order that the bank has never seen in any form. Only an order_event can change one of those.
    has_history boolean not null,
    payer       text collate "C" not null,
    id          text collate "C" not null,
    version     text not null,
    -- What approving would pay, in major units. For a replacement that is the corrected order's amount.
    currency    text collate "C" not null,
    amount      numeric not null,
    sender      text,
    primary key (request, position)
);
create index approval_order on settlement.approval_orders (payer, id, attempt, request);
create index approval_order_with_history on settlement.approval_orders (request) where has_history;

-- The functions that make an order's version are called for each order of a list, so they must not plan their queries
-- again at each call. Hence their settings, and hence this copy of settlement.batch_of: a function in SQL with a
-- subquery is planned anew whenever plpgsql runs a statement that calls it.
-- +goose StatementBegin
create function settlement.find_batch(o settlement.order_records) returns text language plpgsql stable parallel safe
as $$
begin
    if coalesce(o.withdrawn, 'PRUNED') <> 'PRUNED' then
        return null;
    end if;
    return (
        select id from settlement.batch_records b
        where (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
          and (b.through_at, b.through_seq) >= (o.ready_at, o.seq)
        order by b.through_at, b.through_seq limit 1);
end
$$;
-- +goose StatementEnd

-- Lists the breaks that are, or could be, about an attempt in a batch, each with where it stands.
-- +goose StatementBegin
create function settlement.breaks_about(o settlement.order_records, batch text) returns text
language plpgsql stable parallel safe as $$
begin
    if not exists (select from settlement.breaks where batch_id = batch)
       and not exists (select from settlement.break_doubts where stands and payer = any (array['', o.payer]))
    then
        return null;
    end if;
    return (
        select string_agg(about, ',' order by about) from (
            select concat_ws(' ', id, through_file_id, resolved_at is null, resolution) from settlement.breaks
            where batch_id = batch and order_id = any (array['', o.id])
            union all
            select break_id::text from settlement.break_doubts
            where stands and (payer, batch_id) = (o.payer, batch) and order_id = any (array['', o.id])
            union all
            -- A doubt that names no batch counts as it does in the rule for paying again.
            select break_id::text from settlement.break_doubts d
            where stands and payer = any (array['', o.payer]) and batch_id = ''
              and case when up_to is null then true
                       when currency = o.currency then settlement.major_units(o.amount_minor, o.digits) <= up_to
                       else payer <> '' end
              and (select batched_at from settlement.batch_records where id = batch) <= (
                  select f.read_at from settlement.breaks k
                  join settlement.bank_files f on f.id = k.through_file_id where k.id = d.break_id)) found (about));
end
$$;
-- +goose StatementEnd

-- Changes whenever the book learns something of an order's attempts, or of those of an order that it replaced: an
-- outcome, an ending, another attempt, charges, or a break.
-- +goose StatementBegin
create function settlement.history_version(order_payer text, latest_id text) returns text
language plpgsql stable parallel safe
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
    history text := '';
    this_id text := latest_id;
    o       settlement.order_records;
    batch   text;
begin
    -- An id is replaced only once, by a new one, so this chain ends.
    while this_id is not null loop
        for o in select * from settlement.order_records where (payer, id) = (order_payer, this_id) order by attempt loop
            batch := settlement.find_batch(o);
            history := concat_ws('/', history, o.attempt, batch);
            continue when batch is null;
            history := concat_ws('/', history, settlement.breaks_about(o, batch),
                (select max(n) from settlement.order_events where (payer, id, attempt) = (o.payer, o.id, o.attempt)),
                (select string_agg(concat_ws(' ', charges, booked_as, payee_check), ',' order by order_id)
                 from settlement.bank_notes where batch_id = batch and order_id = any (array['', o.id])));
        end loop;
        history := concat_ws('/', history,
            (select kind from settlement.order_endings where (payer, id) = (order_payer, this_id)));
        this_id := (select id from settlement.order_endings where (payer, replaced_by) = (order_payer, this_id));
    end loop;
    return history;
end
$$;
-- +goose StatementEnd

-- Whether the bank may have seen the order, in this attempt, an earlier one, or an order that it replaced.
-- +goose StatementBegin
create function settlement.has_history(o settlement.order_records) returns boolean
language plpgsql stable parallel safe as $$
begin
    return o.attempt > 1
        or settlement.find_batch(o) is not null
        or exists (select from settlement.order_endings where (payer, replaced_by) = (o.payer, o.id));
end
$$;
-- +goose StatementEnd

-- Changes whenever the attempt does, or what the book knows about it.
-- +goose StatementBegin
create or replace function settlement.order_version(o settlement.order_records) returns text
language plpgsql stable parallel safe
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
    history text;
begin
    if settlement.has_history(o) then
        history := settlement.history_version(o.payer, o.id);
    end if;
    return left(md5(concat_ws('/', o.attempt, o.seq, o.checksum, o.withdrawn, history,
        (select max(n) from settlement.order_events where (payer, id, attempt) = (o.payer, o.id, o.attempt)))), 12);
end
$$;
-- +goose StatementEnd

-- Changes whenever one of the breaks is closed, opened again or resolved, or the bank says more about its orders.
-- +goose StatementBegin
create function settlement.breaks_version(ids bigint[]) returns text language sql stable parallel safe
    return (
        select md5(coalesce(string_agg(concat_ws('/', k.id, k.through_file_id, k.summary, k.resolved_at is null,
            (select max(id) from settlement.resolutions where break_id = k.id),
            (select case when k.order_id = '' then concat_ws(' ', b.settled_orders, b.rejected_orders)
                         else settlement.history_version(b.payer, k.order_id) end
             from settlement.batch_states b where b.id = k.batch_id)), ',' order by k.id), ''))
        from settlement.breaks k where k.id = any (ids));
-- +goose StatementEnd

-- Adds attempts to a request, after the position given.
-- +goose StatementBegin
create function settlement.cover_orders(request bigint, after bigint, payers text[], ids text[], attempts integer[])
returns void language sql as $$
    insert into settlement.approval_orders
        (request, position, payer, id, attempt, version, has_history, currency, amount, run, sender, held_for)
    select request, after + k.position, o.payer, o.id, o.attempt, settlement.order_version(o),
           o.withdrawn is distinct from 'HELD' or settlement.has_history(o),
           o.currency, settlement.major_units(o.amount_minor, o.digits), sent.run, sent.sender, o.held_for
    from unnest(payers, ids, attempts) with ordinality k (payer, id, attempt, position)
    cross join lateral (
        select * from settlement.order_records
        where (payer, id, attempt) = (k.payer, k.id, k.attempt) limit 1) o
    -- Only an order's first attempt says who sent it.
    cross join lateral (
        select run, sender from settlement.order_records where (payer, id) = (k.payer, k.id)
        order by attempt limit 1) sent
$$;
-- +goose StatementEnd

-- Sums up a request's orders in its own row, once they are all there.
-- +goose StatementBegin
create function settlement.sum_up_request(request_number bigint) returns void language sql as $$
    with lots as (
        select payer, currency, run, sender, held_for, count(*) as orders, sum(amount) as total
        from settlement.approval_orders where request = request_number
        group by payer, currency, run, sender, held_for),
    totals as (select currency, sum(orders) as orders, sum(total)::text as total from lots group by currency),
    senders as (
        select coalesce(run.actor, lots.sender) as name, coalesce(run.person, lots.sender) as person,
               sum(orders) as orders
        from lots left join settlement.runs run on run.number = lots.run
        where coalesce(run.actor, lots.sender, '') <> ''
        group by 1, 2),
    holds as (select held_for, sum(orders) as orders from lots where held_for <> 0 group by held_for)
    update settlement.approval_requests set
        payers = array(select unnest(payers) union select payer from lots order by 1),
        runs = array(select unnest(runs) union select run from lots where run is not null order by 1),
        order_count = (select coalesce(sum(orders), 0) from lots),
        totals = (select coalesce(jsonb_agg(t order by currency), '[]') from totals t),
        senders = (select coalesce(jsonb_agg(s order by name), '[]') from senders s),
        holds = (select coalesce(jsonb_agg(h order by held_for), '[]') from holds h)
    where number = request_number
$$;
-- +goose StatementEnd

-- Says that the order has changed since its request was made, or gives null.
-- +goose StatementBegin
create function settlement.covered_order_change(c settlement.approval_orders) returns text
language plpgsql stable parallel safe
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
begin
    perform from settlement.order_records o
    where (o.payer, o.id, o.attempt) = (c.payer, c.id, c.attempt) and settlement.order_version(o) = c.version;
    if found then
        return null;
    end if;
    return format('order "%s" of payer %s, or what the bank has said about it, has changed', c.id, c.payer);
end
$$;
-- +goose StatementEnd

-- Says why a request no longer applies, or gives null. It knows nothing of the request's facts.
--
-- Lists ask this, so it must be quick for a run of a million orders. Of so many it looks only at those that have had an
-- event since. internal/access/approval/lapse.go looks for other changes, and approving looks at every order.
-- +goose StatementBegin
create function settlement.why_lapsed(r settlement.approval_requests) returns text language plpgsql stable as $$
declare
    few_orders constant integer := 1000;
    since      timestamptz;
    why        text;
begin
    select asked_at into since from settlement.approvals where request = r.id;
    if coalesce(since, r.asked_at) < clock_timestamp() - interval '24 hours' then
        return 'nobody approved it within 24 hours';
    elsif since > clock_timestamp() + interval '5 minutes' then
        return 'it is dated in the future, so its age is unknown';
    elsif exists (
        select from settlement.api_keys
        where r.actor like 'key:%' and name = substr(r.actor, 5) and (revoked_at is not null or expires_at < now()))
    then
        return 'the key that asked has been revoked or has expired';
    elsif since is null then
        return 'a replica of an earlier release has changed what it is about';
    end if;

    if r.order_count <= few_orders then
        select change into why
        from settlement.approval_orders c, settlement.covered_order_change(c) change
        where c.request = r.number and change is not null limit 1;
        return why;
    end if;
    select change into why
    from settlement.order_events e,
    lateral (
        select c from settlement.approval_orders c
        where (c.payer, c.id, c.attempt, c.request) = (e.payer, e.id, e.attempt, r.number) limit 1) covered,
    settlement.covered_order_change(covered.c) change
    where e.at >= r.booked_at and e.payer = any (r.payers) and change is not null limit 1;
    return why;
end
$$;
-- +goose StatementEnd

-- A key with no owner is an identity of its own, so it is a second person even to somebody whom we don't know.
-- +goose StatementBegin
create function settlement.is_key_without_owner(person text) returns boolean language plpgsql stable as $$
begin
    return exists (
        select from settlement.api_keys where person like 'key:%' and name = substr(person, 5) and owner is null);
end
$$;
-- +goose StatementEnd

-- Says what keeps somebody from approving a request: 'asker', 'sender' or 'unknown'. Otherwise it gives null. Their
-- person is null if it isn't known.
-- +goose StatementBegin
create function settlement.approval_bar(r settlement.approval_requests, actor text, person text) returns text
language plpgsql stable as $$
begin
    if r.actor = actor and r.by_first_release or settlement.same_person(r.person, person) then
        return 'asker';
    elsif exists (
        select from jsonb_array_elements(r.senders) sender
        where settlement.same_person(sender ->> 'person', approval_bar.person))
    then
        return 'sender';
    elsif r.person = '' and not settlement.is_key_without_owner(person) then
        return 'unknown';
    elsif person is null and not (settlement.is_key_without_owner(r.person) and r.senders = '[]') then
        return 'unknown';
    end if;
    return null;
end
$$;
-- +goose StatementEnd

-- Makes a request of a row that the first release wrote. That release asks about an order, breaks or a batch.
-- +goose StatementBegin
create function settlement.adopt_approval(a settlement.approvals, person text) returns void language plpgsql as $$
declare
    -- A payer's code has no slash, but an id may.
    order_payer text := substring(a.subject from '^order:([^/]*)/');
    order_id    text := substring(a.subject from '^order:[^/]*/(.*)$');
    attempt     integer := substring(a.terms from ', attempt (\d+)');
    break_ids   bigint[] := string_to_array(substring(a.subject from '^break:([\d ]+)$'), ' ');
    adopted     bigint;
begin
    insert into settlement.approval_requests
        (id, action, subject, terms, facts, orders_hash, payers, actor, person, reason, asked_at, by_first_release)
    values (
        a.request, a.action, a.subject, a.terms,
        case when break_ids is null then '' else settlement.breaks_version(break_ids) end,
        -- As internal/access/approval makes it.
        coalesce(encode(sha256(convert_to(order_payer || '/' || attempt || '/' || order_id || E'\n', 'UTF8')), 'hex'),
                 ''),
        array(select payer from settlement.batch_records where id = substring(a.subject from '^batch:(.*)$')),
        a.actor, person, a.reason, a.asked_at, true)
    returning number into adopted;
    perform settlement.cover_orders(adopted, 0, array[order_payer], array[order_id], array[attempt]);
    perform settlement.sum_up_request(adopted);
end
$$;
-- +goose StatementEnd

-- What waits now was asked under the rule that an actor is a person, and can be approved under it.
select settlement.adopt_approval(a, a.actor) from (select * from settlement.approvals order by asked_at) a;

-- From now on only a key is a known person. The first release knows a sign-in by its address, and one person may have
-- two of those.
-- +goose StatementBegin
create function settlement.adopt_new_approval() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
begin
    if not exists (select from settlement.approval_requests where id = new.request) then
        perform settlement.adopt_approval(new, case when new.actor like 'key:%' then new.actor else '' end);
    end if;
    return null;
end
$$;
-- +goose StatementEnd
create trigger approval_has_a_request after insert on settlement.approvals
    for each row execute function settlement.adopt_new_approval();

-- The first release takes any other actor for a second person, and knows nothing of versions. It commits an approval
-- together with its audit entry, and writes that before it changes anything, so refusing the entry undoes it all.
-- +goose StatementBegin
create function settlement.check_first_release_approval() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
declare
    r        settlement.approval_requests;
    approver text := case when new.actor like 'key:%' then new.actor end;
    bar      text;
    why      text;
begin
    select * into r from settlement.approval_requests
    where (subject, action, terms, actor, status)
        = (new.subject, new.detail ->> 'action', new.detail ->> 'terms', new.detail ->> 'asked_by', 'WAITING')
    order by number desc limit 1
    for update;
    bar := settlement.approval_bar(r, new.actor, approver);

    if r.id is null then
        why := 'the request has ended';
    elsif bar in ('asker', 'sender') then
        why := 'whoever asked for this, or sent its order, can''t approve it';
    elsif bar is not null then
        why := 'this release can''t tell whether you are a second person';
    elsif r.action = 'break.resolve'
        and r.facts <> settlement.breaks_version(string_to_array(substr(r.subject, 7), ' ')::bigint[])
    then
        why := 'a break has changed since the request was made';
    else
        select change into why from settlement.approval_orders c, settlement.covered_order_change(c) change
        where c.request = r.number and change is not null limit 1;
    end if;
    if why is not null then
        raise exception '%; use an upgraded settlebatch, and see `settlebatch approvals list`', why
            using errcode = 'integrity_constraint_violation';
    end if;

    update settlement.approval_requests
    set status = 'APPROVED', ended_at = clock_timestamp(), ended_by = new.actor, end_reason = new.reason,
        ended_by_person = coalesce(approver, '')
    where number = r.number;
    return new;
end
$$;
-- +goose StatementEnd
create trigger first_release_approves_by_the_same_rules before insert on settlement.audit
    for each row when (new.action = 'approval.give' and not new.detail ? 'approval')
    execute function settlement.check_first_release_approval();
