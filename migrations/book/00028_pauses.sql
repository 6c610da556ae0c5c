-- +goose Up
set local lock_timeout = '200ms';

-- A trigger that reads a new table is "security definer": a role set up for the first release has no rights on it.

-- A pause keeps orders from being batched. It is of one payer, of one schedule or, if both are empty, of everything.
-- Its row stays when it is lifted, since it still keeps the orders out of the windows from before that.
create table settlement.pauses (
    id          bigint generated always as identity primary key,
    payer       text collate "C" not null,
    schedule    text collate "C" not null,
    paused_at   timestamptz not null,
    paused_by   text not null,
    reason      text not null,
    lifted_at   timestamptz,
    lifted_by   text,
    lift_reason text,
    constraint pause_has_one_scope check (payer = '' or schedule = '')
);
create unique index pause_in_force on settlement.pauses (payer, schedule) where lifted_at is null;
create index pause_by_end on settlement.pauses (payer, schedule, coalesce(lifted_at, 'infinity'));

-- The pauses that keep a payer's orders in a schedule out of the window with this cutoff: those in force, and those
-- that were lifted only after it. With the cutoff 'infinity' it gives just those in force.
-- +goose StatementBegin
create function settlement.pauses_of(payer text, schedule text, cutoff timestamptz) returns setof settlement.pauses
language sql stable parallel safe as $$
    select * from settlement.pauses p
    where p.payer in ('', $1 collate "C") and p.schedule in ('', $2 collate "C")
      and coalesce(p.lifted_at, 'infinity') >= $3
$$;
-- +goose StatementEnd

-- Why no batch commits once a pause has been answered:
--
-- A transaction that has made a batch shares one lock as it commits, and only then looks for a pause. Whoever pauses
-- commits the pause first, and then waits for that lock. A batch that looked too early to see the pause has the lock
-- until it is committed, so it is waited for. Every other batch sees the pause, and is rolled back.
--
-- The payers' batching locks would not do. A pause of everything would need thousands of them, and would wait for a
-- long close instead of stopping it.
create function settlement.await_committing_batches() returns void language sql
    return pg_advisory_xact_lock(hashtextextended('settlebatch pause', 0));

-- +goose StatementBegin
create function settlement.refuse_paused_batch() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform pg_advisory_xact_lock_shared(hashtextextended('settlebatch pause', 0));
    -- Every release closes at read committed, so this statement sees what was committed before the lock was taken.
    perform from settlement.pauses_of(new.payer, new.schedule,
        (select cutoff from settlement.windows where id = new.window_id));
    if found then
        raise exception 'a pause keeps the orders of payer % out of this window', new.payer
            using errcode = 'SB001';
    end if;
    return null;
end
$$;
-- +goose StatementEnd
-- A batch that is taken back after a restore has left already.
create constraint trigger batch_is_not_paused after insert on settlement.batch_records
    deferrable initially deferred for each row
    when (current_setting('settlement.taking_back', true) is distinct from 'on')
    execute function settlement.refuse_paused_batch();
