-- +goose Up
set local lock_timeout = '200ms';

-- The roles that have been given rights on the book, and for what. Each later migration grants them what it adds.
-- Roles are kept by name, so that a dump can be restored where they don't exist.
create table settlement.role_duties (
    role text not null,
    duty text not null,
    primary key (role, duty)
);

create table settlement.submitter_payers (
    role  text not null,
    payer text collate "C" not null,
    primary key (role, payer)
);

-- The role that called, even inside a function that runs with its owner's rights.
create function settlement.calling_role() returns name language sql stable
    return coalesce(nullif(current_setting('role'), 'none')::name, session_user);

--
-- Guards that no session variable lifts
--
-- Any role can set the variables with which a restore, a rewind and pruning get past the earlier triggers. Each
-- trigger here fires at the same moment as those, and asks what the role may do.
--

-- True for the owner, and for a role that has been given every right on the tables.
create function settlement.may_repair() returns boolean language sql stable
    return has_table_privilege('settlement.batch_records'::regclass, 'delete');

-- +goose StatementBegin
create function settlement.refuse_narrow_role() returns trigger language plpgsql as $$
begin
    raise exception 'role % may not %; only the owner of the tables may', current_user, tg_argv[0]
        using errcode = 'insufficient_privilege';
end
$$;
-- +goose StatementEnd

create trigger only_the_owner_takes_orders_back after insert on settlement.order_records for each statement
    when (current_setting('settlement.taking_back', true) = 'on' and not settlement.may_repair())
    execute function settlement.refuse_narrow_role('take orders back after a restore');

create trigger only_the_owner_undoes_a_cancel after update of withdrawn on settlement.order_records for each row
    when (old.withdrawn = 'CANCELLED' and current_setting('settlement.taking_back', true) = 'on'
        and not settlement.may_repair())
    execute function settlement.refuse_narrow_role('take orders back after a restore');

-- A gateway may change this column, since a bank's file can hold an order.
create trigger a_gateway_only_holds_orders after update of withdrawn on settlement.order_records for each row
    when (new.withdrawn is distinct from old.withdrawn
        and (old.withdrawn is not null or new.withdrawn <> 'HELD')
        and not has_table_privilege('settlement.order_records'::regclass, 'insert'))
    execute function settlement.refuse_narrow_role('release or cancel an order');

create trigger pruning_only_empties_an_order
    after update of payee, reference, type, payee_account, payee_agent, details, metadata
    on settlement.order_records for each row
    when ((new.withdrawn is distinct from 'PRUNED' or num_nonnulls(new.details, new.metadata) > 0
            or new.payee || new.reference || new.type || new.payee_account || new.payee_agent <> '')
        and not settlement.may_repair())
    execute function settlement.refuse_narrow_role('rewrite an order');

create trigger only_the_owner_takes_batches_back after insert on settlement.batch_records for each row
    when (current_setting('settlement.taking_back', true) = 'on' and not settlement.may_repair())
    execute function settlement.refuse_narrow_role('take batches back after a restore');

create trigger pruning_only_empties_a_batch after update on settlement.batch_records for each row
    when (new.message <> '' and not settlement.may_repair())
    execute function settlement.refuse_narrow_role('rewrite a batch');

create trigger only_the_owner_rewinds before update on settlement.batch_states for each row
    when (current_setting('settlement.rewinding', true) = 'on' and not settlement.may_repair())
    execute function settlement.refuse_narrow_role('rewind the clock');

create trigger pruning_only_empties_evidence after update on settlement.bank_evidence for each row
    when (new.content is not null and not settlement.may_repair())
    execute function settlement.refuse_narrow_role('rewrite what the bank has said');

-- So that a role that requeues needs no right to change an order's content.
alter function settlement.keep_details_of_requeued_order() security definer set search_path = pg_catalog, pg_temp;

-- The right to set a sequence is also the right to set it back, which would open a closed range. These two only ever
-- move it forward.
alter function settlement.seal() security definer set search_path = pg_catalog, pg_temp;

