-- +goose Up

-- Whatever changes a base's documents or indexes locks this row first.
CREATE TABLE knowledge_bases (
    id          uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    name        text NOT NULL,
    description text NOT NULL,
    shared      boolean NOT NULL,
    -- The embedding model and chunk limit that its indexes were last arranged for.
    model       text NOT NULL DEFAULT '',
    max_tokens  integer NOT NULL DEFAULT 0,
    -- Advances when an index or a document takes another's place, so that a search can tell that it saw half of each.
    revision    bigint NOT NULL DEFAULT 0
);
CREATE INDEX knowledge_bases_by_owner ON knowledge_bases (owner_id);

-- A file is stored once for its owner, however many of their bases hold it.
CREATE TABLE knowledge_files (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    digest   bytea NOT NULL,
    UNIQUE (owner_id, digest)
);

CREATE TABLE knowledge_file_parts (
    file_id bigint NOT NULL REFERENCES knowledge_files ON DELETE CASCADE,
    n       integer NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (file_id, n)
);
ALTER TABLE knowledge_file_parts ALTER data SET STORAGE EXTERNAL;

CREATE TABLE knowledge_documents (
    id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    base_id       uuid NOT NULL REFERENCES knowledge_bases ON DELETE CASCADE,
    file_id       bigint NOT NULL REFERENCES knowledge_files ON DELETE CASCADE,
    name          text NOT NULL,
    size          bigint NOT NULL,
    token_id      uuid,
    -- The document that serves until this one is ready.
    replaces      uuid UNIQUE REFERENCES knowledge_documents ON DELETE SET NULL,
    state         text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'reading', 'embedding', 'ready', 'failed', 'cancelled')),
    -- Why it failed, or why its embeddings wait.
    reason        text NOT NULL DEFAULT '',
    waiting_since timestamptz,
    -- Only the job that was queued with the current epoch may work on it.
    epoch         integer NOT NULL DEFAULT 0,
    -- These are set by reading it.
    media_type    text NOT NULL DEFAULT '',
    note          text NOT NULL DEFAULT '',
    pages         integer NOT NULL DEFAULT 0,
    sections      integer NOT NULL DEFAULT 0,
    created_at    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (file_id, base_id)
);
CREATE INDEX knowledge_documents_by_base ON knowledge_documents (base_id, name);

-- The lock makes the later of two deletions see that the earlier one's document has gone.
-- +goose StatementBegin
CREATE FUNCTION delete_unused_knowledge_file() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM knowledge_files WHERE id = OLD.file_id FOR UPDATE;
    DELETE FROM knowledge_files WHERE id = OLD.file_id AND NOT EXISTS (SELECT FROM knowledge_documents WHERE file_id = OLD.file_id);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER delete_unused_knowledge_file AFTER DELETE ON knowledge_documents FOR EACH ROW EXECUTE FUNCTION delete_unused_knowledge_file();

-- A document's text. As uncompressed bytes, a passage of it is read by its offsets without the rest.
CREATE TABLE knowledge_sections (
    document_id uuid NOT NULL REFERENCES knowledge_documents ON DELETE CASCADE,
    n           integer NOT NULL,
    page        integer NOT NULL,
    heading     text NOT NULL,
    format      text NOT NULL,
    text        bytea NOT NULL,
    PRIMARY KEY (document_id, n)
);
ALTER TABLE knowledge_sections ALTER text SET STORAGE EXTERNAL;

-- A base has one index that serves, and at most one that is being made to take its place.
CREATE TABLE knowledge_indexes (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    base_id      uuid NOT NULL REFERENCES knowledge_bases ON DELETE CASCADE,
    serving      boolean NOT NULL,
    -- Empty for an index of text alone.
    model        text NOT NULL,
    max_tokens   integer NOT NULL,
    -- Set by its first vectors.
    dimensions   integer NOT NULL DEFAULT 0,
    -- Its model's name now gives vectors of another size, so it is another model.
    outdated     boolean NOT NULL DEFAULT false,
    stopped      boolean NOT NULL DEFAULT false,
    -- A failure that every document would meet, and until when none of them asks again.
    trouble      text NOT NULL DEFAULT '',
    paused_until timestamptz NOT NULL DEFAULT '-infinity',
    UNIQUE (base_id, serving)
);

