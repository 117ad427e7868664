-- +goose Up
CREATE TABLE files (
    id         uuid PRIMARY KEY,
    owner_id   uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    -- What a message's attachment part says of it.
    attachment jsonb NOT NULL,
    data       bytea NOT NULL,
    text       text NOT NULL,
    -- False until a message first refers to it.
    sent       boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);
-- Most files are compressed already.
ALTER TABLE files ALTER data SET STORAGE EXTERNAL;
CREATE INDEX files_by_owner ON files (owner_id);
CREATE INDEX files_unsent ON files (owner_id, id) WHERE NOT sent;

-- Which messages refer to which files. Triggers keep it, so that no way of adding or deleting a message can forget to.
CREATE TABLE attachments (
    message_id uuid NOT NULL REFERENCES messages ON DELETE CASCADE,
    file_id    uuid NOT NULL REFERENCES files ON DELETE CASCADE,
    PRIMARY KEY (message_id, file_id)
);
CREATE INDEX attachments_by_file ON attachments (file_id);

-- An imported part can name anything, so only the files of the conversation's owner are linked.
-- +goose StatementBegin
CREATE FUNCTION link_files() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    WITH linked AS (
        UPDATE files SET sent = true
        WHERE owner_id = (SELECT owner_id FROM conversations WHERE id = NEW.conversation_id) AND id = ANY(ARRAY(
            SELECT (part #>> '{file,id}')::uuid FROM jsonb_array_elements(NEW.parts) part
            WHERE part #>> '{file,id}' ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'))
        RETURNING id
    )
    INSERT INTO attachments SELECT NEW.id, id FROM linked;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER link_files AFTER INSERT ON messages FOR EACH ROW
    WHEN (NEW.parts @> '[{"type": "attachment"}]') EXECUTE FUNCTION link_files();

-- The lock makes the later of two deletions see that the earlier one's link has gone.
-- +goose StatementBegin
CREATE FUNCTION delete_unused_file() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM files WHERE id = OLD.file_id FOR UPDATE;
    DELETE FROM files WHERE id = OLD.file_id AND NOT EXISTS (SELECT FROM attachments WHERE file_id = OLD.file_id);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER delete_unused_file AFTER DELETE ON attachments FOR EACH ROW EXECUTE FUNCTION delete_unused_file();
