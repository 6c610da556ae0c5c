-- +goose Up
set local lock_timeout = '200ms';

-- The controls decide which new orders are stored as HELD. They are in SQL because the first release's intake knows
-- nothing of them, and must be judged by the same rules. Three of them need a MEMORY of earlier orders: totals, recent
-- payments and known accounts. There are two steps:
--
--   examine_orders finds the reasons that no concurrent order can change. It waits for nobody.
--   count_orders takes the payers' turns, finds the other reasons, and adds the orders to the memory.
--
-- Today's intake stores its orders between the two, so that most are written once, and outside the turn. For the first
-- release a trigger takes both steps afterwards. The functions take orders as arrays, one for each column.

-- The rules have a table of their own, since the first release drops keys that it doesn't know from the settings.
create table settlement.controls (
    singleton     boolean primary key default true constraint controls_one_row check (singleton),
    -- The JSON of store.Controls.
    rules         jsonb not null default '{}',
    version       bigint not null default 0,
    -- The memory that some payer's rules need. It is then kept for every payer. Each is null if none needs it.
    day_zone      text,
    payments_kept interval,
    accounts_kept interval,
    -- Keys are hashed with this, so that a sender can't work out an account that hashes like a known one.
    seed          bigint not null default hashtextextended(gen_random_uuid()::text, 0)
);
insert into settlement.controls default values;

-- The latest version that anybody has begun to save. Like sealed_through, it is read outside any snapshot.
create sequence settlement.controls_version minvalue 0 start 0;

-- Intake updates its payer's row before it consults the memory. So one transaction at a time does that, and one whose
-- snapshot lacks the orders of the transaction before it gets a serialization failure.
create table settlement.control_turns (
    payer text collate "C" primary key,
    turns bigint not null default 1
) with (fillfactor = 20);

-- What the orders that were received in a quarter of an hour add up to, in major units, without the cancelled ones.
-- Any zone's day is a whole number of these slots. A slot may have several rows, so that no writer waits for another.
create table settlement.intake_totals (
    payer    text collate "C" not null,
    currency text collate "C" not null,
    slot     timestamptz not null,
    amount   numeric not null
);
create index intake_total_slot on settlement.intake_totals (payer, currency, slot);

-- A row for each recent attempt. Whether its order is cancelled is looked up when another matches it.
create table settlement.recent_payments (
    payment_key bigint not null,
    received_at timestamptz not null,
    id          text collate "C" not null
);
create index recent_payment_key on settlement.recent_payments (payment_key);

-- The accounts that orders have got past the controls to, by payee. A pair may have several rows, as a slot may.
create table settlement.known_accounts (
    account_key bigint not null,
    payee_key   bigint not null,
    known_at    timestamptz not null
);
create index known_account_key on settlement.known_accounts (account_key, payee_key, known_at);
create index known_payee_key on settlement.known_accounts (payee_key);

--
-- Which controls apply
--

create function settlement.rules_for(rules jsonb, payer text) returns jsonb language sql immutable
    return coalesce(rules -> 'payers' -> payer, rules);

create function settlement.limit_in(limits jsonb, currency text) returns numeric language sql immutable
    return nullif(coalesce(limits ->> currency, limits ->> 'other'), '')::numeric;

-- Whoever turns a memory on takes the lock locks.ControlsMemory while it fills that from earlier orders. It thereby
-- waits for the writers that got false here, and may have kept no memory. Those that get true don't wait, but keep
-- every memory. Ask this before reading the controls.
create function settlement.memory_is_being_filled() returns boolean language sql volatile
    return not pg_try_advisory_xact_lock_shared(x'53420022'::int, 0);

-- Gives the controls, or fails if the transaction's snapshot has outdated ones.
-- +goose StatementBegin
create function settlement.current_controls() returns settlement.controls language plpgsql as $$
declare
    seen settlement.controls;
