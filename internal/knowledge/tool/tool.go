// Package tool lets a model search the knowledge bases that are attached to its chat.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/corpus"
	"glassbox/internal/knowledge"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
)

const (
	name = "search_knowledge"
	// hits is how many passages one search gives at most.
	hits = 8
	// Every request holds the description, so past these sizes it gives only names, and then only a count.
	describedBytes, namedBytes = 600, 3000

	schema = `{"type":"object","required":["query"],"properties":{` +
		`"query":{"type":"string","description":"A question or some key words, in the documents' language."}}}`
)

// Library offers the knowledge bases to a tools.Box.
type Library struct{ Service *knowledge.Service }

// Bases lists those that a user may read.
func (l Library) Bases(ctx context.Context, userID string) (sets []tools.Toolset, err error) {
	bases, err := l.Service.Bases(ctx, userID)
	for _, base := range bases {
		about := count(base.Documents, "document")
		if base.OwnerID != userID {
			about += ", shared by " + base.OwnerName
		}
		sets = append(sets, tools.Toolset{Key: chat.BaseKey(base.ID), Name: base.Name, About: about, Knowledge: true})
	}
	return sets, err
}

// Open gives one tool for all of the bases that the user may read, if there are any.
func (l Library) Open(ctx context.Context, userID string, ids []string) (open tools.Open) {
	s := search{l.Service, userID, ids}
	bases, notes, err := s.readable(ctx)
	if err != nil {
		return tools.Open{Notes: []string{"The knowledge bases were left out. " + problem.From(err).Message}}
	} else if len(bases) == 0 {
		return tools.Open{Notes: notes}
	}
	return tools.Open{Notes: notes, Search: s.find, Tools: []tools.Tool{{
		Key: "knowledge/" + name, Name: name, Label: tools.SearchLabel, Description: describe(bases),
		Schema: json.RawMessage(schema), Harmless: true, Run: s.run,
	}}}
}

func describe(bases []corpus.Base) string {
	var text strings.Builder
	text.WriteString("Searches the user's documents, and gives numbered passages. Search before you answer anything that they may cover, " +
		"and again in other words if need be. Cite each passage that you use by its number, like [1]. It searches these knowledge bases:")
	start := text.Len()
	for i, base := range bases {
		if text.Len()-start > namedBytes {
			fmt.Fprintf(&text, "\n- and %d more", len(bases)-i)
			break
		}
		if fmt.Fprintf(&text, "\n- %q", base.Name); base.Description != "" && text.Len()-start < describedBytes {
			fmt.Fprintf(&text, ", described as %.200q", base.Description)
		}
	}
	return text.String()
}

// search is one person's, of the bases that a turn was given.
type search struct {
	service *knowledge.Service
	userID  string
	ids     []string
}

// readable finds the bases that the person may read now. The note names no other, since its name may be someone else's secret.
func (s search) readable(ctx context.Context) (bases []corpus.Base, notes []string, err error) {
	if bases, err = s.service.Bases(ctx, s.userID); err != nil {
		return nil, nil, err
	}
	bases = slices.DeleteFunc(bases, func(base corpus.Base) bool { return !slices.Contains(s.ids, base.ID) })
	if missing := len(s.ids) - len(bases); missing == 1 {
		notes = []string{"A knowledge base was left out: it was deleted, or is not shared with you."}
	} else if missing > 1 {
		notes = []string{fmt.Sprintf("%d knowledge bases were left out: they were deleted, or are not shared with you.", missing)}
	}
	return bases, notes, nil
}

func (s search) run(ctx context.Context, arguments json.RawMessage, _ func(string)) tools.Result {
	var asked struct {
		Query string `json:"query"`
	}
	if json.Unmarshal(arguments, &asked) != nil || strings.TrimSpace(asked.Query) == "" {
		return tools.Result{Text: `Nothing was searched. Give the words to look for as text, like {"query": "notice period"}.`, Failed: true}
	}
	return s.find(ctx, asked.Query)
}

func (s search) find(ctx context.Context, text string) tools.Result {
	result, err := s.try(ctx, text)
	if problem.Is(err, problem.NotFound) {
		// A base went between the check and the search.
		result, err = s.try(ctx, text)
	}
	if err != nil {
		failure := "The knowledge bases could not be searched. " + problem.From(err).Message
		return tools.Result{Text: failure, Failed: true, Notes: []string{failure}}
	}
	return result
}

func (s search) try(ctx context.Context, text string) (tools.Result, error) {
	bases, notes, err := s.readable(ctx)
	if err != nil || len(bases) == 0 {
		return tools.Result{Text: "No knowledge base is left to search.", Failed: true, Notes: notes}, err
	}
	origin := tools.OriginOf(ctx)
	query := corpus.Query{
		UserID: s.userID, Text: chat.Clean(text), Limit: hits,
		TokenID: origin.TokenID, ConversationID: origin.ConversationID, MessageID: origin.MessageID,
	}
	for _, base := range bases {
		query.BaseIDs = append(query.BaseIDs, base.ID)
	}
	found, err := s.service.Search(ctx, query)
	result := tools.Result{Notes: notes}
	if found.Note != "" {
		result.Notes = append(result.Notes, found.Note)
	}
	if len(found.Hits) == 0 {
		result.Text = "No passage of the user's documents matches."
	}
	for _, hit := range found.Hits {
		source := chat.Source{Span: chat.Span(hit.Place), Document: hit.Document, Page: hit.Page, Heading: hit.Heading}
		result.Passages = append(result.Passages, tools.Passage{Source: source, Lead: hit.Lead, Text: hit.Text})
	}
	return result, err
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
