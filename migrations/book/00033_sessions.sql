-- +goose Up
set local lock_timeout = '200ms';

-- The table is small, since every sign-in clears away what has expired. The first release inserts without naming
-- columns, so each of these has a default or may be null.
alter table settlement.sessions
    -- What an admin calls the session. It is no secret, and signs nobody in.
    add column id bigint generated always as identity constraint session_ids_differ unique,
    add column started_at timestamptz not null default now(),
    add column last_seen_at timestamptz not null default now(),
    -- The id of the person's session at the identity provider, which names it when it signs them out.
    add column provider_session text;

-- Every session that is there was given 12 hours.
update settlement.sessions
set started_at = expires_at - interval '12 hours', last_seen_at = expires_at - interval '12 hours';
