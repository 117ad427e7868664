-- +goose Up

CREATE TABLE mcp_servers (
    id       uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    url      text NOT NULL,
    public   boolean NOT NULL
);
CREATE INDEX mcp_servers_by_owner ON mcp_servers (owner_id);

-- Each person who has a server, its owner included. url is the address that they agreed to, and that their headers are for.
CREATE TABLE mcp_uses (
    user_id        uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    server_id      uuid NOT NULL REFERENCES mcp_servers ON DELETE CASCADE,
    name           text NOT NULL,
    url            text NOT NULL,
    sealed_headers bytea,
    headers_lost   boolean NOT NULL DEFAULT false,
    PRIMARY KEY (user_id, server_id),
    CONSTRAINT mcp_uses_name UNIQUE (user_id, name)
);
CREATE INDEX mcp_uses_by_server ON mcp_uses (server_id);

-- The tools that a person always allows, by keys that change with the address. server_id is null for a server of the config file.
CREATE TABLE mcp_allowed (
    user_id   uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    tool      text NOT NULL,
    server_id uuid,
    PRIMARY KEY (user_id, tool),
    FOREIGN KEY (user_id, server_id) REFERENCES mcp_uses ON DELETE CASCADE
);
