-- +goose Up

-- One message of another application's request, or the rest of its fields. It belongs to the first
-- request on a branch that held it, and later ones refer to it.
CREATE TABLE application_pieces (
    id         uuid PRIMARY KEY,
    message_id uuid NOT NULL REFERENCES messages ON DELETE CASCADE,
    hash       bytea NOT NULL,
    body       text NOT NULL
);
CREATE INDEX application_pieces_by_message ON application_pieces (message_id);

-- The whole request behind a message.
CREATE TABLE application_requests (
    message_id      uuid PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    conversation_id uuid NOT NULL,
    token_id        uuid NOT NULL,
    piece_ids       uuid[] NOT NULL,
    -- Set while it is kept open for an operator's answer.
    waits_until     timestamptz
);
CREATE INDEX application_requests_waiting ON application_requests (conversation_id) WHERE waits_until IS NOT NULL;

-- The replies that applications were given. The mark is a hash of the token, its user and the reply.
CREATE TABLE application_replies (
    message_id      uuid PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    conversation_id uuid NOT NULL,
    mark            bytea NOT NULL
);
CREATE INDEX application_replies_by_mark ON application_replies (mark, conversation_id, message_id);
