// Package chatview renders conversations. Each component serves both the page and its live fragment.
package chatview

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"glassbox/internal/artifact"
	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/views/artifactview"
	"glassbox/views/ui"
)

// Scope is all that a shared fragment may depend on besides its conversation.
type Scope struct {
	Paths paths.Paths
	// Watching says that the transcript is on the dashboard, where it offers none of its owner's actions.
	Watching bool
	// Source is the dashboard's source= parameter, which its links must keep.
	Source string
	// Direct says that the transcript is on the direct page, whose own script asks for replies.
	Direct bool
	// Run, with Watching, is the agent run on whose page the transcript is. Its owner answers tool requests there.
	Run string
}

// decides reports whether the viewer can answer a tool's request.
func (s Scope) decides() bool { return !s.Watching || s.Run != "" }

func (s Scope) noun() string {
	if s.Run != "" {
		return "run"
	}
	return "conversation"
}

func (s Scope) decisionURL(permissionID, decision string) string {
	if s.Run != "" {
		return s.Paths.To("/runs/"+s.Run+"/permissions/"+permissionID, "decision", decision)
	}
	return s.Paths.To("/permissions/"+permissionID, "decision", decision)
}

// branchURL opens the branch that holds a message, at that message.
func (s Scope) branchURL(conversationID, messageID string) string {
	if s.Watching {
		return s.Paths.To("/dashboard", "source", s.Source, "c", conversationID, "leaf", messageID) + "#" + ArticleID(messageID)
	}
	return s.Paths.To("/c/"+conversationID, "leaf", messageID) + "#" + ArticleID(messageID)
}

// MessagesID is the id of the element that holds the articles.
const MessagesID = "messages"

// ArticleID is the id of a message's article.
func ArticleID(messageID string) string { return "m-" + messageID }

// PartsID is the id of the element that holds a message's parts.
func PartsID(messageID string) string { return ArticleID(messageID) + "-parts" }

// PartID is the id of the element that holds one part's markdown.
func PartID(messageID string, index int) string {
	return ArticleID(messageID) + "-p" + strconv.Itoa(index)
}

// FooterID is the id of a message's footer.
func FooterID(messageID string) string { return ArticleID(messageID) + "-foot" }

// Message is a message in its place on a branch.
type Message struct {
	*chat.Message
	// HTML is the rendered markdown of each part of a reply.
	HTML []string
	// Cited is known once a reply has ended.
	Cited Cited
	place
}

type place struct {
	scope          Scope
	conversationID string
	owner          string
	// leaf says that nothing follows it, and beside that it stands in a comparison, of which tip is the one in use.
	leaf, beside, tip bool
	// ofRun says that it is in the record of an agent's run, which cannot be changed.
	ofRun bool
	// position counts from 1 among siblings, of which there are count.
	position, count int
	previous, next  string
}

// MessageAt describes the branch's message at an index.
func MessageAt(scope Scope, branch chat.Branch, index int) Message {
	m := Message{Message: branch.Messages[index], place: place{
		scope: scope, conversationID: branch.Conversation.ID, owner: cmp.Or(string(branch.Conversation.Application), branch.Conversation.OwnerName),
		beside: branch.StandsBeside(index), ofRun: branch.Conversation.RunID != "",
	}}
	m.tip = m.ID == branch.Tip
	m.leaf = m.tip || m.beside
	siblings := branch.Siblings[m.ID]
	m.position, m.count = slices.Index(siblings, m.ID)+1, len(siblings)
	if m.position > 1 {
		m.previous = siblings[m.position-2]
	}
	if m.position < m.count {
		m.next = siblings[m.position]
	}
	return m
}

// SameFooter reports whether two states of a message have the same footer.
func (m Message) SameFooter(other Message) bool {
	return m.place == other.place && m.Outcome == other.Outcome && len(m.Retries) == len(other.Retries) && len(m.Failovers) == len(other.Failovers) && m.Route == other.Route &&
		m.Summary == other.Summary && m.excerpts() == other.excerpts() && slices.Equal(m.fileNotes(), other.fileNotes())
}

func (m Message) partHTML(index int) string {
	if index < len(m.HTML) {
		return m.HTML[index]
	}
	return ""
}

func (m Message) speaker() string {
	switch {
	case m.Role == chat.Operator:
		return cmp.Or(m.Author, "Someone") + " (operator)"
	case m.Assistant != nil && !m.beside:
		return strings.TrimSpace(m.Assistant.Avatar + " " + m.Assistant.Name)
	case m.beside:
		return m.Provider + " / " + m.Model
	case m.Role != chat.User:
		return "Assistant"
	case m.ofRun:
		return "Instructions"
	case m.scope.Watching:
		return cmp.Or(m.owner, "User")
	}
	return "You"
}

func (m Message) number() string { return strconv.Itoa(m.Depth + 1) }

