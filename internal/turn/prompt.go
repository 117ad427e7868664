package turn

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
)

const (
	continueInstruction = "Your reply was cut off. Continue it from exactly where it stopped, without repeating anything."
	operatorPreface     = "[A human operator answered in your place:]\n"
)

// Context rebuilds what a reply's model was sent from the reply's ancestors, root first, and
// reports whether that matches what was recorded at the time.
func Context(ancestors []*chat.Message, reply *chat.Message) (messages []llm.Message, exact bool) {
	messages = prompt(ancestors)
	return messages, reply.Sent != nil && reply.Sent.Digest == digest(messages)
}

func digest(messages []llm.Message) string {
	hash := sha256.New()
	for _, message := range messages {
		_, _ = fmt.Fprintf(hash, "%s %d\n%s", message.Role, len(message.Text), message.Text) // A hash never fails.
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// prompt turns a path into the model's context. Replies without text are left out and neighbours
// of one role are joined, since many chat templates refuse roles that don't alternate.
func prompt(path []*chat.Message) []llm.Message {
	var messages []llm.Message
	var run []string
	for _, message := range path {
		text := message.Text()
		if text == "" {
			continue
		}
		role := "assistant"
		if message.Role == chat.User {
			role = "user"
		} else if message.Role == chat.Operator {
			text = operatorPreface + text
		}
		if len(messages) == 0 || messages[len(messages)-1].Role != role {
			messages, run = append(messages, llm.Message{Role: role}), nil
		} else if message.Role != chat.Assistant {
			// A reply that follows a reply continues it, perhaps in the middle of a word.
			run = append(run, "\n\n")
		}
		run = append(run, text)
		messages[len(messages)-1].Text = strings.Join(run, "")
	}
	if len(messages) > 0 && messages[len(messages)-1].Role == "assistant" {
		messages = append(messages, llm.Message{Role: "user", Text: continueInstruction})
	}
	return messages
}
