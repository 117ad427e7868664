package turn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
)

const (
	continueInstruction = "Your reply was cut off. Continue it from exactly where it stopped, without repeating anything."
	summaryPreface      = "The earlier part of this conversation, summarised:\n"
)

// preamble is what a model is given ahead of the messages. A conversation stores each once.
type preamble struct {
	System string     `json:"system,omitempty"`
	Tools  []llm.Tool `json:"tools,omitempty"`
}

// encode gives its stored form and the digest of that, both empty if it is.
func (p preamble) encode() (digest, text string, err error) {
	if p.System == "" && len(p.Tools) == 0 {
		return "", "", nil
	}
	encoded, err := json.Marshal(p)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:12]), string(encoded), err
}

// past is what leads to a reply: perhaps a summary, and the messages after what that covers.
type past struct {
	preamble
	summary  *chat.Summary
	messages []*chat.Message
	// files holds as much of the messages' attachments as allowance gives. Until they are read, only their names count.
	files     shares
	allowance *chat.Allowance
	// excerpts go ahead of the person's last message.
	excerpts *chat.Excerpts
}

// pastOf applies the widest summary on a path, or the given one if that is wider.
func pastOf(path []*chat.Message, summary *chat.Summary) past {
	for _, message := range path {
		if message.Summary != nil && (summary == nil || message.Summary.Covers > summary.Covers) {
			summary = message.Summary
		}
	}
	for summary != nil && len(path) > 0 && path[0].Depth < summary.Covers {
		path = path[1:]
	}
	return past{summary: summary, messages: path}
}

// after is the past with a summary in place of what that covers.
func (p past) after(summary *chat.Summary) past {
	shorter := pastOf(p.messages, cmp.Or(summary, p.summary))
	shorter.preamble, shorter.excerpts = p.preamble, p.excerpts
	return shorter
}

// withSteps is the past with what the reply itself has done so far, if anything.
func (p past) withSteps(reply *chat.Message, parts []chat.Part) past {
	if len(parts) > 0 {
		p.messages = append(slices.Clip(p.messages), &chat.Message{Role: chat.Assistant, Depth: reply.Depth, Parts: parts})
	}
	return p
}

// Given is what a reply's model was sent with its last request.
type Given struct {
	Messages []llm.Message
	Tools    []llm.Tool
	// Exact says that it matches what was recorded at the time.
	Exact bool
}

// Context rebuilds that from the reply's ancestors, root first.
func (r *Runner) Context(ctx context.Context, c chat.Conversation, ancestors []*chat.Message, reply *chat.Message) (given Given, err error) {
	if reply.Sent == nil {
		return given, nil
	}
	if sent, err := r.sentWith(ctx, c.OwnerID, reply); err != nil {
		return given, err
	} else if sent != nil {
		return Given{Messages: sent.Shown(), Exact: reply.Sent.Digest == sent.Digest()}, nil
	}
	if c.RunID != "" {
		// A step is given its own prompt alone.
		ancestors = ancestors[max(0, len(ancestors)-1):]
	}
	p := pastOf(ancestors, reply.Summary).withSteps(reply, reply.Parts[:max(0, min(reply.Sent.Parts, len(reply.Parts)))])
	if p.excerpts = reply.Sent.Excerpts; reply.Sent.Preamble != "" {
		stored, err := r.store.Preamble(ctx, c.ID, reply.Sent.Preamble)
		if err == nil && stored != "" {
			err = json.Unmarshal([]byte(stored), &p.preamble)
		}
		if err != nil {
			return given, err
		}
	}
	if reply.Sent.Files != nil {
		p, err = r.readFiles(ctx, c.OwnerID, p, *reply.Sent.Files, false)
	}
	given = Given{Messages: p.prompt(), Tools: p.Tools}
	given.Exact = reply.Sent.Digest == digest(given.Messages)
	return given, err
}

func digest(messages []llm.Message) string {
	hash := sha256.New()
	for _, message := range messages {
		_, _ = fmt.Fprintf(hash, "%s %d\n%s", message.Role, len(message.Text), message.Text) // A hash never fails.
		for _, image := range message.Images {
			_, _ = fmt.Fprintf(hash, "image %s\n", image.ID)
		}
		for _, call := range message.ToolCalls {
			_, _ = fmt.Fprintf(hash, "call %s %s %s\n", call.ID, call.Name, call.Arguments)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// prompt is the model's context.
func (p past) prompt() []llm.Message {
	messages := p.dialogue()
	if len(messages) > 0 && messages[len(messages)-1].Role == "assistant" {
		messages = append(messages, llm.Message{Role: "user", Text: continueInstruction})
	}
	system := p.System
	if p.summary != nil {
		system = strings.TrimSpace(system + "\n\n" + summaryPreface + p.summary.Text)
	}
	if system != "" {
		messages = slices.Insert(messages, 0, llm.Message{Role: "system", Text: system})
	}
	return messages
}

func (p past) tokens() int {
	tokens := gateway.EstimateTokens(p.prompt())
	for _, tool := range p.Tools {
		tokens += gateway.EstimateTool(tool)
	}
	return tokens
}

// words is the tokens of all but what the files hold.
func (p past) words() int {
	return past{preamble: p.preamble, summary: p.summary, messages: p.messages, excerpts: p.excerpts}.tokens()
}

// latest is the part that no compaction takes: the person's last message, and what follows it.
func (p past) latest() past { return past{messages: p.messages[p.keepFrom(0):]} }

func (p past) onlyLatest() bool { return p.keepFrom(0) == 0 }

// keepFrom is the index of the earliest message of the person's from which the rest fits so many
// tokens, or else of their last.
func (p past) keepFrom(tokens int) int {
	from := -1
	for i, message := range slices.Backward(p.messages) {
		if tokens -= (past{messages: p.messages[i : i+1]}).size(); tokens < 0 && from >= 0 {
			break
		} else if message.Role == chat.User {
			from = i
		}
	}
	return max(from, 0)
}

func (p past) size() int { return gateway.EstimateTokens(p.dialogue()) }