begin
    select * into seen from settlement.controls;
    if current_setting('transaction_isolation') = 'read committed'
        or coalesce(seen.version, 0) = (select last_value from settlement.controls_version)
    then
        seen.rules := coalesce(seen.rules, '{}'); -- A snapshot from before this migration has no row.
        return seen;
    end if;
    -- The later version may be unsaved yet, or rolled back. PostgreSQL refuses to lock the row only if it is committed.
    begin
        perform from settlement.controls for share skip locked;
        raise sqlstate 'SB001'; -- This gives the lock back.
    exception
        when sqlstate 'SB001' then null;
        when serialization_failure then seen := null;
    end;
    if seen.version is null then
        raise exception 'the controls have changed since this transaction began; run it again'
            using errcode = 'serialization_failure';
    end if;
    return seen;
end
$$;
-- +goose StatementEnd

-- Today's intake calls this first. If it gives true, intake must take both steps for every order that it stores.
-- +goose StatementBegin
create function settlement.begin_intake() returns boolean language plpgsql as $$
declare
    filling    boolean := settlement.memory_is_being_filled();
    controls   settlement.controls := settlement.current_controls();
    must_check boolean := filling or controls.rules <> '{}';
begin
    -- This is for the trigger on new orders, at the end of this file.
    perform set_config('settlement.intake', case when must_check then 'checked' else 'plain' end, true);
    return must_check;
end
$$;
-- +goose StatementEnd

--
-- How orders are compared
--

-- A text without what differs when people type it again: spaces, case, accents and invisible characters. Only the
-- few texts that are not ASCII take the slow way. It folds Latin letters in any locale, and others as the locale does.
create function settlement.as_retyped(typed text) returns text language sql stable parallel safe
    return replace(lower((case
        when octet_length(typed) = length(typed) then typed
        else lower(regexp_replace(normalize(typed, nfkd), '[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]', '', 'g')
            collate "default")
    end) collate "C"), ' ', '');

-- An account's groups may also be parted by dashes or dots, and an IBAN may have its label before it. The first case
-- is only a short cut for an account that is clean.
create function settlement.account_as_retyped(typed text) returns text language sql stable parallel safe
    return case
        when typed collate "C" ~ '^[A-Z]?[A-Z]?[0-9][0-9A-Z]*$' then lower(typed collate "C")
        else regexp_replace(settlement.as_retyped(typed), '^iban:?|[-.\u2010-\u2015]', '', 'g')
    end;

-- Where the money goes. An IBAN says it all, but any other account needs its bank, such as an ACH routing number. For
-- an order with no account, the payee stands in.
create function settlement.destination(payee text, account text, agent text) returns text
language sql stable parallel safe
    return case
        when account = '' then 'payee ' || settlement.as_retyped(payee) || ' ' || settlement.as_retyped(agent)
        when agent = '' or settlement.account_as_retyped(account) ~ '^[a-z]{2}[0-9]{2}[a-z0-9]{11}'
            then settlement.account_as_retyped(account)
        else settlement.account_as_retyped(account) || ' ' || settlement.account_as_retyped(agent)
    end;

-- The memory has hashes, and no account, name or reference. Each is of one payer.
create function settlement.account_key(seed bigint, payer text, payee text, account text, agent text) returns bigint
language sql stable parallel safe
    return hashtextextended(settlement.destination(payee, account, agent), hashtextextended(payer, seed));

create function settlement.payee_key(seed bigint, payer text, payee text) returns bigint
language sql stable parallel safe
    return hashtextextended(settlement.as_retyped(payee), hashtextextended(payer, seed));

-- Two orders with the same key are duplicates. The creditor's reference stands in for an empty reference.
create function settlement.payment_key(
    account_key bigint, currency text, amount numeric, reference text, creditor_reference text
) returns bigint language sql stable parallel safe
    return hashtextextended(settlement.as_retyped(coalesce(nullif(reference, ''), creditor_reference, '')),
        hash_numeric_extended(amount, hashtextextended(currency, account_key)));

create function settlement.slot_of(received_at timestamptz) returns timestamptz language sql immutable parallel safe
    return date_bin('15 minutes', received_at, timestamptz 'epoch');

--
-- The judgement. Its numbers are the bits of settlement.HoldReasons: 2 is above the amount, 4 above the daily total,
-- 8 a duplicate, 16 a new account, 32 a changed account, and 64 held for screening.
--
-- The planner takes an array for ten rows, and would join it to itself in quadratic time. So nested loops are off, and
-- each look-up in a table is a subquery of its own.
--

