package turn

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
)

const (
	continueInstruction = "Your reply was cut off. Continue it from exactly where it stopped, without repeating anything."
	operatorPreface     = "[A human operator answered in your place:]\n"
	summaryPreface      = "The earlier part of this conversation, summarised:\n"
)

// past is what leads to a reply: perhaps a summary, and the messages after what that covers.
type past struct {
	summary  *chat.Summary
	messages []*chat.Message
	// files holds as much of the messages' attachments as allowance gives. Until they are read, only their names count.
	files     shares
	allowance *chat.Allowance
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

// Context rebuilds what a reply's model was sent from the reply's ancestors, root first, and
// reports whether that matches what was recorded at the time.
func (r *Runner) Context(ctx context.Context, ownerID string, ancestors []*chat.Message, reply *chat.Message) (messages []llm.Message, exact bool, err error) {
	if sent, err := r.sentWith(ctx, ownerID, reply); err != nil {
		return nil, false, err
	} else if sent != nil {
		return sent.Shown(), reply.Sent.Digest == sent.Digest(), nil
	}
	p := pastOf(ancestors, reply.Summary)
	if reply.Sent != nil && reply.Sent.Files != nil {
		p, err = r.readFiles(ctx, ownerID, p, *reply.Sent.Files, false)
	}
	messages = p.prompt()
	return messages, reply.Sent != nil && reply.Sent.Digest == digest(messages), err
}

func digest(messages []llm.Message) string {
	hash := sha256.New()
	for _, message := range messages {
		_, _ = fmt.Fprintf(hash, "%s %d\n%s", message.Role, len(message.Text), message.Text) // A hash never fails.
		for _, image := range message.Images {
			_, _ = fmt.Fprintf(hash, "image %s\n", image.ID)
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
	if p.summary != nil {
		messages = slices.Insert(messages, 0, llm.Message{Role: "system", Text: summaryPreface + p.summary.Text})
	}
	return messages
}

// dialogue leaves out replies without text and joins neighbours of one role, since many chat
// templates refuse roles that don't alternate.
func (p past) dialogue() []llm.Message {
	var messages []llm.Message
	var run strings.Builder
	for _, message := range p.messages {
		text, images := p.files.present(message)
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
			messages, run = append(messages, llm.Message{Role: role}), strings.Builder{}
		} else if message.Role != chat.Assistant {
			// A reply that follows a reply continues it, perhaps in the middle of a word.
			run.WriteString("\n\n")
		}
		run.WriteString(text)
		last := &messages[len(messages)-1]
		last.Text, last.Images = run.String(), append(last.Images, images...)
	}
	return messages
}

func (p past) tokens() int { return gateway.EstimateTokens(p.prompt()) }

// words is the tokens of all but what the files hold.
func (p past) words() int { return past{summary: p.summary, messages: p.messages}.tokens() }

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
