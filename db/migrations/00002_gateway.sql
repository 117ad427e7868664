-- +goose Up

-- One row, shared by every process on this database.
CREATE TABLE instance (
    only_row        boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id              uuid NOT NULL DEFAULT gen_random_uuid(),
    key_fingerprint bytea NOT NULL
);

CREATE TABLE providers (
    name       text PRIMARY KEY CHECK (name <> '' AND name NOT LIKE '%/%'),
    preset     text NOT NULL,
    base_url   text NOT NULL,
    sealed_key bytea,
    key_lost   boolean NOT NULL DEFAULT false,
    kind       text NOT NULL DEFAULT 'openai' CHECK (kind IN ('openai', 'anthropic')),
    disabled   boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The provider that an admin is adding. Holding it here keeps its key out of the form's later steps.
CREATE TABLE provider_drafts (
    user_id    uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    name       text NOT NULL,
    preset     text NOT NULL,
    base_url   text NOT NULL,
    sealed_key bytea,
    expires_at timestamptz NOT NULL
);

-- Prices are US dollars for a million tokens. A window or threshold of 0 is not set.
CREATE TABLE models (
    provider             text NOT NULL REFERENCES providers ON DELETE CASCADE,
    id                   text NOT NULL CHECK (id <> ''),
    context_window       integer NOT NULL DEFAULT 0 CHECK (context_window >= 0),
    takes_images         text NOT NULL DEFAULT '' CHECK (takes_images IN ('', 'yes', 'no')),
    takes_tools          text NOT NULL DEFAULT '' CHECK (takes_tools IN ('', 'yes', 'no')),
    embeds               boolean NOT NULL DEFAULT false,
    max_output_tokens    integer NOT NULL DEFAULT 0 CHECK (max_output_tokens >= 0),
    temperature          double precision,
    reasoning_effort     text NOT NULL DEFAULT '',
    aliases              text[] NOT NULL DEFAULT '{}',
    closed_to            text[] NOT NULL DEFAULT '{}',
    -- The facts that an admin gave, which a refresh from the provider leaves alone.
    typed                text[] NOT NULL DEFAULT '{}',
    price_source         text NOT NULL DEFAULT '',
    priced_at            timestamptz,
    input_price          numeric CHECK (input_price >= 0),
    output_price         numeric CHECK (output_price >= 0),
    cache_read_price     numeric CHECK (cache_read_price >= 0),
    cache_write_price    numeric CHECK (cache_write_price >= 0),
    stuck_after_ms       integer NOT NULL DEFAULT 0 CHECK (stuck_after_ms >= 0),
    first_token_after_ms integer NOT NULL DEFAULT 0 CHECK (first_token_after_ms >= 0),
    PRIMARY KEY (provider, id)
);

-- The task categories that admins have added to the built-in ones.
CREATE TABLE categories (name text PRIMARY KEY);

-- Each task category has a chain of models, tried in order of position.
-- A row with no provider stands for the model in GLASSBOX_MODEL.
CREATE TABLE routes (
    category text NOT NULL,
    position integer NOT NULL,
    provider text,
    model    text,
    PRIMARY KEY (category, position),
    CONSTRAINT routes_model FOREIGN KEY (provider, model) REFERENCES models MATCH FULL ON DELETE CASCADE
);

-- A row outlives all that it names, so it has no foreign keys. NULL figures are unknown.
-- Ids are UUIDv7, so their order is the order in time.
CREATE TABLE ledger (
    id                 uuid PRIMARY KEY,
    started_at         timestamptz NOT NULL DEFAULT now(),
    user_id            uuid,
    user_email         text NOT NULL,
    token_id           uuid,
    conversation_id    uuid,
    message_id         uuid,
    purpose            text NOT NULL,
    category           text NOT NULL,
    provider           text NOT NULL,
    model              text NOT NULL,
    attempt            integer NOT NULL,
    status             text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'ok', 'incomplete', 'error')),
    lease_until        timestamptz,
    error_code         text NOT NULL DEFAULT '',
    unserved           boolean NOT NULL DEFAULT false,
    input_tokens       bigint,
    output_tokens      bigint,
    cache_read_tokens  bigint,
    cache_write_tokens bigint,
    cost               numeric,
    -- The most that it can cost, held against budgets while it is open.
    reserved           numeric,
    -- What it counts as while its cost is unknown.
    estimate           numeric,
    -- Made by a browser with its own key: self-reported, and outside budgets.
    direct             boolean NOT NULL DEFAULT false,
    -- Already added to daily_spend.
    summed             boolean NOT NULL DEFAULT false,
    latency_ms         bigint,
    first_token_ms     bigint,
    CHECK ((status = 'open') = (lease_until IS NOT NULL))
);
CREATE INDEX ledger_by_user ON ledger (user_id, id);
CREATE INDEX ledger_by_conversation ON ledger (conversation_id, id);
-- lease_until is in no index, so that renewing a lease writes to none.
CREATE INDEX ledger_open ON ledger (id) WHERE status = 'open';
CREATE INDEX ledger_unsummed ON ledger (user_id) WHERE NOT summed;