-- What a payer may still send in a currency on the day of a time. It is null if there is no limit.
-- +goose StatementBegin
create function settlement.left_of_daily_total(
    controls settlement.controls, of_payer text, in_currency text, at timestamptz
) returns numeric language plpgsql stable as $$
declare
    limits    jsonb := settlement.rules_for(controls.rules, of_payer) -> 'daily_total';
    most      numeric := settlement.limit_in(limits, in_currency);
    day_start timestamptz := date_trunc('day', at, controls.day_zone);
    -- A day may have 23 or 25 hours.
    day_end   timestamptz := date_trunc('day', day_start + interval '36 hours', controls.day_zone);
begin
    if most is null then
        return null;
    end if;
    return most - (
        select coalesce(sum(amount), 0) from settlement.intake_totals
        where (payer, currency) = (of_payer, in_currency) and slot >= day_start and slot < day_end);
end
$$;

create type settlement.examined_order as (
    -- Its place in the arrays, from 1.
    n           integer,
    held_for    smallint,
    account_key bigint,
    payee_key   bigint,
    payment_key bigint,
    -- When its payee was last known at its account, or null.
    known_at    timestamptz
);

-- The first step. It changes nothing, and gives a row for each order. Amounts are in major units.
create function settlement.examine_orders(
    payers text[], currencies text[], amounts numeric[], payees text[], accounts text[], agents text[],
    texts_for_payee text[], creditor_references text[], at timestamptz
) returns setof settlement.examined_order language plpgsql
set enable_nestloop = off set enable_mergejoin = off set enable_hashjoin = on set enable_seqscan = off
set enable_bitmapscan = off set jit = off set work_mem = '32MB' set plan_cache_mode = force_generic_plan
as $$
declare
    controls settlement.controls := settlement.current_controls();
    seed     bigint := controls.seed;
begin
    return query
    with rule as materialized (
        select payer, currency,
               settlement.limit_in(rules -> 'hold_above', currency) as hold_above,
               -- Once the day's total is used up, every order is above it.
               case when settlement.left_of_daily_total(controls, payer, currency, at) <= 0 then 4 else 0 end
                   | case when rules ? 'hold_all' then 64 else 0 end as reasons_of_all,
               rules ? 'new_accounts' as new_accounts,
               rules ? 'changed_accounts' as changed_accounts
        from (select distinct unnest(payers) as payer, unnest(currencies) as currency) given,
        lateral (select settlement.rules_for(controls.rules, payer) as rules) own),

    given as (
        select generate_series(1, cardinality(payers)) as n, unnest(payers) as payer, unnest(currencies) as currency,
               unnest(amounts) as amount, unnest(payees) as payee, unnest(accounts) as account, unnest(agents) as agent,
               unnest(texts_for_payee) as reference, unnest(creditor_references) as creditor_reference),

    -- "offset 0" keeps a column from being worked out again for each of its uses.
    keyed as (
        select n, payer, currency, amount, reference, creditor_reference,
               settlement.account_key(seed, payer, payee, account, agent) as account_key,
               settlement.payee_key(seed, payer, payee) as payee_key
        from given offset 0),

    looked_up as (
        select *, case when controls.accounts_kept is not null then (
            select known_at from settlement.known_accounts k
            where (k.account_key, k.payee_key) = (o.account_key, o.payee_key)
            order by known_at desc limit 1) end as known_at
        from keyed o offset 0)

    select n,
           (reasons_of_all
            | case when amount > hold_above then 2 else 0 end
            | case when new_accounts and known_at is null and (
                  select true from settlement.known_accounts k where k.account_key = o.account_key limit 1) is null
              then 16 else 0 end
            | case when changed_accounts and known_at is null and (
                  select true from settlement.known_accounts k where k.payee_key = o.payee_key limit 1)
              then 32 else 0 end)::smallint,
           account_key, payee_key,
           settlement.payment_key(account_key, currency, amount, reference, creditor_reference),
           known_at
    from looked_up o left join rule using (payer, currency);
end
$$;

-- The places of the orders that take the day's total above its limit. Held orders count too.
create function settlement.above_daily_total(
    controls settlement.controls, payers text[], currencies text[], amounts numeric[], at timestamptz
) returns setof integer language plpgsql stable as $$
declare
    above record;
