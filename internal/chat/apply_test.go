package chat

import (
	"encoding/json"
	"testing"
)

func TestApplyLeavesEarlierStatesAsTheyWere(t *testing.T) {
	start := Apply(State{}, Frame{Type: MessageFrame, Message: &Message{ID: "r"}}, Delta("r", "a", ""))
	one, other := Apply(start, Delta("r", "b", "")), Apply(start, Delta("r", "c", "hm"))
	one = Apply(one, Delta("r", "d", ""))
	got := [4]string{start.Messages[0].Text(), one.Messages[0].Text(), other.Messages[0].Text(), other.Messages[0].Reasoning()}
	if want := [4]string{"a", "abd", "ac", "hm"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClearedNeedSurvivesJSON(t *testing.T) {
	text, err := json.Marshal(Concerned(Concerns{}))
	if want := `{"type":"conversation_update","needs":null,"concerns":{}}`; err != nil || string(text) != want {
		t.Fatalf("got %s, %v; want %s", text, err, want)
	}
	var frame Frame
	if err := json.Unmarshal(text, &frame); err != nil {
		t.Fatal(err)
	}
	if got := Apply(State{Conversation: Conversation{Needs: NeedsUnstick, Title: "Kept"}}, frame).Conversation; got.Needs != "" || got.Title != "Kept" {
		t.Errorf("got %+v", got)
	}
}
