-- +goose Up
set local lock_timeout = '200ms';

-- A person is stored as a text: key:NAME for a key, and oidc:ISSUER#SUBJECT for a sign-in. Only same_person may
-- compare two, since a key counts as its owner.

-- Null in a sign-in link's session, and in one that the first release made.
alter table settlement.sessions add column person text;

-- Null where the person isn't known, as for a command that was run with no key.
alter table settlement.audit add column person text;

alter table settlement.api_keys
    -- As the admin typed it.
    add column owner text,
    -- The same, folded as internal/access/keys/names.go describes.
    add column owner_folded text,
    add constraint owner_is_folded check ((owner is null) = (owner_folded is null));

-- Otherwise one person could ask with a key, give it away, and approve with another.
-- +goose StatementBegin
create function settlement.refuse_new_owner() returns trigger language plpgsql as $$
begin
    raise exception 'the owner of key % can not be changed or removed', old.name;
end $$;
-- +goose StatementEnd
create trigger owner_is_given_once before update on settlement.api_keys for each row
    when (old.owner is not null and (new.owner, new.owner_folded) is distinct from (old.owner, old.owner_folded))
    execute function settlement.refuse_new_owner();

-- Every name that the identity provider has given for a person: their subject, addresses, user names and full names.
-- Rows are never deleted, so that nobody sheds their keys by changing their address.
create table settlement.person_names (
    person text not null,
    folded text not null,
    -- Who they were in the audit record when they last signed in with this name.
    actor  text not null,
    primary key (person, folded)
);

-- Whether a key's owner could be someone who has a name. Both are folded. Doubt counts as yes: that can only ask for
-- a third person, where a wrong no would let one person be two.
-- +goose StatementBegin
create function settlement.could_be_named(owner text, name text) returns boolean
language sql immutable strict parallel safe
    return (
        select case
            when owner like '%@%' and name like '%@%' then owner = name
            when array_to_string(owner_words, '') = array_to_string(name_words, '') then true
            -- An address is exact, so ana@example.com is not everyone who is called Ana.
            when owner like '%@%' then owner_words <@ name_words and owner_words @> name_words
            else owner_words <@ name_words or owner_words @> name_words
        end
        from string_to_array(split_part(owner, '@', 1), ' ') owner_words,
             string_to_array(split_part(name, '@', 1), ' ') name_words);
-- +goose StatementEnd

-- The people who have signed in and could be a key's owner.
-- +goose StatementBegin
create function settlement.people_named(owner text) returns setof text language sql stable parallel safe
begin atomic
    select distinct person from settlement.person_names
    where owner is not null and settlement.could_be_named(owner, folded);
end;
-- +goose StatementEnd

-- The folded name that stands for a person, or null: a key's owner, or the address or subject by which the first
-- release knew a sign-in, as in a request that waited at the upgrade.
-- +goose StatementBegin
create function settlement.stands_for(person text) returns text language sql stable parallel safe
    return case
        when person like 'key:%' then (
            select owner_folded from settlement.api_keys where name = substr(person, length('key:') + 1) collate "C")
        when person like 'oidc:%' and person not like '%#%' then (
            select nullif(trim(regexp_replace(substring(name from '^[^@+]*'), '[[:punct:]\s]+', ' ', 'g')), '')
                || coalesce(substring(name from '@.*$'), '')
            from lower(substr(person, length('oidc:') + 1)) name)
    end;
-- +goose StatementEnd

-- Whether two people count as one. An empty text or null is nobody's equal, and the answer is never null.
-- It looks the owners up each time, so a key that is given one counts as them in requests that already wait.
-- +goose StatementBegin
create function settlement.same_person(a text, b text) returns boolean language plpgsql stable parallel safe as $$
declare
    owner_of_a text;
    owner_of_b text;
begin
    if coalesce(a, '') = '' or coalesce(b, '') = '' then
        return false;
    end if;
    if a = b collate "C" then
        return true;
    end if;
    owner_of_a := settlement.stands_for(a);
    owner_of_b := settlement.stands_for(b);
    if settlement.could_be_named(owner_of_a, owner_of_b) or settlement.could_be_named(owner_of_b, owner_of_a) then
        return true;
    end if;
    -- One is a sign-in that owns the other, or one sign-in owns both.
    return exists (
        (select a collate "default" union select settlement.people_named(owner_of_a))
        intersect
        (select b collate "default" union select settlement.people_named(owner_of_b)));
end $$;
-- +goose StatementEnd
