-- +goose NO TRANSACTION
-- +goose Up

-- The index at the end is built concurrently, so this file is no transaction, and each step can be run again. The
-- statements up to StatementEnd are sent together, which makes them one.
-- +goose StatementBegin
set local lock_timeout = '200ms';

-- What reading each of the bank's files did, as it stood then. A file that an earlier release read has no row.
create table if not exists settlement.bank_file_reports (
    file_id       bigint primary key,
    -- The first of the files that were read together.
    first_file_id bigint not null,
    read_by       text not null,
    -- Package bank defines the JSON. Files are judged together, so only the first has the changes to orders.
    report        json not null,
    changes       json
);
create index if not exists bank_file_report_reading on settlement.bank_file_reports (first_file_id, file_id);

-- How each status and entry of such a file was accounted for.
create table if not exists settlement.bank_results (
    file_id     bigint not null,
    evidence_id bigint not null,
    result      text not null,
    detail      text not null,
    primary key (file_id, evidence_id)
);

-- When a gateway last said that it was running.
alter table settlement.gateways add column if not exists seen_at timestamptz;
-- +goose StatementEnd

-- A build that was cut short leaves an index that is not valid.
drop index concurrently if exists settlement.gateway_upload_delivered;
create index concurrently gateway_upload_delivered on settlement.gateway_uploads (changed_at, batch_id)
    where state = 'delivered';
