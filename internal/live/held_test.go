package live_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/live"
)

func TestHeldFramesAreBoundedForEachTurnAndInAll(t *testing.T) {
	f := setUp(t)
	piece := strings.Repeat("a", 64<<10)
	var pens []*live.Pen
	total := 0
	for i := range 40 {
		// A lease that never was: the writer drops these frames without storing 64 MB.
		pen := f.writer.Pen(chat.Lease{ConversationID: fmt.Sprintf("00000000-0000-0000-0000-%012d", i)}, func(error) {})
		held := len(piece)
		for ; pen.Write(chat.Delta("", piece, "")); held += len(piece) {
			if held > 4<<20 {
				t.Fatalf("one turn holds %d bytes and may go on", held)
			}
		}
		pens, total = append(pens, pen), total+held
	}
	if most := 64<<20 + len(pens)*len(piece); total < 60<<20 || total > most {
		t.Errorf("all turns hold %d bytes", total)
	}

	go f.writer.Run(f.ctx)
	for _, pen := range pens {
		_ = pen.Flush(f.ctx)
	}
	r := f.startReply()
	if !f.writer.Pen(r.lease, func(error) {}).Write(chat.Delta(r.id, piece, "")) {
		t.Error("frames that are gone still take up room")
	}
}

func TestOutputHeldThroughAnOutageIsJoinedAndStaysInOrder(t *testing.T) {
	f := setUp(t)
	r := f.startReply()
	f.database.MustExec(`CREATE SEQUENCE tries;
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			RAISE 'try %', nextval('tries') USING ERRCODE = 'cannot_connect_now';
		END $$;
		CREATE TRIGGER refuse BEFORE INSERT ON frames EXECUTE FUNCTION refuse()`)
	go f.writer.Run(f.ctx)
	pen := f.writer.Pen(r.lease, func(error) {})
	pen.Write(chat.Delta(r.id, "", "Hm"))
	for tries := 0; tries < 2; time.Sleep(20 * time.Millisecond) {
		must(0, f.database.GetContext(f.ctx, &tries, `SELECT last_value FROM tries`))
	}
	for _, delta := range [][2]string{{"", "m"}, {"a", ""}, {"b", ""}, {"", "Hm"}, {"", "m"}} {
		pen.Write(chat.Delta(r.id, delta[0], delta[1]))
	}
	pen.Write(chat.Became(chat.Replying, ""))
	for range 3000 {
		pen.Write(chat.Delta(r.id, "c", ""))
	}
	f.database.MustExec(`DROP TRIGGER refuse ON frames`)
	must(0, pen.Flush(f.ctx))

	var got []string
	for _, frame := range must(f.store.Frames(f.ctx, r.lease.ConversationID, 1)).Frames {
		got = append(got, fmt.Sprintf("%s/%.2s/%d", frame.ReasoningDelta, frame.TextDelta, len(frame.TextDelta)))
	}
	if want := "[Hm//0 m/ab/2 Hmm//0 //0 /cc/2048 /cc/952]"; fmt.Sprint(got) != want {
		t.Errorf("the frames are %v, want %v", got, want)
	}
}