-- The one index of each base for which vectors are made now, if embeds says that any are.
CREATE VIEW knowledge_working AS
    SELECT i.id, i.base_id, b.model <> '' AND i.model <> '' AND NOT i.outdated AS embeds
    FROM knowledge_indexes i JOIN knowledge_bases b ON b.id = i.base_id
    WHERE NOT i.stopped AND NOT (i.serving AND EXISTS (SELECT FROM knowledge_indexes WHERE base_id = i.base_id AND NOT serving AND NOT stopped));

-- A document in an index. Its chunks and then its vectors are added in order, and never change.
CREATE TABLE knowledge_entries (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    index_id    bigint NOT NULL REFERENCES knowledge_indexes ON DELETE CASCADE,
    document_id uuid NOT NULL REFERENCES knowledge_documents ON DELETE CASCADE,
    max_tokens  integer NOT NULL,
    chunks      integer NOT NULL,
    stored      integer NOT NULL DEFAULT 0,
    embedded    integer NOT NULL DEFAULT 0,
    refused     integer NOT NULL DEFAULT 0,
    UNIQUE (document_id, index_id)
);
CREATE INDEX knowledge_entries_by_index ON knowledge_entries (index_id);

CREATE TABLE knowledge_chunks (
    entry_id  bigint NOT NULL REFERENCES knowledge_entries ON DELETE CASCADE,
    n         integer NOT NULL,
    section   integer NOT NULL,
    from_byte integer NOT NULL,
    to_byte   integer NOT NULL,
    page      integer NOT NULL,
    heading   text NOT NULL,
    lead      text NOT NULL,
    -- Each starts with its index's id, so that a search never walks the words of other bases.
    lexemes   tsvector NOT NULL,
    PRIMARY KEY (entry_id, n)
);
CREATE INDEX knowledge_words ON knowledge_chunks USING gin (lexemes);
ALTER TABLE knowledge_chunks ALTER lexemes SET STATISTICS 0;

-- A copy of a few chunks' lexemes, which tells cheaply how common a word is. A partial index would visit a page for each row.
CREATE TABLE knowledge_samples (
    entry_id bigint NOT NULL REFERENCES knowledge_entries ON DELETE CASCADE,
    lexemes  tsvector NOT NULL
);
CREATE INDEX knowledge_samples_by_entry ON knowledge_samples (entry_id);
CREATE INDEX knowledge_words_sample ON knowledge_samples USING gin (lexemes);
ALTER TABLE knowledge_samples ALTER lexemes SET STATISTICS 0;

CREATE TABLE knowledge_vectors (
    entry_id bigint NOT NULL REFERENCES knowledge_entries ON DELETE CASCADE,
    n        integer NOT NULL,
    -- A float32 scale, then a signed byte for each dimension. All zero where the model refused the chunk.
    vector   bytea NOT NULL,
    PRIMARY KEY (entry_id, n)
);
ALTER TABLE knowledge_vectors ALTER vector SET STORAGE MAIN;

-- The first so many chunks that match. The settings fix the plan, and keep the bitmap exact.
-- +goose StatementBegin
CREATE FUNCTION knowledge_matches(words tsquery, hidden bigint[], most integer) RETURNS TABLE (entry_id bigint, n integer) LANGUAGE sql STABLE
SET enable_seqscan = off SET enable_indexscan = off SET max_parallel_workers_per_gather = 0 SET work_mem = '64MB' AS $$
    SELECT c.entry_id, c.n FROM knowledge_chunks c WHERE c.lexemes @@ words AND c.entry_id <> ALL (hidden) LIMIT most
$$;
-- +goose StatementEnd

-- How many of the samples match.
-- +goose StatementBegin
CREATE FUNCTION knowledge_sampled(words tsquery) RETURNS bigint LANGUAGE sql STABLE
SET enable_seqscan = off SET enable_indexscan = off SET max_parallel_workers_per_gather = 0 AS $$
    SELECT count(*) FROM knowledge_samples WHERE lexemes @@ words
$$;
-- +goose StatementEnd
