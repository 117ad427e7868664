package turn

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"glassbox/db/chatdb"
	"glassbox/internal/tools"
)

// hanging is a rig with one turn that is running.
func hanging(t *testing.T) *rig {
	running := make(chan struct{})
	r := newRig(t, tools.Tool{Name: "hang", Run: func(ctx context.Context, _ json.RawMessage, _ func(string)) tools.Result {
		close(running)
		<-ctx.Done()
		return tools.Result{}
	}})
	r.send("hang")
	<-running
	return r
}

func TestNobodySweepsJustAfterRenewalsWereRefused(t *testing.T) {
	r := hanging(t)
	r.renewAll(t.Context(), r.store)
	r.same("after a renewal", r.maySweep(time.Hour), true)
	r.same("after a short contact", r.maySweep(time.Second), false)
	r.exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'full' USING ERRCODE = 'disk_full'; END $$;
		CREATE TRIGGER refuse BEFORE UPDATE OF lease_until ON turns EXECUTE FUNCTION refuse()`)
	r.renewAll(t.Context(), r.store)
	r.same("after a refusal", r.maySweep(time.Hour), false)
	r.exec(`DROP TRIGGER refuse ON turns`)
}

func TestALeaseThatWasNotRenewedIsCheckedBeforeUse(t *testing.T) {
	r := hanging(t)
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
