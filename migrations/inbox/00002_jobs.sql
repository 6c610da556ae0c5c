-- +goose Up

-- A batch that was acknowledged to Kafka before its handler ran. Its inbox row is unfinished
-- until the job is done.
CREATE TABLE settlement_consumer.jobs (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    consumer_group  text        NOT NULL,
    source          text        NOT NULL,
    batch_id        text        NOT NULL,
    payer           text        NOT NULL,
    -- Null once the job is done and its receipt is sent.
    message         bytea,
    topic           text        NOT NULL,
    kafka_partition integer     NOT NULL,
    kafka_offset    bigint      NOT NULL,
    status          text        NOT NULL DEFAULT 'pending',
    -- Each lease is one attempt, so this number also names the lease's owner.
    attempts        integer     NOT NULL DEFAULT 0,
    -- The attempts that the handler failed. An outage or a crash is not one.
    failures        integer     NOT NULL DEFAULT 0,
    worker_id       text,
    lease_until     timestamptz,
    run_after       timestamptz NOT NULL DEFAULT clock_timestamp(),
    error_type      text        NOT NULL DEFAULT '',
    last_error      text        NOT NULL DEFAULT '',
    -- Whether Kafka has the receipt of a job that is done or dead.
    answered        boolean     NOT NULL DEFAULT false,
    created_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished_at     timestamptz,
    CONSTRAINT jobs_batch_once UNIQUE (consumer_group, source, batch_id),
    CONSTRAINT jobs_status CHECK (status IN ('pending', 'running', 'done', 'dead'))
);

CREATE INDEX jobs_open ON settlement_consumer.jobs (consumer_group, source, payer, id) WHERE status IN ('pending', 'running');
CREATE INDEX jobs_unanswered ON settlement_consumer.jobs (consumer_group, id) WHERE status IN ('done', 'dead') AND NOT answered;

-- The fence. It runs in the handler's transaction, in the same message as its COMMIT, so no
-- worker can freeze while it has the job's row locked.
-- +goose StatementBegin
CREATE FUNCTION settlement_consumer.finish_job(job bigint, attempt integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH finished AS (
        UPDATE settlement_consumer.jobs SET status = 'done', lease_until = NULL, finished_at = clock_timestamp()
        WHERE id = job AND attempts = attempt AND status = 'running'
        RETURNING consumer_group, source, batch_id, finished_at)
    UPDATE settlement_consumer.inbox i SET finished_at = f.finished_at FROM finished f
    WHERE (i.consumer_group, i.source, i.batch_id) = (f.consumer_group, f.source, f.batch_id);
    IF NOT FOUND THEN
        RAISE EXCEPTION 'another worker has taken the job over' USING ERRCODE = 'serialization_failure';
    END IF;
END
$$;
-- +goose StatementEnd