begin
    select array_agg(payer) as payers, array_agg(currency) as currencies, array_agg(allowed) as allowed
    into above from (
        select payer, currency, sum(amount), settlement.left_of_daily_total(controls, payer, currency, at) as allowed
        from (select unnest(payers) as payer, unnest(currencies) as currency, unnest(amounts) as amount) given
        group by payer, currency offset 0) sums
    where sum > allowed;
    if above.payers is null then
        return; -- Few calls go above a limit, and only those are added up order by order.
    end if;
    return query
    select n::integer
    from (
        select n, allowed, sum(amount) over (partition by payer, currency order by n) as running
        from unnest(payers, currencies, amounts) with ordinality given (payer, currency, amount, n)
        join unnest(above.payers, above.currencies, above.allowed) limited (payer, currency, allowed)
        using (payer, currency)) o
    where running > allowed;
end
$$;

-- Whether an earlier order makes another like it a duplicate. It doesn't if it is too old or cancelled, nor if the
-- other is paid in its place, as a replacement.
create function settlement.can_be_repeated(
    controls settlement.controls, of_payer text, earlier settlement.recent_payments, at timestamptz, replaces text
) returns boolean language plpgsql stable as $$
declare
    nanoseconds bigint := settlement.rules_for(controls.rules, of_payer) ->> 'duplicates_within';
begin
    if nanoseconds is null or earlier.received_at <= at - nanoseconds / 1000 * interval '1 microsecond' then
        return false;
    end if;
    if earlier.id = replaces or replaces is not null and exists (
        select from settlement.order_endings where (payer, id) = (of_payer, earlier.id) and kind = 'REPLACED')
    then
        return false;
    end if;
    return (
        select withdrawn is distinct from 'CANCELLED' from settlement.order_records
        where (payer, id) = (of_payer, earlier.id)
        order by attempt desc limit 1);
end
$$;

-- The places of the duplicates, each with the id that it repeats: of an earlier one of these orders, or else of one
-- in the book. "replaces" is null, or the id of the order that they replace.
create function settlement.duplicates_among(
    controls settlement.controls, payers text[], ids text[], payment_keys bigint[], at timestamptz, replaces text
) returns table (place integer, duplicate_of text) language plpgsql stable as $$
declare
    -- Few keys match another, and one pass through the index finds those at half the cost of a look-up for each.
    matching bigint[] := array(
        select payment_key from settlement.recent_payments where payment_key = any (payment_keys)
        union
        select payment_key from (select unnest(payment_keys) as payment_key) given
        group by payment_key having count(*) > 1);
begin
    if matching = '{}' then
        return;
    end if;
    return query
    select * from (
        select n, case
            when first_id = id then (
                select p.id from settlement.recent_payments p
                where p.payment_key = o.payment_key and settlement.can_be_repeated(controls, payer, p, at, replaces)
                limit 1)
            when settlement.rules_for(controls.rules, payer) ? 'duplicates_within' then first_id
        end as repeats
        from (
            select *, first_value(id) over (partition by payment_key order by n rows unbounded preceding) as first_id
            from (
                select generate_series(1, cardinality(ids)) as n, unnest(payment_keys) as payment_key,
                       unnest(payers) as payer, unnest(ids) as id) given
            where payment_key in (select unnest(matching))) o
        offset 0) found
    where repeats is not null;
end
$$;

-- The places of the orders whose payee has become known at another account since examine_orders: through one of these
-- orders that gets past the controls, or through a concurrent one.
create function settlement.changed_accounts_among(
    controls settlement.controls, payers text[], account_keys bigint[], payee_keys bigint[], known_ats timestamptz[],
    held_fors smallint[]
) returns setof integer language plpgsql stable as $$
begin
    return query
    with unknown as materialized (
        select * from (
            select generate_series(1, cardinality(payers)) as n, unnest(payers) as payer,
                   unnest(account_keys) as account_key, unnest(payee_keys) as payee_key,
                   unnest(known_ats) as known_at, unnest(held_fors) as held_for) given
        where known_at is null and settlement.rules_for(controls.rules, payer) ? 'changed_accounts'),
    first_to_pass as materialized (
        select *, (select true from settlement.known_accounts k where k.payee_key = f.payee_key limit 1) as is_known
        from (
            select distinct on (payee_key) payee_key, account_key, n from unknown where held_for = 0
            order by payee_key, n) f)
    select o.n from unknown o join first_to_pass f using (payee_key)
    where case
        when f.is_known then (
            select true from settlement.known_accounts k
            where (k.account_key, k.payee_key) = (o.account_key, o.payee_key) limit 1) is null
        else o.n > f.n and o.account_key <> f.account_key end;
