-- +goose Up
CREATE TABLE conversations (
    id              uuid PRIMARY KEY,
    owner_id        uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    title           text,
    status          text NOT NULL DEFAULT 'waiting' CHECK (status IN ('thinking', 'replying', 'waiting')),
    status_since    timestamptz NOT NULL,
    waiting_on      text NOT NULL DEFAULT '',
    needs           text CHECK (needs IN ('approval', 'stuck', 'asked', 'failed')),
    concerns        jsonb NOT NULL DEFAULT '{}',
    handler         text NOT NULL DEFAULT 'ai' CHECK (handler IN ('ai', 'human')),
    handler_id      uuid,
    handler_name    text,
    supervised      boolean NOT NULL DEFAULT false,
    -- The name of the token through which another application started it.
    application     text,
    supervised_by_token boolean NOT NULL DEFAULT false,
    named           boolean NOT NULL DEFAULT false,
    pinned          boolean NOT NULL DEFAULT false,
    archived        boolean NOT NULL DEFAULT false,
    model           text,
    error_code      text,
    current_leaf_id uuid,
    fork_seq        bigint NOT NULL DEFAULT 0,
    task_category   text NOT NULL DEFAULT '',
    created_at      timestamptz NOT NULL,
    active_at       timestamptz NOT NULL,
    urgency         smallint NOT NULL GENERATED ALWAYS AS (CASE
        WHEN needs = 'approval' THEN 6 WHEN needs = 'stuck' THEN 5 WHEN needs = 'asked' THEN 4 WHEN needs = 'failed' THEN 3
        WHEN handler = 'human' THEN 2 WHEN status <> 'waiting' THEN 1 ELSE 0 END) STORED,
    CHECK (handler = 'ai' OR status = 'waiting')
);
CREATE INDEX conversations_by_urgency ON conversations (urgency DESC, active_at DESC, id DESC);
CREATE INDEX conversations_by_owner_urgency ON conversations (owner_id, urgency DESC, active_at DESC, id DESC);
CREATE INDEX conversations_supervised ON conversations (urgency DESC, active_at DESC, id DESC) WHERE supervised;
CREATE INDEX conversations_by_owner ON conversations (owner_id, archived, pinned DESC, active_at DESC, id DESC) WHERE application IS NULL;

-- The head of each conversation's log. Every commit rewrites these rows, so they are narrow, index
-- nothing that changes, and leave room on their page.
CREATE TABLE logs (
    id     uuid PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    seq    bigint NOT NULL DEFAULT 0,
    -- A cursor below the floor cannot be replayed.
    floor  bigint NOT NULL DEFAULT 0,
    -- Only the holder of this epoch may write the running turn's frames.
    epoch  bigint NOT NULL DEFAULT 0,
    -- The holder's last committed batch, so that a retry doubles nothing.
    ticket bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

-- A frame that only adds output has no body.
CREATE TABLE frames (
    conversation_id uuid NOT NULL,
    seq             bigint NOT NULL,
    at              timestamptz NOT NULL,
    message_id      uuid,
    text_delta      text NOT NULL,
    reasoning_delta text NOT NULL,
    body            text,
    PRIMARY KEY (conversation_id, seq)
);

-- A foreign key would cost a look-up for each token; this gives its cascade for free.
-- +goose StatementBegin
CREATE FUNCTION delete_frames() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM frames WHERE conversation_id = OLD.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER delete_frames AFTER DELETE ON logs FOR EACH ROW EXECUTE FUNCTION delete_frames();

CREATE TABLE messages (
    id              uuid PRIMARY KEY,
    conversation_id uuid NOT NULL REFERENCES conversations ON DELETE CASCADE,
    parent_id       uuid,
    -- The seq that added it, which orders siblings.
    position        bigint NOT NULL,
    -- How many ancestors it has.
    depth           integer NOT NULL,
    -- Of siblings, the one on the branch last viewed has the highest.
    chosen          bigint NOT NULL,
    -- The seq of its last change. While outcome is null, later frames hold the rest of it.
    seq             bigint NOT NULL,
    role            text NOT NULL CHECK (role IN ('user', 'assistant', 'operator')),
    parts           jsonb NOT NULL,
    outcome         text CHECK (outcome IN ('complete', 'incomplete', 'stopped', 'interrupted', 'error')),
    details         jsonb NOT NULL,
    created_at      timestamptz NOT NULL,
    UNIQUE (conversation_id, id),
    FOREIGN KEY (conversation_id, parent_id) REFERENCES messages (conversation_id, id)
);
CREATE INDEX messages_by_parent ON messages (conversation_id, parent_id, position);
CREATE INDEX messages_by_seq ON messages (conversation_id, seq);
CREATE INDEX messages_open ON messages (conversation_id) WHERE outcome IS NULL;

-- All that stays of a deleted message, so that a reader who holds it learns that it went.
CREATE TABLE tombstones (
    conversation_id uuid NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq             bigint NOT NULL,
    message_id      uuid NOT NULL,
    PRIMARY KEY (conversation_id, seq, message_id)
);

CREATE TABLE turns (
    id              uuid PRIMARY KEY,
    conversation_id uuid NOT NULL REFERENCES conversations ON DELETE CASCADE,
    owner_id        uuid NOT NULL,
    after_seq       bigint NOT NULL,
    reply_ids       uuid[] NOT NULL,
    request_key     text,
    request_digest  bytea,
    lease_until     timestamptz NOT NULL,
    ended_at        timestamptz,
    -- The seq of its last frame, from when it ends until its frames are pruned.
    prune_through   bigint
);
CREATE INDEX turns_to_prune ON turns (ended_at) WHERE prune_through IS NOT NULL;
CREATE UNIQUE INDEX turns_one_running ON turns (conversation_id) WHERE ended_at IS NULL;
CREATE UNIQUE INDEX turns_by_key ON turns (owner_id, request_key) WHERE request_key IS NOT NULL;
CREATE INDEX turns_by_conversation ON turns (conversation_id);
