package turn

import (
	"reflect"
	"strings"
	"testing"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
)

func said(role chat.Role, text string) *chat.Message {
	return &chat.Message{Role: role, Parts: []chat.Part{{Kind: chat.ReasoningPart, Text: "never sent"}, {Kind: chat.TextPart, Text: text}}}
}

func TestPromptAlternatesRoles(t *testing.T) {
	got := pastOf([]*chat.Message{
		said(chat.User, "One"), said(chat.Assistant, ""), said(chat.User, "Two"), said(chat.Assistant, "Half a wo"), said(chat.Assistant, "rd"),
	}, nil).prompt()
	want := []llm.Message{{Role: "user", Text: "One\n\nTwo"}, {Role: "assistant", Text: "Half a word"}, {Role: "user", Text: continueInstruction}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestDraftTitleIsOneShortLine(t *testing.T) {
	for text, want := range map[string]chat.Optional{
		"\n  Hello\r\nthere\x1b ": "Hello there",
		strings.Repeat("語", 100):  chat.Optional(strings.Repeat("語", 60) + "…"),
	} {
		if got := shortLine(text); got != want {
			t.Errorf("shortLine(%q) = %q, want %q", text, got, want)
		}
	}
}
