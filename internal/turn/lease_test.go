package turn

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"glassbox/db/chatdb"
	"glassbox/internal/tools"
)

func TestALeaseThatWasNotRenewedIsCheckedBeforeUse(t *testing.T) {
	running := make(chan struct{})
	r := newRig(t, tools.Tool{Name: "hang", Run: func(ctx context.Context, _ json.RawMessage, _ func(string)) tools.Result {
		close(running)
		<-ctx.Done()
		return tools.Result{}
	}})
	r.send("hang")
	<-running
	turn := r.heldTurns()[0]
	thaw := func() error {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		if err := r.confirm(ctx, &held{lease: turn.lease, cancel: cancel, renewed: time.Now().Add(-time.Minute)}); err != nil {
			return context.Cause(ctx)
		}
		return nil
	}
	r.same("while it still holds", thaw(), nil)
	r.exec(`UPDATE turns SET ended_at = now()`)
	r.same("once it has ended", thaw(), chatdb.ErrFenced)
}
