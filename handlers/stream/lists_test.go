package stream

import (
	"bytes"
	"context"
	"testing"
	"testing/synctest"

	"github.com/a-h/templ"
)

func TestPagesShareOnlyAListThatHasYetToBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, begun, release := newLists(), make(chan struct{}, 100), make(chan struct{})
		saying := func(text string) func(context.Context, *Patch) error {
			return func(_ context.Context, patch *Patch) error {
				begun <- struct{}{}
				<-release
				patch.Replace("list", templ.Raw(text))
				return nil
			}
		}
		// Each of these has begun before the next is asked for, so none is shared.
		for range listsAtOnce {
			l.queue(t.Context(), "mine", saying("old"))
			synctest.Wait()
		}
		first, second := l.queue(t.Context(), "mine", saying("new")), l.queue(t.Context(), "mine", saying("new"))
		other := l.queue(t.Context(), "theirs", saying("other"))
		if synctest.Wait(); len(begun) != listsAtOnce {
			t.Errorf("%d lists are being read at once", len(begun))
		}
		close(release)
		synctest.Wait()
		if first != second || len(begun) != listsAtOnce+2 || !bytes.Contains(first.event, []byte("new")) || !bytes.Contains(other.event, []byte("other")) {
			t.Errorf("%d lists were read, and gave %q, %q and %q", len(begun), first.event, second.event, other.event)
		}
		if failed := l.now(t.Context(), func(context.Context, *Patch) error { panic("a fault") }); failed.err == nil {
			t.Error("a panic gave no error")
		}
	})
}
