-- +goose Up

-- Batches of this book's source that are on the topic but not in the book, as after a restore
-- from a backup. While a payer has one that is not dismissed it is frozen: nothing of it is
-- batched or sent.
create table settlement.unknown_batches (
    sha256          text primary key,
    id              text collate "C" not null,
    payer           text collate "C" not null,
    sequence        bigint not null,
    currency        text not null,
    order_count     integer not null,
    total_minor     bigint not null,
    kafka_partition integer not null,
    kafka_offset    bigint not null,
    message         bytea not null,
    found_at        timestamptz not null default clock_timestamp(),
    dismissed_at    timestamptz
);
create index unknown_batch_freezes on settlement.unknown_batches (payer) where dismissed_at is null;

create index batch_latest_sent on settlement.batch_states (kafka_partition, sent_at) where kafka_partition is not null;
