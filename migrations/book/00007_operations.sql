-- +goose Up

-- Who is signed in to the console. One that came from a key lasts only while the key does.
create table settlement.sessions (
    sha256     bytea primary key,
    name       text not null,
    role       text not null,
    key_name   text collate "C" references settlement.api_keys,
    -- Whether its secret may be given in a link, as dev's is.
    link       boolean not null,
    expires_at timestamptz not null
);

-- What one identity has asked for, until a second asks for the same.
create table settlement.approvals (
    action   text not null,
    subject  text not null,
    terms    text not null,
    actor    text not null,
    reason   text not null,
    asked_at timestamptz not null default clock_timestamp(),
    primary key (action, subject, terms)
);

-- The kinds of problem that the webhook was last told of.
create table settlement.webhook_state (
    kinds text[] not null
);
insert into settlement.webhook_state values ('{}');
