package turn

import (
	"context"
	"errors"
	"slices"
	"strings"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/citation"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
	"glassbox/internal/tools"
)

// maxExcerptTokens is the most that a model which cannot search is given of what its message finds.
const maxExcerptTokens = 6000

// sources is what one reply knows of the passages on its branch.
type sources struct {
	cites bool
	// earlier were retrieved for the replies before it. unrecalled holds those that it has not named so far.
	earlier    []chat.Source
	unrecalled map[int]chat.Source
	numbering  numbering
	// The ends of the output so far, where a citation may have begun.
	textEnd, reasoningEnd []byte
	// found is what the person's message finds, once a model has needed that.
	found *tools.Result
	// notes are those of the searches for the model being tried.
	notes []string
}

// readSources finds the passages that the reply may cite without retrieving them.
func (a *asker) readSources(ctx context.Context) error {
	s, history := &a.sources, a.job.history
	s.cites = len(a.job.setup.kit().Bases()) > 0 || slices.ContainsFunc(history, (*chat.Message).Cites)
	if !s.cites {
		return nil
	}
	if len(history) > 0 && history[0].ParentID != "" {
		if err := db.Persist(ctx, func() (err error) {
			s.earlier, err = a.runner.store.SourcesUpTo(ctx, a.job.lease, string(history[0].ParentID))
			return err
		}); err != nil {
			return err
		}
	}
	for _, message := range history {
		s.earlier = append(s.earlier, message.Sources()...)
	}
	s.unrecalled = map[int]chat.Source{}
	for _, source := range s.earlier {
		source.Earlier = true
		s.unrecalled[source.Number] = source
	}
	return nil
}

// renumber takes back the numbers of passages that went with a request which gave no output.
func (s *sources) renumber() {
	s.numbering = numbering{}
	for _, source := range s.earlier {
		s.numbering.add(source)
	}
}

// recall stores on the reply each earlier passage that its output names, ahead of that output.
func (a *asker) recall(delta llm.Delta) {
	s := &a.sources
	if len(s.unrecalled) == 0 {
		return
	}
	read := func(end []byte, fresh string) []byte {
		if end = append(end, fresh...); strings.ContainsAny(fresh, "]】］") {
			for found := range citation.In(end) {
				for _, number := range found.Numbers {
					if source, known := s.unrecalled[number]; known {
						delete(s.unrecalled, number)
						a.update(chat.Frame{Recalled: &source})
					}
				}
			}
		}
		return end[max(0, len(end)-citation.MaxBytes):]
	}
	s.textEnd, s.reasoningEnd = read(s.textEnd, delta.Text), read(s.reasoningEnd, delta.Reasoning)
}

// asReply runs work whose requests to providers are the reply's: in the ledger, and in the bill that it returns.
func (a *asker) asReply(ctx context.Context, work func(context.Context) tools.Result) (tools.Result, gateway.Bill) {
	ctx, tab := gateway.OpenTab(tools.WithOrigin(ctx, tools.Origin{TokenID: a.job.tokenID, ConversationID: a.job.lease.ConversationID, MessageID: a.reply.ID}))
	result := work(ctx)
	return result, tab.Bill()
}

// searchFor gives a model that cannot search the best passages for the person's last message.
func (a *asker) searchFor(ctx context.Context, p past) *chat.Excerpts {
	s := &a.sources
	if s.found == nil {
		asked := p.latest().messages
		if len(asked) == 0 || strings.TrimSpace(asked[0].Gist()) == "" {
			return nil
		}
		a.pulse.awaitTool(chat.OnTool, tools.SearchLabel)
		found, bill := a.asReply(ctx, func(ctx context.Context) tools.Result { return a.job.tools.Search(ctx, asked[0].Gist()) })
		s.found = &found
		a.earlier.Add(bill)
	}
	return a.excerpts(min(maxExcerptTokens, a.resultsRoom(p)))
}

func (a *asker) excerpts(tokens int) *chat.Excerpts {
	s := &a.sources
	s.notes = s.found.Notes
	if len(s.found.Passages) == 0 {
		return &chat.Excerpts{Text: s.found.Text}
	}
	s.renumber()
	given := s.numbering.give(s.found.Passages, tokens)
	if len(given.Sources) == 0 {
		s.notes = append(slices.Clip(s.notes), noRoomNote)
	}
	return &given
}

const noRoomNote = "The model's window had no room for the passages that were found."

// excerptTokens is how much of a past can go by giving fewer passages.
func (p past) excerptTokens() int {
	if p.excerpts == nil || len(p.excerpts.Sources) == 0 {
		return 0
	}
	return gateway.EstimateText(p.excerpts.Text)
}

// needsTools leaves out the search, which a model can do without.
func (j *job) needsTools() bool {
	return len(j.tools.Tools) > 1 || len(j.tools.Tools) == 1 && j.tools.Search == nil
}

// mayRefuseTools reports a model that nobody has said takes tools, and that can answer as well without.
func (a *asker) mayRefuseTools() bool {
	return a.route.Model.TakesTools == provider.Unknown && a.job.tools.Search != nil && !a.job.needsTools()
}

// refusesTools reports a failure that is for the offer of the search.
func (a *asker) refusesTools(answer gateway.Answer, err error) bool {
	failure, failed := errors.AsType[*llm.Error](err)
	if !failed || answer.Started || !a.offering || !a.mayRefuseTools() || failure.Code != llm.CodeRejected && failure.Code != llm.CodeProviderError {
		return false
	}
	message := strings.ToLower(failure.Message)
	return strings.Contains(message, "tool") || strings.Contains(message, "function")
}

// refusedTools reports whether the model's last reply on the branch had to do without the search.
func (a *asker) refusedTools() bool {
	for _, message := range slices.Backward(a.job.history) {
		if message.Outcome == chat.Complete && message.Provider == a.route.Model.Provider && message.Model == a.route.Model.Model {
			return message.Excerpts() != nil && a.mayRefuseTools()
		}
	}
	return false
}

// withNotes adds those that are not among the notes yet.
func withNotes(notes []string, more ...string) []string {
	notes = slices.Clip(notes)
	for _, note := range more {
		if note = chat.Clean(note); !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}
