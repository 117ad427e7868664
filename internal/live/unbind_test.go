package live_test

import (
	"reflect"
	"sync"
	"testing"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/db/chatdb"
	"glassbox/db/workspacedb"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/chat"
	"glassbox/internal/live"
	"glassbox/internal/paths"
	"glassbox/internal/workspace"
)

func TestLosingAProjectOrAnAssistantIsAFrameAmidARunningReply(t *testing.T) {
	f := setUp(t)
	go f.writer.Run(f.ctx)
	listening := make(chan struct{})
	ready := sync.OnceFunc(func() { close(listening) })
	go f.database.Listen(f.ctx, func(notice db.Notice) { f.hub.Notice(notice); ready() })
	<-listening
	done := func(err error) { must(0, err) }

	people, shelf := auth.New(accountdb.New(f.database), paths.Paths{}), workspacedb.New(f.database)
	sharer := chat.Viewer{ID: must(people.AddUser(f.ctx, auth.NewUser{Email: "sharer@example.com", Role: account.Member, Password: "a long password"})).ID}
	project, assistant := workspace.Project{Name: "Garden"}, workspace.Assistant{Name: "Tutor", Handle: "tutor", Shared: true}
	done(shelf.SaveProject(f.ctx, f.owner.ID, &project))
	done(shelf.SaveAssistant(f.ctx, sharer, &assistant))
	bind := func(tx *chatdb.Tx) error {
		tx.Write(chat.Update(chat.Change{ProjectID: chat.To(chat.Optional(project.ID)), AssistantID: chat.To(chat.Optional(assistant.ID))}))
		return nil
	}
	sharers := must(f.store.Create(f.ctx, sharer, bind)).Conversation.ID
	r := f.startReply()
	bound := must(f.store.ChangeLeased(f.ctx, r.lease, bind)).Conversation
	feed := must(live.NewSource(f.store, f.hub, live.NewPresence(f.store, f.hub)).Subscribe(f.ctx, f.owner, bound.ID, bound.Seq))
	next := func() (frames []chat.Frame) {
		for len(frames) == 0 {
			frames = must(feed.Next(f.ctx)).Frames
		}
		return frames
	}
	pen := f.writer.Pen(r.lease, func(error) {})
	pen.Write(chat.Delta(r.id, "before", ""))
	seq := next()[0].Seq

	none := chat.To(chat.Optional(""))
	for _, step := range []struct {
		remove func()
		want   chat.Change
	}{
		{func() { done(shelf.DeleteProject(f.ctx, f.owner.ID, project.ID)) }, chat.Change{ProjectID: none}},
		{func() { must(people.Delete(f.ctx, sharer.ID)) }, chat.Change{AssistantID: none}},
	} {
		step.remove()
		seq++
		if got := next()[0]; got.Seq != seq || got.Type != chat.ConversationFrame || !reflect.DeepEqual(got.Change, &step.want) {
			t.Errorf("got %+v with %+v, want seq %d with %+v", got, got.Change, seq, step.want)
		}
	}

	pen.Write(chat.Delta(r.id, " and after", ""))
	if got := next()[0]; got.Seq != seq+1 || f.stored(r) != "before and after" {
		t.Errorf("the reply went on with %+v, and is %q", got, f.stored(r))
	}
	var left int
	if done(f.database.Get(&left, `SELECT count(*) FROM frames WHERE conversation_id = $1`, sharers)); left != 0 {
		t.Errorf("%d frames outlived their owner", left)
	}
}
