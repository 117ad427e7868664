-- +goose Up
CREATE TABLE users (
    id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    email         text NOT NULL,
    name          text NOT NULL,
    role          text NOT NULL CHECK (role IN ('member', 'operator', 'admin')),
    password_hash text NOT NULL DEFAULT '',
    default_model text NOT NULL DEFAULT '',
    theme         text NOT NULL DEFAULT 'system' CHECK (theme IN ('system', 'light', 'dark')),
    announce      text NOT NULL DEFAULT 'full' CHECK (announce IN ('full', 'status', 'off')),
    disabled      boolean NOT NULL DEFAULT false,
    -- A session holds the epoch at which it began, so advancing this ends them all.
    session_epoch integer NOT NULL DEFAULT 0,
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX users_email ON users (lower(email));

-- The layout that scs's Postgres store expects. Tokens are stored hashed.
CREATE TABLE sessions (
    token  text PRIMARY KEY,
    data   bytea NOT NULL,
    expiry timestamptz NOT NULL
);
CREATE INDEX sessions_expiry ON sessions (expiry);

CREATE TABLE api_tokens (
    id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    user_id      uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    name         text NOT NULL,
    hash         bytea NOT NULL UNIQUE,
    ending       text NOT NULL,
    supervised   boolean NOT NULL DEFAULT false,
    created_at   timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz
);
CREATE INDEX api_tokens_user ON api_tokens (user_id);

-- One-time links. An invitation names an email and a role; a reset names a user.
CREATE TABLE account_links (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    hash       bytea NOT NULL UNIQUE,
    kind       text NOT NULL CHECK (kind IN ('setup', 'invite', 'reset')),
    email      text NOT NULL DEFAULT '',
    role       text NOT NULL DEFAULT '',
    user_id    uuid REFERENCES users ON DELETE CASCADE,
    issued_by  uuid REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    CHECK ((kind = 'reset') = (user_id IS NOT NULL))
);
CREATE UNIQUE INDEX account_links_invite ON account_links (lower(email)) WHERE kind = 'invite';
CREATE UNIQUE INDEX account_links_reset ON account_links (user_id);

-- Password attempts. Each one pushes clear_at further out; a key too far ahead must wait.
CREATE TABLE sign_in_throttles (
    key      bytea PRIMARY KEY,
    clear_at timestamptz NOT NULL
);
CREATE INDEX sign_in_throttles_clear_at ON sign_in_throttles (clear_at);

-- Browsers in which an account has signed in. Strangers' attempts do not count against them.
CREATE TABLE known_browsers (
    hash       bytea NOT NULL,
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (user_id, hash)
);
