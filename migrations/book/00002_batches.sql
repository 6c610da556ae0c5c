-- +goose Up

create table settlement.windows (
    id            bigint generated always as identity primary key,
    schedule      text collate "C" not null,
    cutoff        timestamptz not null,
    business_date date not null,
    kind          text not null constraint window_kind check (kind in ('on_time', 'late', 'missed', 'manual')),
    recorded_at   timestamptz not null default clock_timestamp(),
    -- Set once every payer's orders before the cutoff are in batches. A missed
    -- window is never closed: its orders join the next.
    closed_at     timestamptz,
    -- When a process last left it unfinished.
    tried_at      timestamptz,
    constraint window_is_never_early check (kind = 'manual' or cutoff <= recorded_at)
);
create unique index window_once on settlement.windows (schedule, cutoff, (kind = 'manual'));
create index window_open on settlement.windows (schedule, cutoff) where closed_at is null and kind <> 'missed';

-- Recording a window seals it: from then on no order is stamped before its cutoff.
-- +goose StatementBegin
create function settlement.seal() returns trigger language plpgsql as $$
begin
    perform pg_advisory_xact_lock(hashtextextended('settlebatch seal', 0));
    perform setval('settlement.sealed_through', greatest(last_value, (extract(epoch from new.cutoff) * 1000000)::bigint))
    from settlement.sealed_through;
    return null;
end
$$;
-- +goose StatementEnd
create trigger window_seals after insert on settlement.windows for each row execute function settlement.seal();

-- Why a payer holds a window open. The rows go when the window closes.
create table settlement.close_failures (
    schedule  text collate "C" not null,
    payer     text collate "C" not null,
    error     text not null,
    attempts  integer not null default 1,
    first_at  timestamptz not null default clock_timestamp(),
    primary key (schedule, payer)
);

-- A batch holds its lane's orders after (after_at, after_seq), up to and
-- including (through_at, through_seq).
create table settlement.batch_records (
    id          text collate "C" primary key,
    payer       text collate "C" not null,
    sequence    bigint not null,
    window_id   bigint not null,
    part        integer not null,
    schedule    text collate "C" not null,
    currency    text collate "C" not null,
    digits      smallint not null,
    after_at    timestamptz not null,
    after_seq   bigint not null,
    through_at  timestamptz not null,
    through_seq bigint not null,
    order_count integer not null,
    total_minor bigint not null,
    batched_at  timestamptz not null default clock_timestamp(),
    source      text not null,
    sha256      text not null,
    message     bytea not null,
    -- Null for the first batch of a lane, which follows nothing.
    follows_seq bigint generated always as (nullif(after_seq, 0)) stored,
    constraint batch_sequence_once unique (payer, sequence),
    constraint batch_is_not_empty check (order_count > 0 and total_minor > 0),
    -- Together these four make a lane's ranges one chain, with no overlap or gap.
    constraint batch_range_moves_forward check (
        (after_at, after_seq) < (through_at, through_seq) and (after_seq = 0) = (after_at = '-infinity')),
    constraint batch_range_starts_once unique (after_seq, payer, schedule, currency),
    constraint batch_range_ends_once unique (payer, schedule, currency, through_at, through_seq) include (after_at, after_seq, id),
    constraint batch_range_follows_another foreign key (payer, schedule, currency, after_at, follows_seq)
        references settlement.batch_records (payer, schedule, currency, through_at, through_seq)
);
create index batch_window on settlement.batch_records (window_id, payer, sequence);
-- The default compression takes longer than writing the bytes.
alter table settlement.batch_records alter message set storage external;
-- Only retention changes one: it empties the message, once that is archived.
create trigger batch_is_immutable before update or truncate on settlement.batch_records
    for each statement when (current_setting('settlement.pruning', true) is distinct from 'on')
    execute function settlement.refuse_change();
-- Only taking batches back in after a restore removes any: the unsent ones that are in their place.
create trigger batch_is_kept before delete on settlement.batch_records
    for each statement when (current_setting('settlement.taking_back', true) is distinct from 'on')
    execute function settlement.refuse_change();

-- What has become of each batch.
create table settlement.batch_states (
    id              text collate "C" primary key references settlement.batch_records,
    payer           text collate "C" not null,
    sequence        bigint not null,
    published_at    timestamptz,
    consumed_at     timestamptz,
    -- Where and when the latest copy was acknowledged.
    sent_at         timestamptz,
    kafka_partition integer,
    kafka_offset    bigint,
    -- Why the latest send failed, until one succeeds.
    failure         text constraint batch_failure_kind check (failure in ('unreachable', 'refused')),
    failure_detail  text,
    -- Sends by reconcile that a broker answered; they have a back-off and a cap.
    resends         integer not null default 0,
    resent_at       timestamptz,
    settled_orders  integer not null default 0,
    rejected_orders integer not null default 0,
    -- Set once the bank has answered for every order.
    answered_at     timestamptz,
    pruned_at       timestamptz,
    status          text not null generated always as (case
        when answered_at is not null and rejected_orders = 0 then 'SETTLED'
        when answered_at is not null and settled_orders = 0 then 'REJECTED'
        when answered_at is not null then 'PARTLY_REJECTED'
        when consumed_at is not null then 'CONSUMED'
        when published_at is not null then 'PUBLISHED'
        else 'BATCHED' end) stored
);
create index batch_unsent on settlement.batch_states (payer, sequence) where published_at is null;
create index batch_unconfirmed on settlement.batch_states (sent_at) where published_at is not null and consumed_at is null;
create index batch_answered on settlement.batch_states (answered_at);
create trigger batch_status_only_moves_forward before update on settlement.batch_states for each row
    when (old.published_at is not null and new.published_at is distinct from old.published_at
       or old.consumed_at is not null and new.consumed_at is distinct from old.consumed_at
       or old.answered_at is not null and new.answered_at is distinct from old.answered_at)
    execute function settlement.refuse_change();

-- Each group's latest answer to a batch. One that confirms it is final.
create table settlement.receipts (
    batch_id       text collate "C" not null references settlement.batch_records,
    consumer_group text not null,
    outcome        text not null,
    sha256         text not null,
    order_count    bigint not null,
    total          numeric not null,
    -- Done, with the batch's own hash, count and total.
    confirms       boolean not null,
    received_at    timestamptz not null default clock_timestamp(),
    primary key (batch_id, consumer_group)
);

-- How far each topic has been read. Kept here, not in a consumer group, so that
-- it commits with what was read and goes back with a restored backup.
create table settlement.topic_positions (
    topic           text not null,
    kafka_partition integer not null,
    next_offset     bigint not null,
    primary key (topic, kafka_partition)
);

-- Marks those of the batches CONSUMED that every required group has confirmed.
-- +goose StatementBegin
create function settlement.confirm(batch_ids text[]) returns void language sql
begin atomic
    update settlement.batch_states s set consumed_at = clock_timestamp()
    from (select array(select jsonb_array_elements_text(settings -> 'required_groups') from settlement.settings) as groups) required
    where s.id = any (batch_ids) and s.consumed_at is null and cardinality(required.groups) > 0
      and required.groups <@ array(select consumer_group from settlement.receipts r where r.batch_id = s.id and r.confirms);
end;
-- +goose StatementEnd
