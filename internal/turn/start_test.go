package turn

import (
	"context"
	"testing"

	"glassbox/db/chatdb"
	"glassbox/internal/problem"
)

func TestARepeatThatCannotBeLookedUpIsToldToTryAgain(t *testing.T) {
	r := newRig(t)
	_, err := r.original(t.Context(), r.owner, "key", chatdb.ErrRun)
	r.same("with no such turn", err, chatdb.ErrRun)
	unanswered, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, err = r.original(unanswered, r.owner, "key", chatdb.ErrKeyTaken)
	r.same("with no answer from the database", problem.From(err).Code, problem.Unavailable)
}
