package corpus

import (
	"fmt"
	"time"
)

// State is how far a document has come.
type State string

// The states, in the order in which a document meets them.
const (
	Queued  State = "queued"
	Reading State = "reading"
	// Embedding is the making of its vectors. It is already found by its words, unless it is a replacement.
	Embedding State = "embedding"
	// Waiting is Embedding held up by the provider or a budget. It tries again by itself.
	Waiting   State = "waiting"
	Ready     State = "ready"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Busy reports whether a document in this state will move on by itself. Only such a one can be cancelled.
func (s State) Busy() bool { return s != Ready && s != Failed && s != Cancelled }

// CanRetry reports whether trying again now may help.
func (s State) CanRetry() bool { return s == Waiting || s == Failed || s == Cancelled }

// Status is the state as the API gives it: indexing, ready or failed.
func (s State) Status() string {
	switch {
	case s.Busy():
		return "indexing"
	case s == Ready:
		return "ready"
	}
	return "failed"
}

// Document is one file of a base. Its content never changes: a replacement is another document.
type Document struct {
	ID     string `json:"id"`
	BaseID string `json:"base_id"`
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	// MediaType and Pages are known once it has been read. Pages is 0 where the format has none.
	MediaType string `json:"media_type"`
	Pages     int    `json:"pages"`
	State     State  `json:"state"`
	// Reason says, in whole sentences, why it is Failed or Waiting.
	Reason string `json:"reason"`
	// Note is what its reader had to say, such as that some pages hold no text.
	Note string `json:"note"`
	// Embedded counts those of its Passages that have been through the model, and Refused those that it would not take.
	Passages int `json:"passages"`
	Embedded int `json:"embedded"`
	Refused  int `json:"refused"`
	// Replaces is the id of the document that serves until this one is ready, and is then deleted.
	Replaces  string    `json:"replaces"`
	CreatedAt time.Time `json:"created_at"`
}

// Detail is all that a person should know beyond the state's name, in whole sentences. It may be empty.
func (d Document) Detail() string {
	var detail string
	add := func(sentence string) {
		if detail != "" && sentence != "" {
			detail += " "
		}
		detail += sentence
	}
	switch {
	case d.State == Waiting && d.Replaces == "":
		add("It is found by its words alone until its embeddings can be made.")
	case d.State == Waiting:
		add("Its embeddings cannot be made for now.")
	case d.State == Cancelled:
		add("Its indexing was cancelled, so it is not searched.")
	}
	add(d.Reason)
	if d.Replaces != "" {
		add("The earlier version is still the one that is searched.")
	}
	if d.Refused > 0 {
		add(fmt.Sprintf("The embedding model refused %d of its %d passages, which are found by their words alone.", d.Refused, d.Passages))
	}
	add(d.Note)
	return detail
}

// Pick narrows a list of documents. Its zero value takes them all.
type Pick struct {
	// Status is one that State.Status gives.
	Status     string
	Skip, Most int
}

// Upload is a file on its way into a base.
type Upload struct {
	BaseID, Name string
	Data         []byte
	// Replaces names the document that it replaces. Left empty, that is the one with the same name, if there is one.
	Replaces string
	// TokenID is the API token that sent it, if one did. Its budget then applies too.
	TokenID string
}

// Added is what became of an upload.
type Added struct {
	Document
	// Duplicate says that the base already held these bytes, as this document, whose name may be another.
	Duplicate bool
}

// File is a document as it was uploaded. Its MediaType is never one that a browser would run.
type File struct {
	Name, MediaType string
	Data            []byte
}
