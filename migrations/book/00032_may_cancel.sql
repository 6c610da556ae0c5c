-- +goose Up
set local lock_timeout = '200ms';

-- A submitter's key that may cancel its own pending orders. It is not a role, so the first release, which doesn't
-- read this column, sees a plain submitter.
alter table settlement.api_keys add column may_cancel boolean not null default false;
