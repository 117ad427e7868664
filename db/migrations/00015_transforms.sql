-- +goose Up
CREATE TABLE agents (
    id       uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    name     text NOT NULL,
    context  text NOT NULL,
    model    text NOT NULL,
    category text NOT NULL,
    tools    text NOT NULL,
    steps    jsonb NOT NULL
);
CREATE INDEX agents_by_owner ON agents (owner_id);

-- A run is locked after its conversation, never before.
CREATE TABLE runs (
    id              uuid PRIMARY KEY,
    owner_id        uuid NOT NULL,
    agent_id        uuid NOT NULL REFERENCES agents ON DELETE CASCADE,
    -- The agent as it was at the start.
    agent           jsonb,
    conversation_id uuid UNIQUE REFERENCES conversations ON DELETE CASCADE,
    -- The uploaded file, which an XLSX download is made from.
    file_name       text NOT NULL,
    file_blob       uuid,
    file_size       bigint NOT NULL DEFAULT 0,
    state           text NOT NULL DEFAULT 'uploading'
        CHECK (state IN ('uploading', 'draft', 'queued', 'running', 'review', 'stopped', 'failed', 'rejected', 'done')),
    reason          text NOT NULL DEFAULT '',
    trial           boolean NOT NULL DEFAULT false,
    -- In a trial, by each sheet's name: the file's rows for each row that was taken.
    sheet_scales    jsonb,
    whole_run_id    uuid REFERENCES runs ON DELETE SET NULL,
    step            integer NOT NULL DEFAULT 1,
    progress        jsonb,
    -- Rises each time the run is queued. Only the job with this ticket may take it up.
    ticket          bigint NOT NULL DEFAULT 0,
    -- Rises each time a worker takes it up. Only that worker may write, and only while it is running.
    epoch           bigint NOT NULL DEFAULT 0,
    -- The model's latest reply in the step under way.
    reply_id        uuid,
    created_at      timestamptz NOT NULL DEFAULT now(),
    started_at      timestamptz,
    ended_at        timestamptz
);
CREATE INDEX runs_by_agent ON runs (agent_id, id);
CREATE INDEX runs_open ON runs (owner_id) WHERE state IN ('uploading', 'draft', 'queued', 'running');
CREATE INDEX runs_by_whole_run ON runs (whole_run_id) WHERE whole_run_id IS NOT NULL;

ALTER TABLE conversations ADD run_id uuid REFERENCES runs ON DELETE CASCADE;
CREATE UNIQUE INDEX conversations_by_run ON conversations (run_id) WHERE run_id IS NOT NULL;

-- Number 0 is the input. A trial keeps the whole file as number -1.
CREATE TABLE run_versions (
    run_id     uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    number     integer NOT NULL,
    step       integer NOT NULL,
    parent     integer NOT NULL,
    reply_id   uuid,
    note       text NOT NULL,
    warnings   text[] NOT NULL,
    rows       integer NOT NULL,
    -- In a trial, how many times as many rows the step would fill in the whole file.
    fill_scale numeric NOT NULL DEFAULT 1,
    verdict    text NOT NULL CHECK (verdict IN ('', 'pending', 'approved', 'redone', 'rejected')),
    comment    text NOT NULL DEFAULT '',
    blob       uuid NOT NULL,
    size       bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (run_id, number)
);

-- A workbook's bytes come in pieces, so that no statement holds them all.
CREATE TABLE run_chunks (
    run_id uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    blob   uuid NOT NULL,
    n      integer NOT NULL,
    data   bytea NOT NULL,
    PRIMARY KEY (run_id, blob, n)
);
-- They are compressed already.
ALTER TABLE run_chunks ALTER data SET STORAGE EXTERNAL;

-- The journal of the step under way. Its version takes its place.
CREATE TABLE run_calls (
    run_id    uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    n         integer NOT NULL,
    tool      text NOT NULL,
    arguments text NOT NULL,
    finished  boolean NOT NULL,
    result    text NOT NULL,
    subject   text NOT NULL,
    warning   text NOT NULL,
    PRIMARY KEY (run_id, n)
);

-- A fill's finished batches.
CREATE TABLE run_answers (
    run_id    uuid NOT NULL,
    n         integer NOT NULL,
    first_row integer NOT NULL,
    rows      integer[] NOT NULL,
    answers   text[] NOT NULL,
    PRIMARY KEY (run_id, n, first_row),
    FOREIGN KEY (run_id, n) REFERENCES run_calls ON DELETE CASCADE
);
