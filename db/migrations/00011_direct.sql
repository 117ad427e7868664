-- +goose Up

-- The providers that a browser may call with a person's own key. No key is ever stored.
CREATE TABLE direct_providers (
    name     text PRIMARY KEY CHECK (name <> '' AND name NOT LIKE '%/%'),
    base_url text NOT NULL UNIQUE
);
INSERT INTO direct_providers VALUES ('Groq', 'https://api.groq.com/openai/v1'), ('OpenRouter', 'https://openrouter.ai/api/v1');

-- A browser has relayed a reply into it.
ALTER TABLE conversations ADD COLUMN direct boolean NOT NULL DEFAULT false;
CREATE INDEX conversations_direct ON conversations (owner_id, pinned DESC, active_at DESC, id DESC) WHERE direct AND NOT archived;

-- A turn that a browser holds. Any process may get its next batch, so all that a holder would remember is here.
CREATE TABLE relays (
    turn_id     uuid PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
    batch       integer NOT NULL DEFAULT 0,
    bytes       integer NOT NULL DEFAULT 0,
    waiting_on  text NOT NULL DEFAULT 'first_token',
    text_at     timestamptz NOT NULL DEFAULT 'epoch',
    progress_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 50);
