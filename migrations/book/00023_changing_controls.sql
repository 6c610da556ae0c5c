-- +goose Up
set local lock_timeout = '200ms';

-- A trigger that reads a new table is "security definer": a role set up for the first release has no rights on it.

-- four_eyes.release_above, where it is given by currency. The first release would drop it from the JSON in
-- settlement.settings, so it has a table of its own. While that is empty, the JSON's one amount applies to all.
create table settlement.release_thresholds (
    -- A currency's code, or "other".
    currency text collate "C" primary key,
    -- In major units.
    amount   numeric not null constraint release_threshold_is_not_negative check (amount >= 0)
);

-- The amount above which a release in a currency needs a second person, in major units.
create function settlement.release_above(in_currency text) returns numeric language sql stable
return coalesce(
    (select amount from settlement.release_thresholds where currency = in_currency),
    (select amount from settlement.release_thresholds where currency = 'other'),
    (select nullif(settings ->> 'release_above', '')::numeric from settlement.settings),
    0);

-- What the settings file states under controls.payers. Intake doesn't read it: it has each payer's whole rules.
create table settlement.payer_entries (
    payer text collate "C" primary key,
    rules jsonb not null
);

-- Under the four-eyes rule, it takes two people to weaken that rule or to change a payer's account. The first release
-- and book.Configure know nothing of a second person, so the triggers below refuse such a change unless its
-- transaction has said that it gets one. They keep programs honest. They can't bind someone who writes their own SQL.
create function settlement.weakening_is_permitted() returns boolean language sql
return coalesce(current_setting('settlement.weakening_permitted', true) = pg_current_xact_id()::text, false);

-- +goose StatementBegin
create function settlement.refuse_weaker_settings() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp as $$
declare
    old_threshold numeric := coalesce(nullif(old.settings ->> 'release_above', ''), '0');
    new_threshold numeric := coalesce(nullif(new.settings ->> 'release_above', ''), '0');
    weakens boolean := old.settings @> '{"four_eyes": true}'
        and (not new.settings @> '{"four_eyes": true}' or new_threshold > old_threshold);
begin
    if weakens and not settlement.weakening_is_permitted() then
        raise exception 'it takes two people to turn four_eyes off or to raise release_above; '
            'ask with `settlebatch migrate` of the current release'
            using errcode = 'integrity_constraint_violation';
    end if;
    -- A higher amount would make the first release less strict than we are, and a lower one would bind only it.
    if exists (table settlement.release_thresholds) and new_threshold <> least(
        (select min(amount) from settlement.release_thresholds),
        coalesce((select amount from settlement.release_thresholds where currency = 'other'), 0))
    then
        raise exception 'four_eyes.release_above is set by currency; '
            'change it with `settlebatch migrate` of the current release'
            using errcode = 'integrity_constraint_violation';
    end if;
    return new;
end
$$;
-- +goose StatementEnd
create trigger weaker_settings_need_two_people before update on settlement.settings for each row
    execute function settlement.refuse_weaker_settings();

-- The end of an account's number, which an IBAN mostly shares with the domestic form. It is null for no account.
create function settlement.account_ending(account text) returns text language sql immutable
return right('000000' || nullif(upper(regexp_replace(account, '[^A-Za-z0-9]', '', 'g')), ''), 6);

-- +goose StatementBegin
create function settlement.refuse_account_change() returns trigger language plpgsql as $$
declare
    payer text;
begin
    if settlement.weakening_is_permitted()
        or not exists (select from settlement.settings where settings @> '{"four_eyes": true}')
    then
        return null;
    end if;
    if tg_op = 'UPDATE' then
        select min(code) into payer
        from old_rows o join new_rows n using (code)
        where (o.account, o.agent, coalesce(o.company_id, '')) <> (n.account, n.agent, coalesce(n.company_id, ''));
    else
        -- A second code for an account would have neither the first one's rules nor its total for the day.
        select min(code) into payer
        from new_rows
        where settlement.account_ending(account) in (
            select settlement.account_ending(known.account)
            from settlement.participants known
            where not exists (select from new_rows added where added.code = known.code));
    end if;
    if payer is not null then
        raise exception 'it takes two people to give payer % this account; '
            'ask with `settlebatch participants load` of the current release', payer
            using errcode = 'integrity_constraint_violation';
    end if;
    return null;
end
$$;
-- +goose StatementEnd
create trigger changed_account_needs_two_people after update on settlement.participants
    referencing old table as old_rows new table as new_rows
    for each statement execute function settlement.refuse_account_change();
create trigger shared_account_needs_two_people after insert on settlement.participants
    referencing new table as new_rows
    for each statement execute function settlement.refuse_account_change();
