-- +goose Up
-- An uploaded export, and later the report of importing it.
CREATE TABLE imports (
    id         uuid PRIMARY KEY,
    owner_id   uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    file_name  text NOT NULL,
    size       bigint NOT NULL DEFAULT 0,
    state      text NOT NULL DEFAULT 'uploading' CHECK (state IN ('uploading', 'queued', 'running', 'done', 'stopped', 'failed')),
    -- It commits with the conversations that it counts, so a job resumes from it.
    tally      jsonb NOT NULL DEFAULT '{"read": 0}',
    failure    text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now(),
    touched_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX imports_by_owner ON imports (owner_id, created_at);

-- The file, until its import ends.
CREATE TABLE import_chunks (
    import_id uuid NOT NULL REFERENCES imports ON DELETE CASCADE,
    n         integer NOT NULL,
    data      bytea NOT NULL,
    PRIMARY KEY (import_id, n)
);
-- Most uploads are compressed already, and none stays long.
ALTER TABLE import_chunks ALTER data SET STORAGE EXTERNAL;

-- A line of the report. Only a skipped conversation has a title here, so deleting any other leaves nothing of it.
CREATE TABLE import_entries (
    import_id       uuid NOT NULL REFERENCES imports ON DELETE CASCADE,
    fate            text NOT NULL,
    n               bigint NOT NULL,
    conversation_id uuid REFERENCES conversations ON DELETE CASCADE,
    title           text NOT NULL,
    detail          text NOT NULL,
    PRIMARY KEY (import_id, fate, n)
);
CREATE INDEX import_entries_by_conversation ON import_entries (conversation_id);
