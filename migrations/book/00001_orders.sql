-- +goose Up

-- +goose StatementBegin
create function settlement.refuse_change() returns trigger language plpgsql as $$
begin
    raise exception '% on %.% is not allowed', tg_op, tg_table_schema, tg_table_name
        using errcode = 'integrity_constraint_violation';
end
$$;
-- +goose StatementEnd

-- What every process that works on this book must agree on.
create table settlement.settings (
    singleton boolean primary key default true constraint settings_one_row check (singleton),
    settings  jsonb not null
);

create table settlement.schedules (
    name       text collate "C" primary key,
    position   integer not null,
    timezone   text not null,
    definition jsonb not null,
    -- Every cutoff up to here has a row in windows.
    decided_through timestamptz not null
);

-- The latest cutoff of any window, in microseconds since 1970. No order is
-- stamped earlier, even if the clock steps back. It is a sequence because a
-- sequence is read outside any snapshot and without a lock: a caller at
-- repeatable read sees the current value, and holds up nobody.
create sequence settlement.sealed_through minvalue 0 start 0;

-- The database's clock, held back from stepping behind a cutoff.
create function settlement.book_time() returns timestamptz language sql volatile
    return greatest(clock_timestamp(),
        timestamptz 'epoch' + (select last_value from settlement.sealed_through) * interval '1 microsecond');

-- One value numbers a whole submission, which has at most 10,000 orders.
create sequence settlement.order_numbers increment 10000 start 10000;

-- Closing a window writes nothing here. A batch is a range of (ready_at, seq)
-- within one schedule, payer and currency: a lane.
create table settlement.order_records (
    seq           bigint not null,
    ready_at      timestamptz not null,
    received_at   timestamptz not null,
    amount_minor  bigint not null constraint order_amount_above_zero check (amount_minor > 0),
    -- Of the content as it came in; verify recomputes it.
    checksum      bigint not null,
    attempt       smallint not null default 1,
    digits        smallint not null,
    -- Whether the sender named the schedule. A repeat is compared with what was sent.
    schedule_sent boolean not null,
    schedule      text collate "C" not null,
    payer         text collate "C" not null,
    currency      text collate "C" not null,
    id            text collate "C" not null,
    payee         text not null,
    reference     text not null,
    type          text not null,
    payee_account text not null,
    payee_agent   text not null,
    settle_on     text not null,
    -- HELD or CANCELLED: the order is in no range. PRUNED: it was, and only a stub is left.
    withdrawn     text,
    constraint order_key primary key (payer, id, attempt)
);

create index order_position on settlement.order_records (payer, schedule, currency, ready_at, seq)
    where withdrawn is null;
create index order_withdrawn on settlement.order_records (withdrawn, schedule) where withdrawn in ('HELD', 'CANCELLED');

-- Finds a day's orders, and costs intake next to nothing.
create index order_received on settlement.order_records using brin (received_at) with (autosummarize = on);

-- Each time that an order was held, released, cancelled, or answered by the bank. Its latest row says where it stands.
create table settlement.order_events (
    n            bigint generated always as identity,
    at           timestamptz not null default settlement.book_time(),
    amount_minor bigint not null,
    -- The bank's file that said so.
    file_id      bigint,
    attempt      smallint not null,
    digits       smallint not null,
    -- Above zero for an outcome: how specific its source was.
    authority    smallint not null default 0,
    -- Debits on statements, less returns and reversals.
    debits       smallint not null default 0,
    payer        text collate "C" not null,
    id           text collate "C" not null,
    currency     text collate "C" not null,
    previous     text not null,
    status       text not null,
    reason       text not null default '',
    primary key (payer, id, attempt, n)
);
create index order_event_time on settlement.order_events (at);
create index order_event_rejection on settlement.order_events (n) where status = 'REJECTED';
create trigger order_event_is_kept before update or delete or truncate on settlement.order_events
    for each statement execute function settlement.refuse_change();

-- Only a restore gives an order another attempt number, to make room for the one that was paid.
-- +goose StatementBegin
create function settlement.record_withdrawal() returns trigger language plpgsql as $$
begin
    insert into settlement.order_events (payer, id, attempt, amount_minor, currency, digits, previous, status)
    select new.payer, new.id, step.attempt, new.amount_minor, new.currency, new.digits, coalesce(step.previous, 'PENDING'), coalesce(step.status, 'PENDING')
    from (values (old.attempt, old.withdrawn, case when new.attempt = old.attempt then new.withdrawn end),
                 (new.attempt, null, case when new.attempt <> old.attempt then new.withdrawn end)) step (attempt, previous, status)
    where step.previous is distinct from step.status;
    return null;
end
$$;
-- +goose StatementEnd
create trigger order_withdrawal_is_recorded after update of withdrawn, attempt on settlement.order_records
    for each row when (new.withdrawn is distinct from 'PRUNED') execute function settlement.record_withdrawal();

-- Ids made up for a file's rows mean those rows for ever.
create table settlement.id_prefixes (
    prefix      text primary key,
    fingerprint text not null,
    bound_at    timestamptz not null default clock_timestamp()
);

create table settlement.audit (
    id      bigint generated always as identity primary key,
    at      timestamptz not null default clock_timestamp(),
    actor   text not null,
    action  text not null,
    subject text not null,
    reason  text not null,
    detail  jsonb not null
);
create index audit_subject on settlement.audit (subject, id);
create trigger audit_is_append_only before update or delete or truncate on settlement.audit
    for each statement execute function settlement.refuse_change();
