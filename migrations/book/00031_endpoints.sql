-- +goose Up
set local lock_timeout = '200ms';

-- An endpoint is a URL that gets events by webhook. It has no queue of its own, only a position among the events.
-- The table webhook_state is another matter: it belongs to the alert webhook.
create table settlement.endpoints (
    id            bigint generated always as identity primary key,
    name          text collate "C" not null unique,
    -- It may hold a token, so it is for admins' eyes only.
    url           text not null,
    -- An empty list means all.
    payers        text[] not null default '{}',
    types         text[] not null default '{}',
    created_at    timestamptz not null default now(),

    -- The id of the last event that it has had or doesn't want, or '0'.
    position      text not null default '0',
    -- The ids of single events that a person has asked to have sent again.
    resend        text[] not null default '{}',

    -- These describe the attempts that have failed since the last that worked.
    failures      int not null default 0,
    failing_event text not null default '0',
    last_failure  text not null default '',
    failing_since timestamptz,
    failed_at     timestamptz,
    retry_at      timestamptz,

    disabled_at   timestamptz,
    disabled_for  text not null default '' check (disabled_for in ('', 'person', 'failures', 'gone', 'gap')),

    -- Whoever has the lease may send. It learns from these counts that a person has changed the endpoint, and
    -- whether they have moved its position.
    lease         text not null default '',
    leased_at     timestamptz,
    changes       bigint not null default 0,
    moves         bigint not null default 0,

    constraint disabled_has_a_cause check ((disabled_at is null) = (disabled_for = ''))
);

-- A secret has to be kept as it is, since we sign with it. One that is retired goes on signing for its overlap.
create table settlement.endpoint_secrets (
    id          bigint generated always as identity primary key,
    endpoint_id bigint not null references settlement.endpoints on delete cascade,
    secret      text not null,
    retired_at  timestamptz,
    overlap     interval,

    constraint retired_has_an_overlap check ((retired_at is null) = (overlap is null))
);
create index on settlement.endpoint_secrets (endpoint_id);

-- A failure has a row of its own. Events that were delivered one after another share one.
create table settlement.endpoint_attempts (
    endpoint_id bigint not null references settlement.endpoints on delete cascade,
    id          bigint generated always as identity,
    at          timestamptz not null,
    delivered   boolean not null,
    first_event text not null,
    last_event  text not null,
    events      int not null,
    -- The HTTP status of the last answer, or 0 if there was none.
    status      int not null,
    failure     text not null,
    took_ms     bigint not null,

    primary key (endpoint_id, id)
);