end
$$;

-- Adds to held_fors the reasons that depend on other new orders. It changes nothing.
create function settlement.compare_orders(
    payers text[], ids text[], currencies text[], amounts numeric[], account_keys bigint[], payee_keys bigint[],
    payment_keys bigint[], known_ats timestamptz[], inout held_fors smallint[], at timestamptz, replaces text,
    out duplicate_ofs text[]
) language plpgsql
set enable_nestloop = off set enable_mergejoin = off set enable_hashjoin = on set enable_seqscan = off
set enable_bitmapscan = off set enable_sort = on set jit = off set work_mem = '32MB'
set plan_cache_mode = force_generic_plan
as $$
declare
    controls settlement.controls := settlement.current_controls();
    n        integer;
    repeated text;
begin
    duplicate_ofs := array_fill(''::text, array[cardinality(ids)]);
    if controls.day_zone is not null then
        for n in select settlement.above_daily_total(controls, payers, currencies, amounts, at) loop
            held_fors[n] := held_fors[n] | 4;
        end loop;
    end if;
    if controls.payments_kept is not null then
        for n, repeated in
            select * from settlement.duplicates_among(controls, payers, ids, payment_keys, at, replaces)
        loop
            held_fors[n] := held_fors[n] | 8;
            duplicate_ofs[n] := repeated;
        end loop;
    end if;
    if controls.accounts_kept is not null and 0 = any (held_fors) then
        for n in
            select settlement.changed_accounts_among(controls, payers, account_keys, payee_keys, known_ats, held_fors)
        loop
            held_fors[n] := held_fors[n] | 32;
        end loop;
    end if;
end
$$;

--
-- Keeping the memory. Nothing here waits for a lock, so a cancel or a release never waits for intake.
--

-- Adds amounts to their slots. It merges each with those rows of its slot that nobody else is merging.
create function settlement.add_to_totals(changes settlement.intake_totals[]) returns void language plpgsql as $$
begin
    with merged as (
        delete from settlement.intake_totals where ctid = any (array(
            select t.ctid from unnest(changes) c, lateral (
                select ctid from settlement.intake_totals
                where (payer, currency, slot) = (c.payer, c.currency, c.slot)
                for update skip locked) t))
        returning *)
    insert into settlement.intake_totals
    select payer, currency, slot, sum(amount)
    from (select * from unnest(changes) union all select * from merged) t
    group by payer, currency, slot;
end
$$;

-- A known account gets a later row once a month, so that it is not forgotten while it is in use.
create function settlement.is_noted_lately(known_at timestamptz, at timestamptz) returns boolean language sql stable
    return known_at > at - interval '720 hours';

create function settlement.add_known_accounts(accounts settlement.known_accounts[]) returns void language plpgsql as $$
begin
    insert into settlement.known_accounts
    select * from (select distinct * from unnest(accounts) offset 0) a
    where (
        select true from settlement.known_accounts k
        where (k.account_key, k.payee_key) = (a.account_key, a.payee_key)
          and settlement.is_noted_lately(k.known_at, a.known_at)
        limit 1) is null;
end
$$;

-- Adds stored orders to each memory that is kept.
create function settlement.remember_orders(
    payers text[], ids text[], currencies text[], amounts numeric[], account_keys bigint[], payee_keys bigint[],
    payment_keys bigint[], known_ats timestamptz[], held_fors smallint[], at timestamptz
) returns void language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = on set jit = off
set plan_cache_mode = force_generic_plan
as $$
declare
    filling  boolean := settlement.memory_is_being_filled();
    controls settlement.controls := settlement.current_controls();
