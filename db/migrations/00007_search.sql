-- +goose Up
-- One row for each title, under its conversation's id, and for each message that has ended.
CREATE TABLE search_entries (
    conversation_id uuid NOT NULL REFERENCES conversations ON DELETE CASCADE,
    id              uuid NOT NULL,
    owner_id        uuid NOT NULL,
    at              timestamptz NOT NULL,
    -- The text's lexemes in order, each between spaces. They decide what matches; search_index only narrows it down.
    words           text NOT NULL,
    PRIMARY KEY (conversation_id, id)
) WITH (toast_tuple_target = 8160);
CREATE INDEX search_entries_by_owner ON search_entries (owner_id, at, id);

-- +goose StatementBegin
CREATE FUNCTION delete_search_entry() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM search_entries WHERE conversation_id = OLD.conversation_id AND id = OLD.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER delete_search_entry AFTER DELETE ON messages FOR EACH ROW EXECUTE FUNCTION delete_search_entry();

-- The owner is a lexeme too, so that the index skips other people's rows. A tsvector holds 1 MB: a longer
-- text gets the lexeme * instead of its own, which makes it a candidate for every query.
-- +goose StatementBegin
CREATE FUNCTION search_lexemes(owner_id uuid, words text) RETURNS tsvector LANGUAGE sql IMMUTABLE AS $$
    SELECT array_to_tsvector(('@' || owner_id::text) ||
        CASE WHEN octet_length(words) < 1000000 THEN string_to_array(btrim(words), ' ') ELSE '{*}' END)
$$;
-- +goose StatementEnd
CREATE INDEX search_index ON search_entries USING gin (search_lexemes(owner_id, words));
-- No plan depends on how common a word is, so ANALYZE need not count them.
ALTER INDEX search_index ALTER COLUMN 1 SET STATISTICS 0;
ALTER TABLE search_entries ALTER COLUMN words SET STATISTICS 0;

-- strpos is the faster, so it gets the needle that is likeliest to fail.
-- +goose StatementBegin
CREATE FUNCTION search_holds(words text, needle text, patterns text[]) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT strpos(words, needle) > 0 AND words LIKE ALL (patterns)
$$;
-- +goose StatementEnd

-- Every match, by way of the index. The settings fix the plan, and keep the bitmap exact: for a lossy one
-- Postgres would work out the lexemes of each row again.
-- +goose StatementBegin
CREATE FUNCTION search_matches(candidates tsquery, needle text, patterns text[])
RETURNS TABLE (conversation_id uuid, id uuid, owner_id uuid, at timestamptz) LANGUAGE sql STABLE ROWS 10
SET enable_seqscan = off SET max_parallel_workers_per_gather = 0 SET work_mem = '64MB' AS $$
    SELECT e.conversation_id, e.id, e.owner_id, e.at FROM search_entries e
    WHERE search_lexemes(e.owner_id, e.words) @@ candidates AND search_holds(e.words, needle, patterns)
$$;
-- +goose StatementEnd

-- The first matches among so many of an owner's entries before a place. Left to itself, a plan made for an
-- average owner would read and sort all that the busiest one has.
-- +goose StatementBegin
CREATE FUNCTION search_newest(owner uuid, before_at timestamptz, before_id uuid, depth int, needle text, patterns text[], size int)
RETURNS TABLE (conversation_id uuid, id uuid, at timestamptz) LANGUAGE sql STABLE ROWS 10
SET enable_sort = off SET max_parallel_workers_per_gather = 0 AS $$
    SELECT e.conversation_id, e.id, e.at FROM (
        SELECT * FROM search_entries WHERE owner_id = owner AND (at, id) < (before_at, before_id) ORDER BY at DESC, id DESC LIMIT depth
    ) e WHERE search_holds(e.words, needle, patterns) ORDER BY e.at DESC, e.id DESC LIMIT size
$$;
-- +goose StatementEnd

-- Whether the owner has entries beyond those.
-- +goose StatementBegin
CREATE FUNCTION search_goes_on(owner uuid, before_at timestamptz, before_id uuid, depth int) RETURNS boolean LANGUAGE sql STABLE
SET enable_sort = off SET max_parallel_workers_per_gather = 0 AS $$
    SELECT (SELECT at FROM search_entries WHERE owner_id = owner AND (at, id) < (before_at, before_id)
        ORDER BY at DESC, id DESC OFFSET depth LIMIT 1) IS NOT NULL
$$;
-- +goose StatementEnd