// switcherID is the same for all siblings, so that the focus can stay on it.
func (m Message) switcherID() string { return "v-" + string(m.ParentID) }

func (m Message) headingID() string { return ArticleID(m.ID) + "-head" }

func (m Message) url(action string, query ...string) string {
	return m.scope.Paths.To("/c/"+m.conversationID+"/messages/"+m.ID+"/"+action, query...)
}

// rerunURL carries the reply's own route, which the composer's choice overrides where scripts run.
func (m Message) rerunURL(action string) string {
	if m.Direct {
		// The instance has neither its model nor its category.
		return m.url(action)
	}
	return m.url(action, "model", m.Pick, "category", m.Category)
}

// directURL is empty unless the ordinary chat page shows the message, as the direct reply that ends its branch.
func (m Message) directURL() string {
	if !m.Direct || !m.leaf || m.scope.Direct || m.scope.Watching {
		return ""
	}
	return m.scope.Paths.To("/direct", "c", m.conversationID, "leaf", m.ID)
}

// receiptURL is empty for another source's reply, whose ledger is not here.
func (m Message) receiptURL() string {
	switch {
	case m.Role != chat.Assistant || m.scope.Source != "":
		return ""
	case m.scope.Watching:
		return m.url("receipt")
	}
	return m.scope.Paths.To("/c/"+m.conversationID, "receipt", m.ID)
}

// artifactPlace is the side panel, unless the page has none or the message is not on the branch that it would read.
func (m Message) artifactPlace() artifactview.Place {
	place := artifactview.Place{Paths: m.scope.Paths, ConversationID: m.conversationID}
	if m.scope.Watching || m.scope.Direct || m.beside && !m.tip {
		place.Alone, place.Leaf = true, m.ID
	}
	return place
}

// linksUnderCalls reports whether a call can link to its artifact knowing only its own message, as a live one must.
func (m Message) linksUnderCalls() bool { return !m.scope.Watching && !m.scope.Direct && !m.Compared }

// footerArtifacts are those that have no link further up.
func (m Message) footerArtifacts() []artifact.Version {
	if m.linksUnderCalls() {
		return artifact.Diagrams(m.Message)
	}
	return artifact.In(m.Message)
}

func (m Message) canContinue() bool {
	return m.leaf && m.Outcome != chat.Complete && (m.Outcome != chat.Errored || len(m.Parts) > 0)
}

// verdict words an ending that isn't complete.
func (m Message) verdict() (tone ui.Tone, label, reason string) {
	switch m.Outcome {
	case chat.Errored:
		if m.Error != nil {
			reason = m.Error.Message
		}
		return ui.Danger, "Failed", reason
	case chat.Interrupted:
		return ui.Warning, "Interrupted", m.Reason
	case chat.Stopped:
		return ui.Info, "Stopped", m.Reason
	}
	return ui.Warning, "Incomplete", m.Reason
}

// facts are what stands under a reply. What isn't known says so.
func (m Message) facts() []string {
	var facts []string
	if m.Model != "" && !m.beside {
		facts = append(facts, m.Provider+" / "+m.Model)
	}
	if m.Direct {
		facts = append(facts, "direct, self-reported")
	}
	if m.Open() || m.Model == "" {
		return facts
	}
	tokens, cost := "tokens unknown", "cost unknown"
	if u := m.Usage; u != nil {
		tokens = fmt.Sprintf("%d in, %d out", u.Input, u.Output)
		if cached := u.CacheRead + u.CacheWrite; cached > 0 {
			tokens += fmt.Sprintf(", %d cached", cached)
		}
		tokens = "tokens: " + tokens
	}
	if m.Cost != nil {
		cost = ui.Dollars(*m.Cost)
	}
	facts = append(facts, tokens, cost)
	// When an interrupted reply really ended is not known.
	if !m.CreatedAt.IsZero() && !m.EndedAt.IsZero() && m.Outcome != chat.Interrupted {
		facts = append(facts, ui.Duration(m.EndedAt.Sub(m.CreatedAt)))
	}
	return facts
}

func summaryLabel(summary *chat.Summary) string {
	return fmt.Sprintf("Messages 1 to %d were summarised for the model", summary.Covers)
}

// SetbackText says what went wrong on the way to a reply.
func SetbackText(setback chat.Setback) string {
	if f := setback.Failover; f != nil {
		return fmt.Sprintf("Passed over %s / %s for %s / %s: %s", f.FromProvider, f.FromModel, f.ToProvider, f.ToModel, f.Reason)
	}
	retry := setback.Retry
	if retry.BackoffMS == 0 {
		return fmt.Sprintf("Attempt %d failed: %s", retry.Attempt, retry.Reason)
	}
	return fmt.Sprintf("Attempt %d failed: %s Retry after %s.", retry.Attempt, retry.Reason, ui.Duration(time.Duration(retry.BackoffMS)*time.Millisecond))
}
