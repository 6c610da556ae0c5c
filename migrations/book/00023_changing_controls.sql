-- +goose Up
set local lock_timeout = '200ms';

-- four_eyes.release_above, where it is given by currency. The first release would drop it from the JSON in
-- settlement.settings, so it has a table of its own. While that is empty, the JSON's one amount applies to all.
create table settlement.release_thresholds (
    -- A currency's code, or "other".
    currency text collate "C" primary key,
    -- In major units.
    amount   numeric not null constraint release_threshold_is_not_negative check (amount >= 0)
);

-- The amount above which a release in a currency needs a second person, in major units.
create function settlement.release_above(in_currency text) returns numeric language sql stable
return coalesce(
    (select amount from settlement.release_thresholds where currency = in_currency),
    (select amount from settlement.release_thresholds where currency = 'other'),
    (select nullif(settings ->> 'release_above', '')::numeric from settlement.settings),
    0);
