-- +goose Up
set local lock_timeout = '200ms';

-- The controls decide which new orders are stored as HELD. They are in SQL because the first release's intake knows
-- nothing of them, and must be judged by the same rules. Today's intake asks check_orders before it stores its orders;
-- for the first release a trigger asks afterwards. The same trigger keeps the MEMORY that three controls need: totals,
-- recent payments and known accounts. So the memory has exactly the orders that were stored, and rolls back with them.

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

-- Today's intake calls this first. If it gives true, intake must ask check_orders about every order that it stores.
-- +goose StatementBegin
create function settlement.begin_intake() returns boolean language plpgsql as $$
declare
    filling    boolean := settlement.memory_is_being_filled();
    controls   settlement.controls := settlement.current_controls();
    must_check boolean := filling or controls.rules <> '{}';
    told       text := set_config('settlement.intake', case when must_check then 'checked' else 'plain' end, true);
begin
    return must_check;
end
$$;
-- +goose StatementEnd

--
-- How orders are compared
--

-- A text without what differs when people type it again: spaces, case and accents. Most texts are ASCII, and fast.
create function settlement.as_retyped(typed text) returns text language sql stable parallel safe
    return replace(lower((case
        when octet_length(typed) = length(typed) then typed
        else lower(regexp_replace(normalize(typed, nfkd), '[\u0300-\u036f]', '', 'g') collate "default")
    end) collate "C"), ' ', '');

-- An account's groups may also be parted by dashes or dots, and an IBAN may have its label before it.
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
-- The judgement
--

-- What the controls need of a new order.
create type settlement.order_to_check as (
    -- Orders count in the order of this number.
    n           bigint,
    account_key bigint,
    payee_key   bigint,
    payment_key bigint,
    -- The reasons that it is held for already.
    held_for    smallint,
    payer       text collate "C",
    id          text collate "C",
    currency    text collate "C",
    amount      numeric
);

-- A held order, with the bits of settlement.HoldReasons.
create type settlement.order_hold as (n bigint, payer text, id text, held_for smallint, duplicate_of text);

-- Says which of some orders, received together at a time, are to be held. It changes nothing.
--
-- With may_repeat it passes over orders whose ids the book has. "replaces" is null, or the order that they replace.
-- The planner takes an array for ten rows, and would join it to itself in quadratic time if it could.
-- +goose StatementBegin
create function settlement.judge_orders(
    orders settlement.order_to_check[], at timestamptz, may_repeat boolean, replaces text
) returns setof settlement.order_hold language plpgsql
set enable_nestloop = off set enable_mergejoin = off set enable_hashjoin = on set enable_sort = on
set enable_seqscan = off set enable_bitmapscan = off set jit = off set work_mem = '32MB'
set plan_cache_mode = force_generic_plan
as $$
declare
    controls   settlement.controls := settlement.current_controls();
    book_rules jsonb := controls.rules;
    day_start  timestamptz := date_trunc('day', at, controls.day_zone);
    day_end    timestamptz := date_trunc('day', day_start + interval '36 hours', controls.day_zone);
