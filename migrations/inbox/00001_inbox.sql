-- +goose Up

-- One row for each batch that has taken effect, committed with the effect. Deleting a row lets
-- its batch take effect again.
CREATE TABLE settlement_consumer.inbox (
    consumer_group text        NOT NULL,
    source         text        NOT NULL,
    batch_id       text        NOT NULL,
    sha256         text        NOT NULL,
    -- Tells a consumer that lost the reply to its COMMIT whether the row is its own.
    owner          text        NOT NULL,
    -- For an effect outside the database: what was staged, and when it was known to be in place.
    staged         text,
    finished_at    timestamptz,
    recorded_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    CONSTRAINT inbox_batch_once PRIMARY KEY (consumer_group, source, batch_id),
    CONSTRAINT inbox_sha256_is_hex CHECK (sha256 ~ '^[0-9a-f]{64}$')
);

-- A batch id that arrived with other bytes than the inbox knows. Its payer is held until the row is
-- released. The row stays, so that a redelivery of the same message holds nobody again.
CREATE TABLE settlement_consumer.holds (
    consumer_group text        NOT NULL,
    source         text        NOT NULL,
    payer          text        NOT NULL,
    batch_id       text        NOT NULL,
    known_sha256   text        NOT NULL,
    other_sha256   text        NOT NULL,
    held_at        timestamptz NOT NULL DEFAULT clock_timestamp(),
    released_at    timestamptz,
    released_by    text,
    reason         text,
    CONSTRAINT holds_conflict_once PRIMARY KEY (consumer_group, source, batch_id, other_sha256),
    CONSTRAINT holds_release_is_explained CHECK (num_nulls(released_at, released_by, reason) IN (0, 3))
);

CREATE INDEX holds_open ON settlement_consumer.holds (consumer_group, source, payer) WHERE released_at IS NULL;

-- The groups that have started before. Kafka forgets an idle group, so it can't tell an old one
-- from a mistyped one.
CREATE TABLE settlement_consumer.groups (
    consumer_group text        NOT NULL,
    topic          text        NOT NULL,
    -- Where the group began, by partition, and when Kafka had those offsets committed.
    start_offsets  jsonb       NOT NULL,
    pinned_at      timestamptz,
    created_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    CONSTRAINT groups_once PRIMARY KEY (consumer_group, topic)
);

-- The one folder that a group writes its files to. The folder's marker holds the same id.
CREATE TABLE settlement_consumer.folders (
    consumer_group text        NOT NULL,
    source         text        NOT NULL,
    folder_id      text        NOT NULL,
    -- Only for people: hosts may mount one folder at different paths.
    last_path      text        NOT NULL,
    bound_at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    CONSTRAINT folders_one_per_group PRIMARY KEY (consumer_group, source)
);

-- The consumer opens a cursor WITH HOLD on this function and closes it just before it commits. Any
-- other COMMIT runs the cursor, and so fails.
-- +goose StatementBegin
CREATE FUNCTION settlement_consumer.refuse_commit() RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RAISE EXCEPTION 'a handler must not run COMMIT: the consumer commits when the handler returns'
        USING ERRCODE = 'invalid_transaction_termination';
END
$$;
-- +goose StatementEnd
