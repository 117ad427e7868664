package remote

import (
	"encoding/json"
	"regexp"
	"testing"

	"glassbox/internal/chat"
)

func TestLocalIDsAreSafeDistinctAndReversible(t *testing.T) {
	safe, seen := regexp.MustCompile(`^[\w-]+$`), map[string]bool{}
	for _, id := range []string{"a", "a-foot", "a b", "a,body", "é", "a\n", `"><b>`, "..", "%2F", "x--61", "x--zz", "0198c0de-0000-7000-8000-000000000000"} {
		for _, local := range []string{conversationID(id), messageID(id)} {
			if !safe.MatchString(local) || foreignID(local) != id {
				t.Errorf("%q became %q, and then %q", id, local, foreignID(local))
			}
		}
		if seen[messageID(id)] {
			t.Errorf("%q collides with an element of another message", id)
		}
		seen[messageID(id)], seen[messageID(id)+"-foot"] = true, true
	}
}

func TestRicherFieldsAreUsedWhereTheyFit(t *testing.T) {
	for extra, wantModel := range map[string]chat.Optional{
		`"model":"tiny","owner_id":"u1","handler_id":"u1"`: "tiny",
		`"model":"tiny","spent":{"cost":"1e999999999"}`:    "",
		`"model":{"name":"tiny"},"created_at":1700000000`:  "",
	} {
		var c conversation
		err := json.Unmarshal([]byte(`{"id":"c","seq":7,"status":"thinking","needs":"stuck",`+extra+`}`), &c)
		want := chat.Conversation{
			ID: "c", Seq: 7, ForkSeq: 7, Status: chat.Thinking, Needs: chat.NeedsUnstick, Concerns: chat.Concerns{Stuck: true}, Handler: chat.ByAI, Model: wantModel,
		}
		if err != nil || c.Conversation != want {
			t.Errorf("with %s: got %+v, %v", extra, c.Conversation, err)
		}
	}
	var m message
	err := json.Unmarshal([]byte(`{"id":"m","role":"user","text":"Hi","outcome":null,"parts":[{"type":"text","content":"Hi"}]}`), &m)
	if err != nil || m.Text() != "Hi" || m.Open() {
		t.Errorf("a message with parts of another shape: got %+v, %v", m, err)
	}
}

func TestFrameThatCannotBeAppliedKeepsItsSeq(t *testing.T) {
	for data, wantSeq := range map[string]int64{
		`{"seq":3,"type":"message"}`: 3, `{"seq":3,"type":"message","message":"text"}`: 3, `{"seq":3,"type":"ai_status","status":"asleep"}`: 3,
		`{"seq":3,"type":"conversation_update","deleted":["m"]}`: 3, `{"seq":3,"type":"message_update"}`: 3, `{"type":"ping"}`: 0, `ping`: 0,
	} {
		if frame, usable := decodeFrame([]byte(data)); usable || frame.Deleted || frame.Seq != wantSeq {
			t.Errorf("%s: got %+v, usable %v", data, frame, usable)
		}
	}
}
