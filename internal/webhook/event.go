package webhook

import (
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"glassbox/internal/chat"
	"glassbox/internal/paths"
)

// maxAttempts spans a little over an hour, as the pause doubles from one second.
const maxAttempts = 13

// Event is the body of a post, and the arguments of the job that delivers it.
// It holds only what an operator may see of a private conversation.
type Event struct {
	// ID is the same in every attempt.
	ID string `json:"id"`
	// Type is "needs_person" or "test".
	Type           string        `json:"type"`
	At             time.Time     `json:"at"`
	ConversationID chat.Optional `json:"conversation_id"`
	Needs          chat.Need     `json:"needs"`
	Status         chat.Optional `json:"status"`
	Model          chat.Optional `json:"model"`
	ErrorCode      chat.Optional `json:"error_code"`
	OwnerEmail     chat.Optional `json:"owner_email"`
	URL            string        `json:"url"`
	// Text is for chat tools to show. Each has its own markup and mentions, and no escaping suits
	// them all, so it holds nothing that a user chose, not even their name or email.
	Text string `json:"text"`
}

// Kind names the job.
func (Event) Kind() string { return "webhook" }

// InsertOpts limits the job's attempts.
func (Event) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: maxAttempts} }

func needEvent(site paths.Paths, c chat.Conversation, ownerEmail string) Event {
	link := site.Absolute("/dashboard", "c", c.ID)
	return Event{
		ID: uuid.NewString(), Type: "needs_person", At: chat.Now(),
		ConversationID: chat.Optional(c.ID), Needs: c.Needs, Status: chat.Optional(c.Status),
		Model: c.Model, ErrorCode: c.ErrorCode, OwnerEmail: chat.Optional(ownerEmail),
		URL: link, Text: "Glassbox: " + needWords(c.Needs) + ". " + link,
	}
}

func testEvent(site paths.Paths) Event {
	link := site.Absolute("/dashboard")
	return Event{ID: uuid.NewString(), Type: "test", At: chat.Now(), URL: link, Text: "Glassbox: this is a test of the webhook. " + link}
}

func needWords(need chat.Need) string {
	switch need {
	case chat.NeedsApproval:
		return "a tool call is waiting for approval"
	case chat.NeedsUnstick:
		return "the AI may be stuck"
	case chat.NeedsHuman:
		return "someone asked for a human"
	case chat.NeedsRepair:
		return "a reply failed"
	}
	return "a conversation needs a person"
}
