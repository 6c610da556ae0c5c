-- +goose Up

-- A key is 256 random bits, so a plain hash is enough to keep it from a reader of this table.
-- Rows are never deleted: the audit record refers to keys by name.
create table settlement.api_keys (
    name       text collate "C" constraint api_key_name primary key,
    sha256     bytea not null constraint api_key_once unique,
    role       text not null,
    -- Empty for a key that may act for every payer.
    payers     text[] not null,
    created_at timestamptz not null default clock_timestamp(),
    expires_at timestamptz,
    revoked_at timestamptz
);