-- +goose StatementBegin
create function settlement.seal_through(microseconds bigint) returns void language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
begin
    -- The trigger on windows takes the same lock.
    perform pg_advisory_xact_lock(hashtextextended('settlebatch seal', 0));
    perform setval('settlement.sealed_through', greatest(last_value, microseconds)) from settlement.sealed_through;
end
$$;

-- internal/store/standby.go says what this is for. To lock the row itself, a gateway would need the right to change it.
create function settlement.await_standby() returns void language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform from settlement.schedules limit 1 for key share;
end
$$;

-- Everybody may execute the next two, since a role that was set up for the first release needs them. So they ask for
-- themselves whether the caller may read the schedules. They are otherwise as in 00018.
create function settlement.require_reader_of_schedules() returns void language plpgsql stable as $$
begin
    if not has_table_privilege(settlement.calling_role(), 'settlement.schedules', 'select') then
        raise exception 'permission denied for table schedules' using errcode = 'insufficient_privilege';
    end if;
end
$$;

create or replace function settlement.groups_that_pass_over(has_paying_group boolean) returns text[]
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    paying  text[] := array(select name from settlement.paying_groups);
    folders text[] := array['settlement-files'];
begin
    perform settlement.require_reader_of_schedules();
    -- The inbox is migrated after the book.
    if to_regclass('settlement_consumer.folders') is not null then
        folders = folders || array(select consumer_group from settlement_consumer.folders);
    end if;
    if has_paying_group then
        return paying || folders;
    end if;
    return array(select unnest(paying) except select unnest(folders));
end
$$;

create or replace function settlement.required_groups_vary() returns boolean language plpgsql stable
security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform settlement.require_reader_of_schedules();
    return exists (select from settlement.paying_groups)
        or exists (select from settlement.schedules where definition ? 'required_groups');
end
$$;

--
-- Submitters
--
-- A submitter's role has no right on the book's tables, only on four functions that keep to its payers. Row security
-- was rejected: it refuses COPY to all but the owner, and can't see to it that an order is stamped under its lock.
--

create function settlement.callers_payers() returns text[] language sql stable
    return array(
        select p.payer from settlement.submitter_payers p join pg_roles r on r.rolname = p.role
        where pg_has_role(settlement.calling_role(), r.oid, 'usage'));

-- What intake checks orders against, as the JSON of store.SubmitterRules.
create function settlement.submitter_rules(payers text[]) returns json language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
declare
    allowed text[] := array(select unnest(payers) collate "C" intersect select unnest(settlement.callers_payers()));
begin
    return json_build_object(
        'role', settlement.calling_role(),
        'payers', allowed,
        'max_batch_total', (select settings ->> 'max_batch_total' from settlement.settings),
        'has_directory', exists (table settlement.participants),
        'participants', (select json_agg(p) from settlement.participants p where code = any (allowed)),
        'has_account_changes', exists (select from settlement.account_changes where payer = any (allowed)),
        'schedules', (
            select json_agg(s) from (
                select name, timezone, definition ->> 'format' as format,
                       definition @> '{"nacha": {"offset": true}}' as "ACHOffset"
                from settlement.schedules order by position for key share) s));
end
$$;

-- The second key of a payer's intake lock, as locks.Intake gives it in Go: FNV-1a, less its last bit.
create function settlement.intake_lock_of(payer text) returns integer language plpgsql immutable as $$
declare
    hash bigint := 2166136261;