begin
    return query
    with new_order as materialized (
        select * from unnest(orders) o
        where not may_repeat or (
            select true from settlement.order_records r
            where (r.payer, r.id, r.attempt) = (o.payer, o.id, 1)) is null),

    -- The rules of each payer and currency.
    rule as materialized (
        select payer, currency, sum_of_orders,
               settlement.limit_in(rules -> 'hold_above', currency) as hold_above,
               -- What is left of the day's total, or null if there is no limit.
               settlement.limit_in(rules -> 'daily_total', currency) - (
                   select coalesce(sum(amount), 0) from settlement.intake_totals t
                   where (t.payer, t.currency) = (g.payer, g.currency) and slot >= day_start and slot < day_end
               ) as allowance,
               -- The period is in nanoseconds.
               at - (rules ->> 'duplicates_within')::bigint / 1000 * interval '1 microsecond' as duplicates_since,
               rules ? 'new_accounts' as new_accounts,
               rules ? 'changed_accounts' as changed_accounts,
               rules ? 'hold_all' as hold_all
        from (
            select payer, currency, sum(amount) as sum_of_orders, settlement.rules_for(book_rules, payer) as rules
            from new_order group by payer, currency) g),

    -- The first order that takes the day's total above the limit. Held orders count, so all later ones do too.
    first_above as (
        select payer, currency, min(n) as n
        from (
            select payer, currency, n, allowance, sum(amount) over (partition by payer, currency order by n) as running
            from new_order join rule using (payer, currency)
            where sum_of_orders > allowance) o
        where running > allowance
        group by payer, currency),

    compared as materialized (
        select n, payer, id, currency, amount, held_for, account_key, payee_key,
               hold_above, new_accounts, changed_accounts, hold_all,
               coalesce(
                   -- An earlier one of these orders, or else one in the book.
                   case when duplicates_since is not null then nullif(first_value(id) over same_payment, id) end,
                   case when duplicates_since is not null then (
                       select p.id from settlement.recent_payments p
                       where p.payment_key = o.payment_key and p.received_at > duplicates_since
                         and settlement.can_be_repeated(o.payer, p.id, replaces)
                       limit 1) end) as duplicate_of,
               (new_accounts or changed_accounts) and (
                   select true from settlement.known_accounts k
                   where (k.account_key, k.payee_key) = (o.account_key, o.payee_key) limit 1) is null as is_new_pair
        from new_order o join rule using (payer, currency)
        window same_payment as (partition by payment_key order by n rows unbounded preceding)),

    judged as materialized (
        select o.n, payer, id, duplicate_of, account_key, payee_key, changed_accounts and is_new_pair as may_be_changed,
               held_for
               | case when amount > hold_above then 2 else 0 end
               | case when o.n >= first_above.n then 4 else 0 end
               | case when duplicate_of is not null then 8 else 0 end
               | case when new_accounts and is_new_pair and (
                     select true from settlement.known_accounts k where k.account_key = o.account_key limit 1) is null
                 then 16 else 0 end
               | case when changed_accounts and is_new_pair and (
                     select true from settlement.known_accounts k where k.payee_key = o.payee_key limit 1)
                 then 32 else 0 end
               | case when hold_all then 64 else 0 end as reasons
        from compared o left join first_above using (payer, currency)),

    -- A payee's first order that gets past the controls makes the payee known to the orders after it.
    first_of_payee as (
        select distinct on (payee_key) payee_key, account_key, n
        from judged where may_be_changed and reasons = 0
        order by payee_key, n)

    select n, payer, id, reasons::smallint, duplicate_of
    from (
        select o.n, payer, id, duplicate_of,
               reasons | case when o.n > f.n and o.account_key <> f.account_key then 32 else 0 end as reasons
        from judged o left join first_of_payee f using (payee_key)) o
    where reasons <> 0;
end
$$;

-- Whether another order like this one is a duplicate. It is not if this one is cancelled, nor if the other is paid in
-- its place, as a replacement.
create function settlement.can_be_repeated(order_payer text, order_id text, replaces text) returns boolean
language plpgsql stable as $$
begin
    if order_id = replaces or replaces is not null and exists (
        select from settlement.order_endings where (payer, id) = (order_payer, order_id) and kind = 'REPLACED')
    then
        return false;
    end if;
    return (
        select withdrawn is distinct from 'CANCELLED' from settlement.order_records
        where (payer, id) = (order_payer, order_id)
        order by attempt desc limit 1);
end
$$;

-- Waits for the turn of each payer whose rules have a memory, and keeps it until the transaction ends. Turns are taken
-- in order of payer, so transactions that ask once can't deadlock.
create function settlement.take_turns(payers text[]) returns void language plpgsql as $$
declare
    filling    boolean := settlement.memory_is_being_filled();
    book_rules jsonb := (settlement.current_controls()).rules;
begin
    insert into settlement.control_turns as taken (payer)
    select payer from (select distinct unnest(payers) collate "C" as payer) p
    where filling or settlement.rules_for(book_rules, payer)
        ?| '{daily_total, duplicates_within, new_accounts, changed_accounts}'
    order by payer
    on conflict (payer) do update set turns = taken.turns + 1;
end
$$;

