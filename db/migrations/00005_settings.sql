-- +goose Up

-- What an admin has set for the whole instance. A setting with no row has its default.
CREATE TABLE settings (
    name  text PRIMARY KEY,
    value jsonb NOT NULL
);

-- At most one row. Its id changes with its address, so that an old address's outcome never lands on a new one.
CREATE TABLE webhook (
    only_row      boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id            uuid NOT NULL DEFAULT gen_random_uuid(),
    host          text NOT NULL,
    -- NULL once it was lost with an earlier secret key.
    sealed_url    bytea,
    sealed_secret bytea,
    last_delivery jsonb
);

CREATE INDEX audit_by_deed ON audit (deed, id);
