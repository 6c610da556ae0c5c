-- +goose Up
set local lock_timeout = '200ms';

-- The sender's own names and values, as an object of texts. It is null for an order that has none. It is in no
-- message, so that it can't reach a bank.
alter table settlement.order_records add column metadata jsonb;
