package turn

import (
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
)

const continueInstruction = "Your reply was cut off. Continue it from exactly where it stopped, without repeating anything."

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
