-- +goose Up
set local lock_timeout = '200ms';

-- What the console remembers for a session between two requests, which may reach different replicas: a file that was
-- uploaded for a preview, and the answer to each form. It is encrypted with the session's secret, which the book lacks.
create table settlement.session_items (
    session   bytea not null references settlement.sessions on delete cascade,
    name      text collate "C" not null,
    -- Null while a form is being carried out.
    content   bytea,
    stored_at timestamptz not null default clock_timestamp(),
    primary key (session, name)
);

-- Encrypted bytes can't be compressed.
alter table settlement.session_items alter column content set storage external;