begin
    for i in 1 .. length(payer) loop
        hash := ((hash # ascii(substr(payer, i, 1))) * 16777619) % 4294967296;
    end loop;
    return hash >> 1;
end
$$;

-- A currency's decimals, as settlement/currencies.go lists them, or null. With others, a control would misjudge an
-- amount.
create function settlement.digits_of(currency text) returns smallint language sql immutable strict
    return case
        when currency collate "C" !~ '^[A-Z]{3}$' then null
        when strpos('BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF', currency) > 0 then 0
        when strpos('BHD IQD JOD KWD LYD OMR TND', currency) > 0 then 3
        when strpos('CLF UYW', currency) > 0 then 4
        when strpos('AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BOV BRL BSD BTN BWP BYN BZD CAD
            CDF CHE CHF CHW CNY COP COU CRC CUC CUP CVE CZK DEM DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP
            GMD GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD
            MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR
            PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STN SVC SYP SZL THB TJS TMT TOP
            TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST XAD XCD XCG YER ZAR ZMW ZWG ZWL', currency) > 0 then 2
    end;

create function settlement.is_object_of_texts(object jsonb, most_keys integer, longest_value integer) returns boolean
language plpgsql immutable as $$
begin
    if jsonb_typeof(object) <> 'object' then
        return false;
    end if;
    return (
        select count(*) <= most_keys and bool_and(
            jsonb_typeof(value) = 'string' and length(key) between 1 and 64 and length(value ->> 0) <= longest_value)
        from jsonb_each(object));
end
$$;

-- Names a field that would get round a rule of the book, or that the book's readers would stumble over. SubmitTx has
-- checked all this and more, so only an order that came by plain SQL has one. A rail's rules are left to the close.
create function settlement.faulty_field(o settlement.order_records) returns text language plpgsql stable as $$
begin
    return case
        when o.seq not between 0 and 9999 then 'seq'
        when length(o.id) not between 1 and 64 then 'id'
        when length(o.payee) not between 1 and 140 then 'payee'
        when length(o.reference) > 140 or length(o.type) > 35 then 'reference or type'
        when length(o.payee_account) > 34 or length(o.payee_agent) > 35 then 'payee_account or payee_agent'
        when concat(o.id, o.payee, o.reference, o.type, o.payee_account, o.payee_agent) collate "C"
            ~ E'[\\u0001-\\u001f\\u007f-\\u009f\\ufffd-\\uffff]' then 'text'
        when o.digits is distinct from settlement.digits_of(o.currency) then 'currency'
        when o.amount_minor > 999999999999999999 then 'amount'
        when o.settle_on collate "C" !~ '^((19[7-9]|2[01][0-9])[0-9]-[0-9]{2}-[0-9]{2})?$' then 'settle_on'
        -- Two days cover any difference between the schedule's zone and the session's.
        when o.ready_at > coalesce(nullif(o.settle_on, '')::date + 2, 'epoch') then 'ready_at'
        when o.details is not null and settlement.is_object_of_texts(o.details, 7, 70) is not true then 'details'
        when o.metadata is not null and settlement.is_object_of_texts(o.metadata, 64, 1000) is not true then 'metadata'
    end;
end
$$;

create function settlement.check_submitted(orders settlement.order_records[]) returns void language plpgsql as $$
declare
    allowed       text[] := settlement.callers_payers();
    schedules     text[] := array(select name from settlement.schedules for key share);
    has_directory boolean := exists (table settlement.participants);
    most          numeric := (select nullif(settings ->> 'max_batch_total', '') from settlement.settings);
    fault         text;
begin
    if exists (select from unnest(orders) o where (o.payer = any (allowed)) is not true) then
        raise exception 'role % may not submit orders of that payer', settlement.calling_role()
            using errcode = 'insufficient_privilege';
    end if;
    select coalesce(settlement.faulty_field(o), case
        when o.schedule <> all (schedules) then 'schedule'
        when settlement.major_units(o.amount_minor, o.digits) > most then 'amount'
        when has_directory and (select suspended from settlement.participants where code = o.payer) is not false
            then 'payer' end)
    into fault from unnest(orders) o order by 1 nulls last limit 1;
    if (select count(distinct seq) from unnest(orders)) <> cardinality(orders) then
        fault := 'seq';
    end if;
    if fault is not null then
        raise exception 'an order''s % is not one that the book takes', fault using errcode = 'check_violation';
    end if;
end
$$;

-- Stores those of the orders whose keys are new, as first attempts, and gives the number that their seqs count from.
-- The orders are a JSON array with the columns of order_records. It takes from them only what a sender may choose.
create function settlement.submit_orders(orders json) returns bigint language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    given     settlement.order_records[] := array(
        select o from json_populate_recordset(null::settlement.order_records, orders) o);
    payers    text[] := array(select distinct payer from unnest(given));
    first_seq bigint;
    stamp     timestamptz;
begin
    -- The caller may have set these. With none set, the trigger on new orders applies the controls.
    perform set_config('settlement.' || variable, '', true)
    from unnest('{intake, taking_back, rewinding, pruning, writes_own_events, host_time}'::text[]) variable;
    perform settlement.check_submitted(given);

    -- settlement/book/locks.go says why the locks come before the stamp. With the turns taken before any order is
    -- written, two submitters of the same orders can't deadlock.
    perform pg_advisory_xact_lock_shared(x'53420001'::int, settlement.intake_lock_of(payer)) from unnest(payers) payer;
    perform settlement.take_turns(payers);
    first_seq := nextval('settlement.order_numbers');
    stamp := settlement.book_time();

    insert into settlement.order_records (
        received_at, seq, ready_at, amount_minor, checksum, digits, schedule_sent, schedule, payer, currency, id,
        payee, reference, type, payee_account, payee_agent, settle_on, details, metadata, metadata_checksum)
    select stamp, first_seq + seq, greatest(stamp, ready_at), amount_minor, checksum, digits, schedule_sent, schedule,
           payer, currency, id, payee, reference, type, payee_account, payee_agent, settle_on, details, metadata,
           metadata_checksum
    from unnest(given)
    order by payer, id, seq
    on conflict do nothing;
    return first_seq;
end
$$;

-- The first attempt under each key, or else that of the order which goes to the bank under the same id. n is the key's
-- place in the arrays, from 1.
create function settlement.submitted_orders(payers text[], ids text[])
returns table (n bigint, stored settlement.order_records) language sql stable
security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
    select k.n, found.o
    from unnest(payers, ids) with ordinality k (payer, id, n),
    lateral (
        select o from settlement.order_records o where (o.payer, o.id, o.attempt) = (k.payer, k.id, 1)
        union all
        select o from settlement.order_records o
        where (o.payer, settlement.short_id(o.id), o.attempt) = (k.payer, settlement.short_id(k.id), 1)
          and settlement.is_long_or_lookalike(o.id)
        limit 1) found
    where k.payer in (select unnest(settlement.callers_payers()))
$$;

create function settlement.submitter_account_changes(payers text[], routing_numbers text[], accounts text[])
returns setof settlement.account_changes language sql stable
security definer set search_path = pg_catalog, pg_temp set jit = off
as $$
    select c.*
    from unnest(payers, routing_numbers, accounts) k (payer, routing_number, account),
    lateral (
        select * from settlement.account_changes
        where (payer, routing_number, account) = (k.payer, k.routing_number, k.account) offset 0) c
    where k.payer in (select unnest(settlement.callers_payers()))
$$;

-- PostgreSQL lets everybody execute a new function. A trigger fires without that right, and with it a role could put
-- the trigger's function on a temporary table of its own, and feed it any rows.
do $$
declare
    definer regprocedure;
begin
    for definer in
        select oid from pg_proc
        where pronamespace = 'settlement'::regnamespace and prosecdef
          and proname not in ('groups_that_pass_over', 'required_groups_vary')
    loop
        execute format('revoke execute on function %s from public', definer);
    end loop;
end
$$;

-- A role that a team has given the tables by hand keeps all that it could do.
do $$
declare
    closer regrole;
begin
    for closer in
        select grantee from pg_class, aclexplode(relacl)
        where oid = 'settlement.windows'::regclass and privilege_type = 'INSERT' and grantee <> 0
    loop
        execute format('grant execute on function settlement.seal_through, settlement.await_standby, '
            'settlement.number_events to %s', closer);
    end loop;
end
$$;
-- +goose StatementEnd
