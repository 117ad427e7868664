package admin_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/webhook"
)

const queuedNeeds = `SELECT coalesce(string_agg(args->>'needs', ' ' ORDER BY id), '') FROM river_job`

func TestEventIsRetriedSignedAndHoldsNoText(t *testing.T) {
	f := newFixture(t)
	r, id := newReceiver(t, 500), f.conversation()
	f.setWebhook(r.url, private)
	f.change(id, func(tx *chatdb.Tx) error {
		tx.SetConcerns(func(c *chat.Concerns) { c.Failed = true })
		tx.Write(chat.Update(chat.Change{ErrorCode: chat.To[chat.Optional]("timeout")}))
		return nil
	})
	f.runJobs()
	f.waitValue(`SELECT last_delivery IS NOT NULL FROM webhook`, "true")
	f.admin.Get(settingsRoute).Want(200, "Failed The receiver answered HTTP 500. That was attempt", "of 13")
	r.status.Store(200)
	f.waitValue(`SELECT state FROM river_job`, "completed")
	f.admin.Get(settingsRoute).Want(200, "Delivered The receiver answered HTTP 200. It took")
	f.same("the job's row leaks", strings.Contains(f.value(`SELECT to_jsonb(j) FROM river_job j`), private), false)

	first, second := <-r.posts, <-r.posts
	f.same("the retry's body", second.body, first.body)
	mac := hmac.New(sha256.New, []byte(private))
	mac.Write([]byte(second.body))
	f.same("the signature", second.header.Get(webhook.SignatureHeader), fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	f.same("the type", second.header.Get("Content-Type"), "application/json")

	var event map[string]string
	f.must(json.Unmarshal([]byte(second.body), &event))
	_, err := time.Parse(time.RFC3339, event["at"])
	f.must(err)
	f.same("the id's length", len(event["id"]), 36)
	link := f.server.Paths.Absolute("/dashboard?c=" + id)
	want := map[string]string{
		"id": event["id"], "type": "needs_person", "at": event["at"], "conversation_id": id, "needs": "failed", "status": "waiting",
		"model": "acme/small", "error_code": "timeout", "owner_email": "everyone@example.com", "url": link, "text": "Glassbox: a reply failed. " + link,
	}
	if !maps.Equal(event, want) {
		t.Errorf("the event is\n%v, want\n%v", event, want)
	}
}

func TestOnlyANewNeedQueuesAnEvent(t *testing.T) {
	f := newFixture(t)
	id := f.conversation()
	f.concern(id, chat.Concerns{Failed: true})
	f.same("with no webhook", f.value(queuedNeeds), "")

	f.setWebhook(newReceiver(t, 200).url, "")
	for _, concerns := range []chat.Concerns{{Failed: true}, {}, {Stuck: true}, {Stuck: true, Asked: true}, {Asked: true}, {}, {Asked: true}} {
		f.concern(id, concerns)
	}
	f.same("events", f.value(queuedNeeds), "stuck asked asked")
	f.same("their ids", f.value(`SELECT count(DISTINCT args->>'id') FROM river_job`), "3")
}

func TestRolledBackChangePostsNothing(t *testing.T) {
	f := newFixture(t)
	r, id := newReceiver(t, 200), f.conversation()
	f.setWebhook(r.url, "")
	f.runJobs()
	_, err := f.Chats.Change(t.Context(), f.owner, id, func(tx *chatdb.Tx) error {
		tx.SetConcerns(func(c *chat.Concerns) { c.Stuck = true })
		// The database refuses this only after the job is inserted.
		tx.Write(chat.Became("no such status", ""))
		return nil
	})
	f.same("the change failed", err != nil, true)
	f.concern(id, chat.Concerns{Asked: true})
	f.waitValue(`SELECT string_agg(id || ' ' || state, ', ') FROM river_job`, "2 completed")
	f.same("the post is the committed need", strings.Contains((<-r.posts).body, `"needs":"asked"`), true)
	f.same("further posts", len(r.posts), 0)
}

func TestRemovingTheWebhookDropsWhatIsQueued(t *testing.T) {
	f := newFixture(t)
	r := newReceiver(t, 200)
	page := f.setWebhook(r.url, "")
	f.concern(f.conversation(), chat.Concerns{Asked: true})
	page.Follow("Remove webhook").Submit("Remove webhook")
	f.runJobs()
	f.waitValue(`SELECT state FROM river_job`, "completed")
	f.same("posts", len(r.posts), 0)
}
