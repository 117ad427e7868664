package turn

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

const maxKeyBytes = 255

// MaxCompared is how many models can answer one message side by side.
const MaxCompared = 4

// ErrKeyReused is in the error for a request whose key started another. Start returns that turn beside it.
var ErrKeyReused = errors.New("the key belongs to another request")

// Action is what a request adds to the tree.
type Action string

// The actions.
const (
	// Send adds the text under Target, by default the current leaf, and a reply to it.
	Send Action = "send"
	// Regenerate adds a sibling of the reply Target, or a reply to the person's message Target.
	Regenerate Action = "regenerate"
	// Edit adds the text as a sibling of the person's message Target, and a reply to it.
	Edit Action = "edit"
	// Continue adds a child to the unfinished reply Target.
	Continue Action = "continue"
	// Replace cuts off the latest reply, if it still runs, and adds a sibling. Operators can ask for it too.
	// Target, if set, is the leaf that they saw.
	Replace Action = "replace"
)

// Request asks for a turn.
type Request struct {
	Action Action
	// ConversationID is empty to start a conversation.
	ConversationID string
	Target         string
	// Shown says that Target is only the leaf that the page showed. Talk with an operator goes on
	// from the current leaf instead, so that messages that cross don't fork it.
	Shown bool
	Text  string
	// Attachments are the ids of the viewer's files that go with the text.
	Attachments []string `json:",omitempty"`
	// Category defaults to the conversation's last.
	Category string
	// Model is zero to follow the category.
	Model provider.Ref
	// Hint names a model to try ahead of the category's chain.
	Hint string `json:",omitempty"`
	// TokenID is that of the API token behind the request, if one is.
	TokenID string `json:"-"`
	// Tools are picked for this message. KeepTools, if set, become those picked for the whole conversation.
	Tools     chat.Kit             `json:",omitempty"`
	KeepTools chat.Field[chat.Kit] `json:",omitzero"`
	// ProjectID and AssistantID apply to a new conversation.
	ProjectID, AssistantID string `json:",omitempty"`
	// Rivals each answer too, beside Model.
	Rivals []provider.Ref
	// Supervised opens the conversation to operators. False never closes one.
	Supervised bool
	// Key, if given, makes a repeat of this request return the same turn.
	Key string `json:"-"`
}

func (req Request) validate() error {
	switch {
	case len(req.Key) > maxKeyBytes || req.Key != chat.Clean(req.Key):
		return problem.Invalid("Idempotency-Key", "The Idempotency-Key must be UTF-8 text of at most %d bytes.", maxKeyBytes)
	case len(req.Rivals) >= MaxCompared:
		return problem.Invalid("compare", "Up to %d models can be compared.", MaxCompared)
	case req.Action != Send && req.Action != Edit:
		return nil
	case len(req.Text) > chat.MaxMessageBytes:
		return &problem.Error{Code: problem.TooLarge, Field: "message", Message: "The message is over the limit of 1 MB. Shorten it, or send it in parts."}
	case len(req.Attachments) > chat.MaxAttachments:
		return problem.Invalid("attachments", "A message can have up to ten files.")
	case len(slices.Compact(slices.Sorted(slices.Values(req.Attachments)))) < len(req.Attachments):
		return problem.Invalid("attachments", "A file is attached twice.")
	case strings.TrimSpace(req.Text) == "" && len(req.Attachments) == 0:
		return problem.Invalid("message", "The message is empty. Write something to send.")
	}
	return nil
}

func (req Request) digest() []byte {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(req) // Strings and booleans always encode.
	return hash.Sum(nil)
}

