package chaos

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/private"
	"glassbox/internal/chat"
)

// postgres is a real one with fsync on. Its SQL is its own, so that no fault of the product's readers can hide one of its writers'.
type postgres struct {
	t      *testing.T
	server *private.Server
	url    *url.URL
	pool   *db.DB
}

func startPostgres(t *testing.T) *postgres {
	// Not t.TempDir: under root, Postgres runs as another user, and its socket's path must be short.
	folder, err := os.MkdirTemp("/tmp", "glassbox-chaos-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	server, err := private.Serve(t.Context(), folder, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })

	p := &postgres{t: t, server: server}
	p.url, err = url.Parse(server.URL())
	must(t, err)
	p.pool, err = db.Open(server.URL())
	must(t, err)
	t.Cleanup(func() { _ = p.pool.Close() })
	var fsync string
	if must(t, p.pool.Get(&fsync, `SHOW fsync`)); fsync != "on" {
		t.Fatalf("fsync is %s", fsync)
	}
	return p
}

func (p *postgres) socket() string {
	return filepath.Join(p.url.Query().Get("host"), ".s.PGSQL."+p.url.Query().Get("port"))
}

func (p *postgres) urlAt(address string) string {
	relayed, query := *p.url, p.url.Query()
	query.Del("host")
	query.Del("port")
	relayed.Host, relayed.RawQuery = address, query.Encode()
	return relayed.String()
}

// restart returns once Postgres takes connections again.
func (p *postgres) restart(how private.Shutdown) {
	resume, err := p.server.Halt(p.t.Context(), how)
	must(p.t, err)
	must(p.t, resume())
}

// persist gets past the pool's connections to an earlier Postgres.
func (p *postgres) persist(query func() error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	must(p.t, db.Persist(ctx, query))
}

// activity changes with every write that matters. Open counts the turns and ledger rows that have not ended.
type activity struct{ Open, Frames, Rows int64 }

func (p *postgres) activity() (a activity) {
	p.persist(func() error {
		return p.pool.Get(&a, `SELECT
			(SELECT count(*) FROM turns WHERE ended_at IS NULL) + (SELECT count(*) FROM ledger WHERE status = 'open') AS open,
			(SELECT coalesce(sum(seq), 0) FROM logs) AS frames, (SELECT count(*) FROM ledger) AS rows`)
	})
	return a
}

func selectAll[T any](p *postgres, query string, args ...any) (rows []T) {
	p.persist(func() error {
		rows = nil
		return p.pool.Select(&rows, query, args...)
	})
	return rows
}

// read gives the part of a record that the database holds.
func (p *postgres) read() Record {
	record := Record{
		Logs: selectAll[*Log](p, `SELECT id, l.seq AS head, c.status FROM logs l JOIN conversations c USING (id) ORDER BY id`),
		Ledger: selectAll[LedgerRow](p, `SELECT id, coalesce(conversation_id::text, '') AS conversation,
			coalesce(message_id::text, '') AS message, purpose, status FROM ledger ORDER BY id`),
	}
	for _, log := range record.Logs {
		log.Frames = p.frames(log.ID)
		log.Turns = selectAll[Turn](p, `SELECT request_key AS key, reply_ids[1] AS reply, ended_at IS NOT NULL AS ended
			FROM turns WHERE conversation_id = $1`, log.ID)
		log.Rows = selectAll[Message](p, `
			SELECT id, coalesce(parent_id::text, '') AS parent, role, coalesce(outcome, '') AS outcome,
				coalesce(string_agg(part->>'text', '' ORDER BY n) FILTER (WHERE part->>'type' = 'text'), '') AS text,
				coalesce(string_agg(part->>'text', '' ORDER BY n) FILTER (WHERE part->>'type' = 'reasoning'), '') AS reasoning
			FROM messages LEFT JOIN jsonb_array_elements(nullif(parts, 'null')) WITH ORDINALITY AS p(part, n) ON true
			WHERE conversation_id = $1 GROUP BY id ORDER BY position`, log.ID)
	}
	return record
}

func (p *postgres) frames(id string) (frames []chat.Frame) {
	type row struct {
		Seq                            int64
		At                             time.Time
		Message, Text, Reasoning, Body string
	}
	for _, r := range selectAll[row](p, `SELECT seq, at, coalesce(message_id::text, '') AS message, text_delta AS text,
		reasoning_delta AS reasoning, coalesce(body, '{}') AS body FROM frames WHERE conversation_id = $1 ORDER BY seq`, id) {
		frame := chat.Frame{Seq: r.Seq, Type: chat.MessageUpdate, ConversationID: id, At: r.At.UTC(), TextDelta: r.Text, ReasoningDelta: r.Reasoning}
		if must(p.t, json.Unmarshal([]byte(r.Body), &frame)); frame.Message == nil {
			frame.MessageID = r.Message
		}
		frames = append(frames, frame)
	}
	return frames
}
