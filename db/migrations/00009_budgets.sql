-- +goose Up

-- Closed ledger rows, summed by a chore, so that neither a budget nor the usage page reads the whole
-- ledger and no request waits on another's counter. Days are in UTC, and the nil id stands for none.
CREATE TABLE daily_spend (
    day            date NOT NULL,
    user_id        uuid NOT NULL,
    token_id       uuid NOT NULL,
    category       text NOT NULL,
    provider       text NOT NULL,
    model          text NOT NULL,
    direct         boolean NOT NULL,
    user_email     text NOT NULL,
    requests       bigint NOT NULL,
    errors         bigint NOT NULL,
    -- Requests that were served at an unknown cost, and how many of those have an estimate.
    unknown        bigint NOT NULL,
    estimated      bigint NOT NULL,
    -- Requests that were served with no count of their tokens.
    uncounted      bigint NOT NULL,
    input_tokens   bigint NOT NULL,
    output_tokens  bigint NOT NULL,
    cached_tokens  bigint NOT NULL,
    cost           numeric NOT NULL,
    estimate       numeric NOT NULL,
    -- The sum of the times to a first token, over so many requests.
    first_token_ms bigint NOT NULL,
    first_tokens   bigint NOT NULL,
    PRIMARY KEY (day, user_id, token_id, category, provider, model, direct)
);

-- The same sums, coarser, since a year of daily_spend can have half as many rows as the ledger.
-- model_spend leaves user and token blank, and user_spend leaves token, category and model blank.
-- monthly_spend has the first of the month for its day.
CREATE TABLE monthly_spend (LIKE daily_spend INCLUDING ALL);
CREATE TABLE model_spend (LIKE daily_spend INCLUDING ALL);
CREATE TABLE user_spend (LIKE daily_spend INCLUDING ALL);
CREATE INDEX daily_spend_by_user ON daily_spend (user_id, day);
CREATE INDEX daily_spend_by_token ON daily_spend (token_id, day);
CREATE INDEX monthly_spend_by_user ON monthly_spend (user_id, day);
CREATE INDEX user_spend_by_user ON user_spend (user_id, day);

-- Each request under a budget reads ledger_unsummed, dead entries included. By default they would pile up to a fifth of the ledger.
ALTER TABLE ledger SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_index_cleanup = on);

-- Each row that is not summed yet, in the shape of daily_spend.
CREATE VIEW recent_spend AS
SELECT (started_at AT TIME ZONE 'UTC')::date AS day,
    coalesce(user_id, '00000000-0000-0000-0000-000000000000') AS user_id, coalesce(token_id, '00000000-0000-0000-0000-000000000000') AS token_id,
    category, provider, model, direct, user_email,
    1::bigint AS requests, (status = 'error')::int::bigint AS errors,
    (status <> 'open' AND cost IS NULL AND NOT unserved)::int::bigint AS unknown,
    (status <> 'open' AND estimate IS NOT NULL)::int::bigint AS estimated,
    (status <> 'open' AND input_tokens IS NULL AND NOT unserved)::int::bigint AS uncounted,
    coalesce(input_tokens, 0) AS input_tokens, coalesce(output_tokens, 0) AS output_tokens,
    coalesce(cache_read_tokens + cache_write_tokens, 0) AS cached_tokens,
    coalesce(cost, 0) AS cost, CASE WHEN status <> 'open' THEN coalesce(estimate, 0) ELSE 0 END AS estimate,
    coalesce(first_token_ms, 0) AS first_token_ms, (first_token_ms IS NOT NULL)::int::bigint AS first_tokens,
    CASE WHEN status = 'open' THEN coalesce(reserved, estimate, 0) ELSE 0 END AS reserved,
    -- spender is the user as the index has it.
    id, status = 'open' AS running, user_id AS spender
FROM ledger WHERE NOT summed;

-- The whole ledger, as of one moment.
CREATE VIEW spend AS
SELECT *, 0::numeric AS reserved, NULL::uuid AS id, false AS running, user_id AS spender FROM daily_spend
UNION ALL SELECT * FROM recent_spend;

-- A user's own limit takes the place of the one for every member. All others apply together.
CREATE TABLE budgets (
    id       uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    scope    text NOT NULL CHECK (scope IN ('instance', 'members', 'user', 'token')),
    user_id  uuid REFERENCES users ON DELETE CASCADE CHECK ((user_id IS NOT NULL) = (scope = 'user')),
    token_id uuid REFERENCES api_tokens ON DELETE CASCADE CHECK ((token_id IS NOT NULL) = (scope = 'token')),
    period   text NOT NULL CHECK (period IN ('day', 'month')),
    amount   numeric NOT NULL CHECK (amount >= 0)
);
CREATE UNIQUE INDEX budgets_once ON budgets (scope, period, coalesce(user_id, token_id, '00000000-0000-0000-0000-000000000000'));

-- One row: the limits for each user.
CREATE TABLE limits (
    only_row          boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    requests_a_minute integer NOT NULL DEFAULT 600 CHECK (requests_a_minute > 0),
    concurrent_turns  integer NOT NULL DEFAULT 256 CHECK (concurrent_turns > 0)
);
INSERT INTO limits DEFAULT VALUES;

-- A user's requests in the minute that began with the first of them. Losing it in a crash harms nobody.
CREATE UNLOGGED TABLE request_counts (
    user_id  uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    ends_at  timestamptz NOT NULL,
    requests integer NOT NULL
);
CREATE INDEX turns_running_by_owner ON turns (owner_id) WHERE ended_at IS NULL;