// Start stores the request and runs its turn in the background. When it fails, nothing is stored.
// Where a person has taken over, the turn has no replies.
func (r *Runner) Start(ctx context.Context, viewer chat.Viewer, req Request) (chat.Turn, error) {
	if err := req.validate(); err != nil {
		return chat.Turn{}, err
	}
	if err := r.admit(); err != nil {
		return chat.Turn{}, err
	}
	var started job
	err := r.starting.pass(ctx, func() (err error) {
		started, err = r.begin(ctx, viewer, req)
		return err
	})
	if r.launch(started, err); err == nil {
		return started.turn, nil
	} else if req.Key == "" {
		return chat.Turn{}, err
	}
	original, err := r.original(ctx, viewer, req.Key, err)
	switch {
	case err != nil:
		return chat.Turn{}, err
	case !bytes.Equal(original.Digest, req.digest()):
		return original, &problem.Error{Code: problem.BadRequest, Message: "This Idempotency-Key was used with a different request.", Cause: ErrKeyReused}
	}
	return original, nil
}

// original finds the turn that a refused request repeats: whatever stood in the way, that gets its first answer.
// The refusal stands only if there is known to be none.
func (r *Runner) original(ctx context.Context, viewer chat.Viewer, key string, refusal error) (chat.Turn, error) {
	turn, err := r.store.TurnByKey(ctx, viewer, key)
	if err != nil && !problem.Is(err, problem.Unavailable) {
		err = refusal
	}
	return turn, err
}

// launch runs an admitted job, given how storing it ended.
func (r *Runner) launch(j job, err error) {
	switch {
	case j.written && err == nil:
		go r.run(j)
	case j.written && problem.Is(err, problem.Unavailable):
		go r.runIfStored(j)
	default:
		r.releaseHolds(j)
		r.busy.Done()
	}
}

func (r *Runner) begin(ctx context.Context, viewer chat.Viewer, req Request) (job, error) {
	j := job{turn: chat.Turn{ID: chatdb.NewID(), Key: req.Key}, tokenID: req.TokenID}
	if req.Key != "" {
		j.turn.Digest = req.digest()
	}
	var err error
	if j.setup, err = r.setUp(ctx, viewer, req); err != nil {
		return j, err
	}
	ask := gateway.Ask{UserID: j.setup.ownerID, Category: j.setup.category, Hint: req.Hint}
	if assistant := j.setup.Assistant; req.Hint == "" && assistant.Model != "" {
		ask.Hint, ask.HintedBy = assistant.Model, "The assistant "+assistant.Name
	}
	for _, model := range append([]provider.Ref{req.Model}, req.Rivals...) {
		ask.Picked = model
		plan, err := r.catalog.Plan(ctx, ask)
		if err != nil {
			return j, err
		}
		route := plan.Routes[0]
		message := &chat.Message{ID: chatdb.NewID(), Role: chat.Assistant, Details: chat.Details{Assistant: j.setup.persona(), Compared: len(req.Rivals) > 0, Route: chat.Route{
			Category: ask.Category, Provider: route.Model.Provider, Model: route.Model.Model, Picked: !model.IsZero(), Pick: model.String(), Why: route.Why,
		}}}
		j.replies, j.turn.ReplyIDs = append(j.replies, &reply{Message: message, plan: plan}), append(j.turn.ReplyIDs, message.ID)
	}
	write := func(tx *chatdb.Tx) error {
		if err := j.open(ctx, tx, viewer, req); err != nil {
			return err
		}
		return r.allow(ctx, tx, &j, req.Action != Replace)
	}
	switch {
	case req.ConversationID == "":
		err = r.publish(r.store.Create(ctx, viewer, write))
	case req.Action == Replace:
		err = r.oversee(ctx, viewer, req.ConversationID, write)
	default:
		err = r.publish(r.store.Change(ctx, viewer, req.ConversationID, write))
	}
	return j, err
}

// sidePlan is the plan for work about a reply, like its title. Someone who picked a model has chosen who reads their text.
func (r *Runner) sidePlan(ctx context.Context, ownerID, category string, reply *chat.Message) (gateway.Plan, error) {
	ask, answering := gateway.Ask{UserID: ownerID, Category: category}, provider.Ref{Provider: reply.Provider, Model: reply.Model}
	if reply.Picked {
		ask.Picked = answering
	}
	plan, err := r.catalog.Plan(ctx, ask)
	if problem.Is(err, problem.Unavailable) && !reply.Picked {
		// The category has no model of its own.
		ask.Picked = answering
		return r.catalog.Plan(ctx, ask)
	}
	return plan, err
}