begin
    if filling or controls.day_zone is not null then
        perform settlement.add_to_totals(array(
            select (payer, currency, settlement.slot_of(at), sum(amount))::settlement.intake_totals
            from (select unnest(payers) as payer, unnest(currencies) as currency, unnest(amounts) as amount) given
            group by payer, currency));
    end if;
    if filling or controls.payments_kept is not null then
        -- In order of key, each page of the index is visited once.
        insert into settlement.recent_payments select unnest(payment_keys), at, unnest(ids) order by 1;
    end if;
    if (filling or controls.accounts_kept is not null) and 0 = any (held_fors) then
        perform settlement.add_known_accounts(array(
            select (account_key, payee_key, at)::settlement.known_accounts
            from (
                select unnest(account_keys) as account_key, unnest(payee_keys) as payee_key,
                       unnest(known_ats) as known_at, unnest(held_fors) as held_for) given
            where held_for = 0 and settlement.is_noted_lately(known_at, at) is not true));
    end if;
end
$$;

--
-- The second step
--

-- Waits for the turn of each payer whose rules have a memory, and keeps it until the transaction ends. Turns are taken
-- in order of payer, so transactions that ask once can't deadlock.
create function settlement.take_turns(payers text[]) returns void language plpgsql as $$
declare
    filling  boolean := settlement.memory_is_being_filled();
    controls settlement.controls := settlement.current_controls();
begin
    insert into settlement.control_turns as taken (payer)
    select payer from (select distinct unnest(payers) collate "C" as payer offset 0) given
    where filling or settlement.rules_for(controls.rules, payer)
        ?| '{daily_total, duplicates_within, new_accounts, changed_accounts}'
    order by payer
    on conflict (payer) do update set turns = taken.turns + 1;
end
$$;

-- Is take_turns with a lock timeout of its own, or with the transaction's if that is 0.
create function settlement.take_turns(payers text[], milliseconds integer) returns void language plpgsql as $$
declare
    usual_timeout text := current_setting('lock_timeout');
begin
    perform set_config('lock_timeout', coalesce(nullif(milliseconds, 0)::text, usual_timeout), true);
    perform settlement.take_turns(payers);
    perform set_config('lock_timeout', usual_timeout, true);
end
$$;

-- Counts orders that have just been stored. The caller must hold those whose held_fors it has added to.
create function settlement.count_orders(
    payers text[], ids text[], currencies text[], amounts numeric[], account_keys bigint[], payee_keys bigint[],
    payment_keys bigint[], known_ats timestamptz[], inout held_fors smallint[], at timestamptz, replaces text,
    wait_milliseconds integer, out duplicate_ofs text[]
) language plpgsql as $$
begin
    perform settlement.take_turns(payers, wait_milliseconds);
    select * into held_fors, duplicate_ofs from settlement.compare_orders(
        payers, ids, currencies, amounts, account_keys, payee_keys, payment_keys, known_ats, held_fors, at, replaces);
    perform settlement.remember_orders(
        payers, ids, currencies, amounts, account_keys, payee_keys, payment_keys, known_ats, held_fors, at);
end
$$;

-- Holds those of some orders, which the transaction has just stored, that have a reason.
create function settlement.hold_stored_orders(
    payers text[], ids text[], held_fors smallint[], duplicate_ofs text[], senders text[]
) returns void language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_mergejoin = off set enable_hashjoin = off set jit = off
as $$
begin
    update settlement.order_records o
    set withdrawn = 'HELD', held_for = hold.held_for, duplicate_of = nullif(hold.duplicate_of, ''),
        sender = nullif(hold.sender, '')
    -- Each row is found by its key, and updated by its physical address. A join by key, planned while the table is
    -- nearly empty, would go through all of the table for each order.
    from (
        select *, (
            select ctid from settlement.order_records r
            where (r.payer, r.id, r.attempt) = (given.payer, given.id, 1)) as address
        from unnest(payers, ids, held_fors, duplicate_ofs, senders) given (payer, id, held_for, duplicate_of, sender)
        where held_for <> 0 offset 0) hold
    where o.ctid = hold.address;
end
$$;

--
-- The triggers. They run with their owner's rights, since a role that was set up for the first release has none on
-- these tables.
--

-- Follows what today's intake has not checked: the first release's orders, requeues, and what a restore takes back.
create function settlement.control_added_orders() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off
as $$
declare
    filling    boolean := settlement.memory_is_being_filled();
    controls   settlement.controls := settlement.current_controls();
    is_checked boolean := current_setting('settlement.intake', true) is not distinct from 'checked';
    o          record;
    examined   record;
    counted    record;
