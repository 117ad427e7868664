package live

import (
	"strconv"
	"testing"

	"glassbox/db"
)

func TestManyConversationsTakeTurnsInPollsUnlessNoticesWereLost(t *testing.T) {
	const open = 3*polledAtOnce - 1
	hub := NewHub(nil)
	for n := range open {
		hub.subscribe(strconv.Itoa(n), 0)
	}
	polled := map[string]bool{}
	for range 3 {
		ids, _ := hub.dueForPoll()
		if len(ids) > polledAtOnce {
			t.Errorf("a poll holds %d conversations", len(ids))
		}
		for _, id := range ids {
			polled[id] = true
		}
	}
	hub.Notice(db.Notice{Kind: db.NoticeMissed})
	if ids, _ := hub.dueForPoll(); len(polled) != open || len(ids) != open {
		t.Errorf("of %d, three polls covered %d, and the one after lost notices %d", open, len(polled), len(ids))
	}
}
