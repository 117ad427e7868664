-- +goose Up

-- A person's own instructions, which begin every system prompt of theirs.
CREATE TABLE instructions (
    user_id uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    text    text NOT NULL
);

-- tools holds the keys of toolsets. One that no longer exists is passed over, so it needs no foreign key.
CREATE TABLE projects (
    id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id     uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    name         text NOT NULL,
    instructions text NOT NULL DEFAULT '',
    tools        text NOT NULL DEFAULT '',
    pinned       boolean NOT NULL DEFAULT false
);
CREATE INDEX projects_by_owner ON projects (owner_id);

CREATE TABLE assistants (
    id                uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id          uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    name              text NOT NULL,
    handle            text NOT NULL,
    avatar            text NOT NULL DEFAULT '',
    instructions      text NOT NULL DEFAULT '',
    model             text NOT NULL DEFAULT '',
    category          text NOT NULL DEFAULT '',
    temperature       double precision,
    top_p             double precision,
    max_output_tokens integer NOT NULL DEFAULT 0,
    tools             text NOT NULL DEFAULT '',
    shared            boolean NOT NULL DEFAULT false,
    supervised        boolean NOT NULL DEFAULT false,
    CONSTRAINT assistants_handle UNIQUE (owner_id, handle)
);
CREATE UNIQUE INDEX assistants_shared_handle ON assistants (handle) WHERE shared;

CREATE TABLE prompts (
    id       uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    name     text NOT NULL,
    shortcut text NOT NULL,
    text     text NOT NULL,
    CONSTRAINT prompts_shortcut UNIQUE (owner_id, shortcut)
);

ALTER TABLE conversations
    ADD project_id   uuid REFERENCES projects ON DELETE SET NULL,
    ADD assistant_id uuid REFERENCES assistants ON DELETE SET NULL,
    ADD tools        text NOT NULL DEFAULT '',
    ADD tool         text NOT NULL DEFAULT '',
    ADD supervised_by_assistant boolean NOT NULL DEFAULT false;
CREATE INDEX conversations_by_project ON conversations (project_id, archived, pinned DESC, active_at DESC, id DESC) WHERE project_id IS NOT NULL;
CREATE INDEX conversations_by_assistant ON conversations (assistant_id) WHERE assistant_id IS NOT NULL;

-- The system prompts and tool lists that a conversation's replies were sent, each once. Replies refer to them by digest.
CREATE TABLE preambles (
    conversation_id uuid NOT NULL REFERENCES conversations ON DELETE CASCADE,
    digest          text NOT NULL,
    preamble        text NOT NULL,
    PRIMARY KEY (conversation_id, digest)
);

CREATE TABLE permissions (
    id              uuid PRIMARY KEY,
    conversation_id uuid NOT NULL,
    message_id      uuid NOT NULL REFERENCES messages ON DELETE CASCADE,
    call_id         text NOT NULL,
    tool            text NOT NULL,
    again           boolean NOT NULL,
    deadline        timestamptz NOT NULL,
    decision        text CHECK (decision IN ('once', 'conversation', 'deny', 'expired'))
);
CREATE INDEX messages_cut_off ON messages (conversation_id) WHERE outcome IN ('interrupted', 'stopped');
CREATE INDEX permissions_by_message ON permissions (message_id);
CREATE INDEX permissions_by_conversation ON permissions (conversation_id, tool);