begin
    if controls.rules = '{}' and not filling then
        return null;
    end if;
    select array_agg(payer) as payers, array_agg(id) as ids, array_agg(currency) as currencies,
           -- A requeue pays an order that has been counted, so it adds nothing to the day's total.
           array_agg(case when attempt = 1 then settlement.major_units(amount_minor, digits) else 0 end) as to_count,
           array_agg(settlement.major_units(amount_minor, digits)) as amounts,
           array_agg(payee) as payees, array_agg(payee_account) as accounts, array_agg(payee_agent) as agents,
           array_agg(reference) as texts, array_agg(details ->> 'creditor_reference') as creditor_references,
           max(received_at) as at,
           -- Orders that a restore takes back have been paid, so it is too late to hold them.
           min(attempt) = 1 and current_setting('settlement.taking_back', true) is distinct from 'on' as is_intake
    into o from (select * from added where attempt > 1 or not is_checked order by seq) unchecked;
    if o.ids is null then
        return null;
    end if;
    select array_agg(held_for) as held_fors, array_agg(account_key) as account_keys, array_agg(payee_key) as payee_keys,
           array_agg(payment_key) as payment_keys, array_agg(known_at) as known_ats
    into examined from (
        select * from settlement.examine_orders(
            o.payers, o.currencies, o.amounts, o.payees, o.accounts, o.agents, o.texts, o.creditor_references, o.at)
        order by n) in_order;

    if not o.is_intake then
        perform settlement.remember_orders(
            o.payers, o.ids, o.currencies, o.to_count, examined.account_keys, examined.payee_keys,
            examined.payment_keys, examined.known_ats, array_fill(0::smallint, array[cardinality(o.ids)]), o.at);
        return null;
    end if;
    select * into counted from settlement.count_orders(
        o.payers, o.ids, o.currencies, o.to_count, examined.account_keys, examined.payee_keys,
        examined.payment_keys, examined.known_ats, examined.held_fors, o.at, replaces => null, wait_milliseconds => 0);
    perform settlement.hold_stored_orders(o.payers, o.ids, counted.held_fors, counted.duplicate_ofs, senders => null);
    return null;
end
$$;

-- Follows cancels and releases, by any release, and the orders that a restore or a rewind moves.
create function settlement.control_changed_orders() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
    filling  boolean := settlement.memory_is_being_filled();
    controls settlement.controls := settlement.current_controls();
    seed     bigint := controls.seed;
begin
    if filling or controls.day_zone is not null then
        perform settlement.add_to_totals(array(
            select (payer, currency, slot, sum(amount))::settlement.intake_totals
            from (
                select payer, currency, settlement.slot_of(received_at) as slot,
                       settlement.major_units(sum(sign * amount_minor), digits) as amount
                from (select -1 as sign, * from as_before union all select 1, * from as_after) o
                where attempt = 1 and withdrawn is distinct from 'CANCELLED'
                group by payer, currency, received_at, digits) change
            group by payer, currency, slot
            having sum(amount) <> 0));
    end if;

    if filling or controls.accounts_kept is not null then
        perform settlement.add_known_accounts(array(
            select (settlement.account_key(seed, payer, payee, payee_account, payee_agent),
                    settlement.payee_key(seed, payer, payee), now())::settlement.known_accounts
            from as_after where withdrawn is null));
    end if;
    return null;
end
$$;
-- +goose StatementEnd

-- Both fire once for a statement. A trigger before each row would slow COPY down even in a book with no controls.
create trigger added_orders_are_controlled after insert on settlement.order_records
    referencing new table as added
    for each statement when (current_setting('settlement.intake', true) is distinct from 'plain')
    execute function settlement.control_added_orders();

create trigger changed_orders_are_controlled after update on settlement.order_records
    referencing old table as as_before new table as as_after
    for each statement execute function settlement.control_changed_orders();

-- A hold at intake has no event, whether it was known before the order was written or only just after.
create or replace trigger order_withdrawal_is_recorded after update of withdrawn, attempt on settlement.order_records
    for each row when (new.withdrawn is distinct from 'PRUNED' and new.held_for is not distinct from old.held_for)
    execute function settlement.record_withdrawal();
