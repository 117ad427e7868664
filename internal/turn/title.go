package turn

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
)

const (
	titleInstruction = "Write a title of at most six words for this conversation, in its language. Answer with the title alone."
	titleRunes       = 60
	titleExcerpt     = 600
	// Room for a model that reasons before it answers.
	titleTokens  = 400
	titleTimeout = time.Minute
)

// draftTitle names a conversation by its first words until a model gives it a title.
func draftTitle(first *chat.Message) chat.Optional { return shortLine(first.Gist()) }

func words(text string) []string {
	return strings.FieldsFunc(chat.Clean(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

func shortLine(text string) chat.Optional {
	line := strings.Join(words(firstRunes(strings.TrimSpace(text), 4*titleRunes)), " ")
	if short := firstRunes(line, titleRunes); short != line {
		return chat.Optional(short + "…")
	}
	return chat.Optional(line)
}

func firstRunes(text string, count int) string {
	for offset := range text {
		if count--; count < 0 {
			return text[:offset]
		}
	}
	return text
}

// title replaces the draft title after the first reply on a path. If the model gives none, the draft stays.
func (r *Runner) title(conversation chat.Conversation, tokenID string, path []*chat.Message) {
	first, reply := path[0], path[len(path)-1]
	answeredBefore := slices.ContainsFunc(path[:len(path)-1], func(m *chat.Message) bool {
		return m.Role == chat.Assistant && m.Outcome == chat.Complete
	})
	if answeredBefore || first.Depth > 0 || reply.Text() == "" || conversation.Title != draftTitle(first) {
		return
	}
	ctx, cancel := context.WithTimeout(r.working, titleTimeout)
	defer cancel()
	title, err := r.askTitle(ctx, conversation, tokenID, first, reply)
	if err == nil && title != "" {
		err = r.publish(r.store.Change(ctx, chat.Viewer{ID: conversation.OwnerID}, conversation.ID, func(tx *chatdb.Tx) error {
			if tx.Conversation.Title == conversation.Title {
				tx.Write(chat.Update(chat.Change{Title: chat.To(title)}))
			}
			return nil
		}))
	}
	if err != nil {
		// The error itself can quote the provider, and so the conversation. The ledger has its code.
		r.log.Debug("a conversation keeps its draft title", "conversation", conversation.ID)
	}
}

func (r *Runner) askTitle(ctx context.Context, conversation chat.Conversation, tokenID string, first, reply *chat.Message) (chat.Optional, error) {
	if err := r.titles.Wait(ctx); err != nil {
		return "", err
	}
	plan, err := r.sidePlan(ctx, conversation.OwnerID, "mini", reply)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	answer, err := r.gateway.Ask(ctx, plan, gateway.Call{
		UserID: conversation.OwnerID, TokenID: tokenID, ConversationID: conversation.ID,
		Purpose: ledger.PurposeTitle, Category: "mini", MaxOutputTokens: titleTokens,
		Messages: []llm.Message{
			{Role: "system", Text: titleInstruction},
			{Role: "user", Text: "User: " + firstRunes(first.Gist(), titleExcerpt) + "\n\nAssistant: " + firstRunes(reply.Text(), titleExcerpt)},
		},
	}, gateway.Observer{Delta: func(delta llm.Delta) { text.WriteString(firstRunes(delta.Text, titleExcerpt-text.Len())) }})
	if err != nil || answer.Incomplete != "" || answer.Abandoned {
		return "", err
	}
	line, _, _ := strings.Cut(strings.TrimSpace(text.String()), "\n")
	return shortLine(strings.Trim(line, "\"'“”*#`. \r")), nil
}
