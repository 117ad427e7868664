package transfer

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/transfer/report"
)

const listedFaults = 20

// commit stores a batch together with the tally that counts it.
func (r *run) commit(ctx context.Context, batch []arrival) error {
	tally := r.tally.Clone()
	tally.Read, tally.Percent = batch[len(batch)-1].n, r.scanner.percent()
	var entries []report.Entry
	err := r.chats.Import(ctx, r.OwnerID, func(store *chatdb.Import, tx *sqlx.Tx) error {
		plans, err := r.store(ctx, store, batch)
		if err != nil {
			return err
		}
		for i, a := range batch {
			if entry, listed := count(&tally, a, plans[i]); listed {
				entries = append(entries, entry)
			}
		}
		if r.Record != nil {
			if err := r.Record(tx, r.tally, tally, entries); err != nil {
				return recordError{err}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if r.tally = tally; r.Tell != nil {
		r.Tell(entries)
	}
	return nil
}

// store returns what it did for each arrival that is a conversation.
func (r *run) store(ctx context.Context, store *chatdb.Import, batch []arrival) ([]*plan, error) {
	var ids []string
	for _, a := range batch {
		ids = append(ids, r.candidates(a.conversation)...)
	}
	holdings, err := store.Holdings(ctx, ids)
	if err != nil {
		return nil, err
	}
	plans := make([]*plan, len(batch))
	var fresh []chat.State
	for i, a := range batch {
		if a.conversation == nil {
			continue
		}
		if plans[i] = r.plan(a.conversation, holdings); plans[i].isFresh {
			if err := plans[i].attach(ctx, store, a.files); err != nil {
				return nil, err
			}
			fresh = append(fresh, plans[i].fresh())
		}
	}
	if err := store.Create(ctx, fresh); err != nil {
		return nil, err
	}
	// These come last, since they lock conversations that may be in use. Each is planned again under its lock.
	for i, p := range plans {
		if p == nil || p.isFresh || len(p.added) == 0 {
			continue
		}
		err := store.Grow(ctx, p.id.String(), func(here chat.Conversation, held chatdb.Holding) (chatdb.Growth, error) {
			plans[i] = newPlan(p.source, here.ID, held)
			return plans[i].growth(here), plans[i].attach(ctx, store, batch[i].files)
		})
		if err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// count adds an arrival to the tally, and words its line of the report.
func count(tally *report.Tally, a arrival, p *plan) (entry report.Entry, listed bool) {
	switch {
	case a.fault != "":
		if len(tally.Faults) < listedFaults {
			tally.Faults = append(tally.Faults, a.fault)
		} else {
			tally.Faults[listedFaults-1] = "More files than these could not be read."
		}
		return entry, false
	case p == nil:
		tally.Counts[report.Skipped]++
		entry = report.Entry{N: a.n, Fate: report.Skipped, Title: a.title, Detail: a.where + " " + a.refusal + "."}
		return entry, tally.Counts[report.Skipped] <= report.ListedSkips
	}
	entry = report.Entry{N: a.n, Fate: report.Known, ConversationID: p.id.String(), Title: p.source.Title, Detail: "No new messages."}
	if p.isFresh {
		entry.Fate, entry.Detail = report.Imported, report.Count(len(p.added), "message")+"."
		if source := string(p.source.Source); !slices.Contains(tally.Sources, source) {
			tally.Sources = append(tally.Sources, source)
		}
	} else if len(p.added) > 0 {
		entry.Fate, entry.Detail = report.Updated, report.Count(len(p.added), "new message")+"."
	}
	if p.deleted > 0 {
		entry.Detail += fmt.Sprintf(" Deleted here, and not brought back: %s.", report.Count(p.deleted, "message"))
	}
	if left := (report.Tally{Omitted: p.omitted}).LeftBehind(); left != "" {
		entry.Detail += " " + left
	}
	for thing, n := range p.omitted {
		tally.Omitted[thing] += n
	}
	tally.Counts[entry.Fate]++
	tally.Messages += len(p.added)
	return entry, true
}
