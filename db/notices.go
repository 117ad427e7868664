package db

import (
	"context"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
)

// Channel is the NOTIFY channel on which processes hint to each other.
const Channel = "glassbox"

// Notice is a hint that something changed. Notices get lost, so none carries state.
type Notice struct {
	Kind string
	// Subjects are the ids that it is about.
	Subjects []string
}

// The kinds of notice that no single area owns.
const (
	// NoticeMissed says that any number of notices may have been lost.
	NoticeMissed = "missed"
	// NoticeAccount says that a user's role, sign-ins or tokens changed. Its subject is the user.
	NoticeAccount = "account"
)

// Payload is the notice as NOTIFY carries it. Postgres takes up to 8,000 bytes.
func (n Notice) Payload() string {
	return n.Kind + " " + strings.Join(n.Subjects, " ")
}

// Notify sends a notice to every process, this one included. In a transaction it goes with the commit.
func Notify(ctx context.Context, q sqlx.ExecerContext, notice Notice) error {
	_, err := q.ExecContext(ctx, `SELECT pg_notify($1, $2)`, Channel, notice.Payload())
	return Translate(err)
}

// Listen hands each notice to handle until ctx ends, reconnecting as needed.
func (d *DB) Listen(ctx context.Context, handle func(Notice)) {
	listener := pq.NewDialListener(dialer{link: d.link}, d.url, 100*time.Millisecond, time.Second, nil)
	// Closing also releases a Listen call that an outage has blocked.
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for listener.Listen(Channel) != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryPause):
		}
	}
	handle(Notice{Kind: NoticeMissed})
	for notification := range listener.Notify {
		if notification == nil {
			handle(Notice{Kind: NoticeMissed})
		} else if words := strings.Fields(notification.Extra); len(words) > 0 {
			handle(Notice{Kind: words[0], Subjects: words[1:]})
		}
	}
}
