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

-- SET NULL changes a conversation, which takes a frame. A trigger writes it, since an account's deletion leads here too.
-- Its argument is the column. The notice is that of chatdb's append, from no process.
-- +goose StatementBegin
CREATE FUNCTION log_unbinding() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($statement$
        WITH locked AS (
            SELECT l.id, c.owner_id FROM logs l JOIN conversations c USING (id) WHERE c.%I = $1
            ORDER BY l.id FOR NO KEY UPDATE OF l, c
        ), advanced AS (
            UPDATE logs l SET seq = l.seq + 1 FROM locked WHERE l.id = locked.id RETURNING l.id, l.seq, locked.owner_id
        ), inserted AS (
            INSERT INTO frames SELECT id, seq, date_trunc('milliseconds', clock_timestamp()), NULL, '', '', $2 FROM advanced
        )
        SELECT count(pg_notify('glassbox', format('frames - %%s/%%s', id, owner_id))) FROM advanced$statement$, TG_ARGV[0])
    USING OLD.id, json_build_object('type', 'conversation_update', TG_ARGV[0], NULL)::text;
    RETURN OLD;
END $$;
-- +goose StatementEnd
CREATE TRIGGER log_unbinding BEFORE DELETE ON projects FOR EACH ROW EXECUTE FUNCTION log_unbinding('project_id');
CREATE TRIGGER log_unbinding BEFORE DELETE ON assistants FOR EACH ROW EXECUTE FUNCTION log_unbinding('assistant_id');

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