-- Is judge_orders for orders that are being stored. Their keys are worked out before the wait, and not in the turn.
create function settlement.check_orders(
    payers text[], orders settlement.order_to_check[], at timestamptz, may_repeat boolean, replaces text
) returns setof settlement.order_hold language plpgsql as $$
begin
    perform settlement.take_turns(payers);
    return query select * from settlement.judge_orders(orders, at, may_repeat, replaces);
end
$$;

--
-- Keeping the memory. Nothing here waits for a lock, so a cancel or a release never waits for intake.
--

-- Adds amounts to their slots. It merges each with those rows of its slot that nobody else is merging.
create function settlement.add_to_totals(changes settlement.intake_totals[]) returns void language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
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

-- Makes accounts known. One that is known already gets a later row once a month, so that it is not forgotten.
create function settlement.add_known_accounts(accounts settlement.known_accounts[]) returns void language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
    insert into settlement.known_accounts
    select * from (
        select account_key, payee_key, max(known_at) as known_at from unnest(accounts)
        group by account_key, payee_key offset 0) a
    where (
        select true from settlement.known_accounts k
        where (k.account_key, k.payee_key) = (a.account_key, a.payee_key)
          and k.known_at > a.known_at - interval '30 days'
        limit 1) is null;
end
$$;

-- The trigger functions run with their owner's rights, since a role that was set up for the first release has none
-- on these tables.
create function settlement.control_added_orders() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_mergejoin = off set enable_hashjoin = off set jit = off set work_mem = '32MB'
as $$
declare
    filling   boolean := settlement.memory_is_being_filled();
    controls  settlement.controls := settlement.current_controls();
    seed      bigint := controls.seed;
    -- Orders that a restore takes back have been paid, so it is too late to hold them.
    unchecked boolean := current_setting('settlement.intake', true) is distinct from 'checked'
        and current_setting('settlement.taking_back', true) is distinct from 'on';
begin
    if controls.rules = '{}' and not filling then
        return null;
    end if;

    if unchecked then
        update settlement.order_records o
        set withdrawn = 'HELD', held_for = hold.held_for, duplicate_of = hold.duplicate_of
        from settlement.check_orders(
            array(select distinct payer from added where attempt = 1),
            array(
                select (seq, account_key, settlement.payee_key(seed, payer, payee),
                        settlement.payment_key(account_key, currency, amount, reference, creditor_reference),
                        0, payer, id, currency, amount)::settlement.order_to_check
                from (
                    select *, settlement.account_key(seed, payer, payee, payee_account, payee_agent) as account_key,
                           settlement.major_units(amount_minor, digits) as amount,
                           details ->> 'creditor_reference' as creditor_reference
                    from added where attempt = 1 offset 0) a),
            (select max(received_at) from added), may_repeat => false, replaces => null) hold
        where (o.payer, o.id, o.attempt) = (hold.payer, hold.id, 1);
    end if;

    -- A requeue pays an order that has been counted, so only first attempts are.
    if filling or controls.day_zone is not null then
        perform settlement.add_to_totals(array(
            select (payer, currency, settlement.slot_of(received_at),
                    settlement.major_units(sum(amount_minor), digits))::settlement.intake_totals
            from added where attempt = 1
            group by payer, currency, received_at, digits));
    end if;

    if filling or controls.payments_kept is not null then
        insert into settlement.recent_payments
        select settlement.payment_key(
                   settlement.account_key(seed, payer, payee, payee_account, payee_agent),
                   currency, settlement.major_units(amount_minor, digits), reference, details ->> 'creditor_reference'),
               received_at, id
        from added;
    end if;

    if filling or controls.accounts_kept is not null then
        perform settlement.add_known_accounts(array(
            select (settlement.account_key(seed, payer, payee, payee_account, payee_agent),
                    settlement.payee_key(seed, payer, payee), received_at)::settlement.known_accounts
            from added a
            -- "added" doesn't show what was held above.
            where withdrawn is null and (not unchecked or (
                select withdrawn is null from settlement.order_records o
                where (o.payer, o.id, o.attempt) = (a.payer, a.id, a.attempt)))));
    end if;
    return null;
end
$$;

-- Follows cancels and releases, by any release, and the orders that a restore or a rewind moves.
create function settlement.control_changed_orders() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off as $$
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
