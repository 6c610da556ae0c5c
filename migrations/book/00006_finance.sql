-- +goose Up

-- The directory is in use once it has a row.
create table settlement.participants (
    code      text collate "C" primary key,
    name      text not null default '',
    account   text not null default '',
    agent     text not null default '',
    suspended boolean not null default false
);

-- The status reports and statements that have been read. digest covers what they say, not how they were saved.
create table settlement.bank_files (
    id      bigint generated always as identity primary key,
    digest  text not null constraint bank_file_once unique,
    name    text not null,
    read_at timestamptz not null default settlement.book_time()
);

-- The statement entries that have been read, since one entry can come in several files.
create table settlement.bank_entries (
    digest bytea primary key
);

-- What the bank said that the book can't square. batch_id and order_id are empty unless they are the book's.
create table settlement.breaks (
    id          bigint generated always as identity primary key,
    kind        text not null,
    summary     text not null,
    payer       text collate "C" not null,
    batch_id    text collate "C" not null,
    order_id    text collate "C" not null,
    amount      text not null,
    currency    text not null,
    file_id     bigint not null references settlement.bank_files,
    opened_at   timestamptz not null,
    resolved_at timestamptz,
    resolved_by text not null default '',
    resolution  text not null default ''
);
create index break_resolved on settlement.breaks (resolved_at, id);
create index break_batch on settlement.breaks (batch_id, order_id);
create index break_file on settlement.breaks (file_id);

-- The proof of each past business date that anyone has seen.
create table settlement.day_reports (
    business_date date primary key,
    starts_at     timestamptz not null,
    ends_at       timestamptz not null,
    report        json not null
);
create trigger day_report_is_final before update or delete or truncate on settlement.day_reports
    for each statement execute function settlement.refuse_change();
