// Package workspace holds what people set up once and reuse: projects, assistants and prompts. It is pure.
package workspace

import (
	"strings"

	"glassbox/internal/chat"
)

// Project groups conversations, and gives them instructions and tools.
type Project struct {
	ID           string   `json:"id"`
	OwnerID      string   `json:"owner_id"`
	Name         string   `json:"name"`
	Instructions string   `json:"instructions"`
	Tools        chat.Kit `json:"tools"`
	Pinned       bool     `json:"pinned"`
}

// Assistant is a way of answering, with a name.
type Assistant struct {
	ID      string `json:"id"`
	OwnerID string `json:"owner_id"`
	// OwnerName is set where the assistant was read to be shown.
	OwnerName string `json:"owner_name"`
	Name      string `json:"name"`
	// Handle is what follows the @ that calls it. It is in lower case and holds no space.
	Handle string `json:"handle"`
	// Avatar is an emoji, or a letter or two.
	Avatar       string `json:"avatar"`
	Instructions string `json:"instructions"`
	// Model is provider/model. Without one, Category routes it, and without that the message's own category.
	Model    string `json:"model"`
	Category string `json:"category"`
	Sampling
	Tools chat.Kit `json:"tools"`
	// Shared opens it to everyone. Supervised, which only an admin sets, opens its chats to operators.
	Shared     bool `json:"shared"`
	Supervised bool `json:"supervised"`
}

// Sampling holds the settings of a request. Each zero value leaves the choice to the model's own.
type Sampling struct {
	Temperature     *float64 `json:"temperature"`
	TopP            *float64 `json:"top_p"`
	MaxOutputTokens int      `json:"max_output_tokens"`
}

// Prompt is text to start a message from, with {{variables}} in it.
type Prompt struct {
	ID      string `json:"id"`
	OwnerID string `json:"owner_id"`
	Name    string `json:"name"`
	// Shortcut is what follows the / that inserts it. It is in lower case and holds no space.
	Shortcut string `json:"shortcut"`
	Text     string `json:"text"`
}

// Setting is what a person's turn is given besides its messages. What doesn't apply is zero.
type Setting struct {
	// Instructions are the person's own.
	Instructions string    `json:"instructions"`
	Project      Project   `json:"project"`
	Assistant    Assistant `json:"assistant"`
}

// System is the system prompt: the person's own instructions, then the project's, then the assistant's.
func (s Setting) System() string {
	var layers []string
	for _, layer := range []string{s.Instructions, s.Project.Instructions, s.Assistant.Instructions} {
		if layer = strings.TrimSpace(layer); layer != "" {
			layers = append(layers, layer)
		}
	}
	return strings.Join(layers, "\n\n")
}

// Mention is the handle that a message calls by starting with @, or empty.
func Mention(text string) string {
	handle, called := strings.CutPrefix(strings.TrimSpace(text), "@")
	if words := strings.Fields(handle[:min(len(handle), 256)]); called && len(words) > 0 && strings.HasPrefix(handle, words[0]) {
		return strings.ToLower(strings.ToValidUTF8(strings.TrimRight(words[0], ",.:;!?"), ""))
	}
	return ""
}
