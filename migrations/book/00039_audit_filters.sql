-- +goose NO TRANSACTION
-- +goose Up

-- The indexes at the end are built concurrently, so this file is no transaction, and each step can be run again. The
-- statements up to StatementEnd are sent together, which makes them one.
-- +goose StatementBegin
set local lock_timeout = '200ms';

-- Revokes a key, and reports false if there is none of that name left to revoke. A role that could update revoked_at
-- itself could also set it back, so serve gets this function instead.
create or replace function settlement.revoke_key(key_name text) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    update settlement.api_keys set revoked_at = clock_timestamp() where name = key_name and revoked_at is null;
    return found;
end $$;
revoke all on function settlement.revoke_key from public;

-- The tags by which an entry of the audit record is found. internal/report/lookup/audit_filter.go makes the same from
-- what a person types. One index of tags serves any mix of filters, where an index for each filter would leave the
-- planner to guess which to use. The cost keeps it from calling this for each row.
create or replace function settlement.audit_tags(
    id bigint, actor text, person text, action text, subject text, detail jsonb)
returns text[] language plpgsql immutable parallel safe cost 10000 as $$
declare
    who      text := lower(actor);
    -- "ana" of key:ana, and "ana@example.com" of oidc:ana@example.com.
    who_bare text := substr(who, strpos(who, ':') + 1);
    kind     text := split_part(subject, ':', 1);
    name     text := substr(subject, strpos(subject, ':') + 1);
    payer    text := detail ->> 'payer';
    tags     text[];
begin
    case
        when kind = 'order' then
            payer := split_part(name, '/', 1);
            name := substr(name, strpos(name, '/') + 1);
        when kind = 'batch' then
            payer := regexp_replace(name, '-[0-9]+$', '');
        when kind in ('participant', 'payer') then
            payer := name;
        when starts_with(subject, 'pause:payer/') then
            payer := split_part(name, '/', 2);
        else
            null;
    end case;
    -- An index's key has room for about 2,700 bytes, hence the cuts.
    tags := array[
        'block:' || id / 32768,
        'person:' || left(coalesce(person, actor), 300),
        'who:' || left(who, 300),
        'who:' || left(who_bare, 300),
        -- A user at a shell is ana@host, or under sudo "ana as root@host".
        'who:' || left(split_part(split_part(who_bare, '@', 1), ' as ', 1), 300),
        'action:' || left(action, 300),
        'noun:' || left(split_part(action, '.', 1), 300),
        'verb:' || left(split_part(action, '.', 2), 300),
        'kind:' || left(lower(kind), 300),
        'name:' || left(lower(name), 300),
        'name:' || left(lower(detail ->> 'run'), 300),
        'name:' || left(detail ->> 'approval', 300),
        'payer:' || left(payer, 300),
        -- The table audit_orders leads from an order to the actions on many orders that changed it.
        case when detail ? 'orders' or starts_with(action, 'orders.') then 'entry:' || id end];
    if jsonb_typeof(detail -> 'payers') = 'array' then
        tags := tags || array(
            select 'payer:' || left(code, 300) from jsonb_array_elements_text(detail -> 'payers') code);
    end if;
    return array_remove(tags, null);
end $$;
-- +goose StatementEnd

-- With fastupdate, every search would read through a list of up to 4 MB of recent entries.
drop index concurrently if exists settlement.audit_by_tag;
create index concurrently audit_by_tag on settlement.audit
    using gin (settlement.audit_tags(id, actor, person, action, subject, detail)) with (fastupdate = off);

drop index concurrently if exists settlement.audit_time;
create index concurrently audit_time on settlement.audit (at, id);

drop index concurrently if exists settlement.audit_order_in_any_case;
create index concurrently audit_order_in_any_case on settlement.audit_orders (lower(id));
