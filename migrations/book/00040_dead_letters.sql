-- +goose NO TRANSACTION
-- +goose Up

-- The indexes on large tables are built concurrently, so this file is no transaction, and each step can be run again.

-- Each group's latest dead letter for a message, as serve copies it from the topic. Anyone who can write to that topic
-- chooses these values, so batch_id need not be the book's.
create table if not exists settlement.dead_letters (
    consumer_group  text collate "C" not null,
    sha256          text collate "C" not null,
    source          text not null,
    batch_id        text collate "C" not null,
    error_type      text not null,
    error_message   text not null,
    -- By the consumer's clock.
    at              timestamptz not null,
    primary key (consumer_group, sha256)
);
create index if not exists dead_letter_of_batch on settlement.dead_letters (batch_id, consumer_group, at);
create index if not exists dead_letter_time on settlement.dead_letters (at, consumer_group, sha256);
create index if not exists dead_letter_conflict on settlement.dead_letters (batch_id) where error_type = 'conflict';

-- A build that was cut short leaves an index that is not valid, so each is dropped first.

-- A receipt leaves this index when its group confirms the batch.
drop index concurrently if exists settlement.receipt_dead_lettered;
create index concurrently receipt_dead_lettered on settlement.receipts (batch_id) where outcome = 'dead_lettered';

-- Finds the batches that were delivered lately, in a book whose bank has left millions of older orders unanswered.
drop index concurrently if exists settlement.batch_awaits_bank;
create index concurrently batch_awaits_bank on settlement.batch_states ((coalesce(consumed_at, published_at)))
    where answered_at is null;

-- Finds a day's cancellations among all that the bank said that day.
drop index concurrently if exists settlement.order_event_cancellation;
create index concurrently order_event_cancellation on settlement.order_events (at) where status = 'CANCELLED';
