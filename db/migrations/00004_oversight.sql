-- +goose Up

-- Every look at someone else's conversation, and every intervention. A row outlives all that it names.
CREATE TABLE audit (
    id              bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    at              timestamptz NOT NULL DEFAULT now(),
    deed            text NOT NULL,
    actor_id        uuid NOT NULL,
    actor_name      text NOT NULL,
    actor_email     text NOT NULL,
    conversation_id uuid NOT NULL,
    owner_email     text NOT NULL,
    detail          text NOT NULL
);
CREATE INDEX audit_by_conversation ON audit (conversation_id, id);

-- An operator's open stream of a conversation or, without one, their open dashboard.
CREATE TABLE presence (
    id              uuid PRIMARY KEY,
    user_id         uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    conversation_id uuid REFERENCES conversations ON DELETE CASCADE,
    until           timestamptz NOT NULL
);
CREATE INDEX presence_by_conversation ON presence (conversation_id);
