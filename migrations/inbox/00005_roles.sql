-- +goose Up
SET LOCAL lock_timeout = '200ms';

-- The roles that have been given rights on the inbox, and for what. Each later migration grants them what it adds.
CREATE TABLE IF NOT EXISTS settlement_consumer.role_duties (
    role text NOT NULL,
    duty text NOT NULL,
    CONSTRAINT role_duties_once PRIMARY KEY (role, duty)
);

-- Its trigger fires all the same. With this right a role could put the function on a temporary table of its own.
REVOKE EXECUTE ON FUNCTION settlement_consumer.refuse_anothers_batch FROM PUBLIC;
