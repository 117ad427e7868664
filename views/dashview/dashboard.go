// Package dashview renders the dashboard: a live list of conversations beside the selected one.
package dashview

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// The ids of the fragments that the stream replaces.
const (
	CountsID = "counts"
	RowsID   = "rows"
	HeadID   = "pane-head"

	actionsFormID = "actions"
)

// Place is all that the dashboard's URL selects.
type Place struct {
	Paths  paths.Paths
	Source string
	Filter chat.Filter
	// Selected is the open conversation, Leaf a message on the branch to show, and Around one that the page must hold.
	Selected, Leaf, Around string
}

// URL is a route with this place as its query.
func (at Place) URL(route string, more ...string) string {
	return at.Paths.To(route, append([]string{
		"source", at.Source, "status", string(at.Filter.Status), "needs", string(at.Filter.Needs), "q", at.Filter.Query,
		"cursor", at.Filter.Cursor, "c", at.Selected, "leaf", at.Leaf, "around", at.Around,
	}, more...)...)
}

// View is the selected conversation's messages on the page.
func (at Place) View() chat.View {
	return chat.View{Leaf: at.Leaf, Around: at.Around, Limit: chat.PageLength}
}

func (at Place) selecting(id string) string {
	at.Selected, at.Leaf, at.Around = id, "", ""
	return at.URL("/dashboard")
}

func (at Place) filtering(status chat.Status, needs chat.Need) string {
	at.Filter.Status, at.Filter.Needs = status, needs
	return at.paging("")
}

func (at Place) paging(cursor string) string {
	at.Filter.Cursor = cursor
	return at.URL("/dashboard")
}

func (at Place) filtered() bool {
	return at.Filter.Status != "" || at.Filter.Needs != "" || at.Filter.Query != ""
}

// Board is the part of the dashboard that is rendered afresh for each viewer whenever it changes.
type Board struct {
	Place
	Viewer  chat.Viewer
	Now     time.Time
	Counts  chat.Counts
	Listing chat.Listing
	// Down says why the source cannot be read, if it cannot.
	Down string
	Pane Pane
}

// Fragments are the board's components with the ids of the elements that they replace.
func (b Board) Fragments(add func(id string, component templ.Component)) {
	add(CountsID, counts(b))
	add(RowsID, rows(b))
	add(HeadID, paneHead(b))
}

// Title counts what needs a person, for the tab.
func (b Board) Title() string {
	if needy := b.Counts.Needy(); needy > 0 {
		return fmt.Sprintf("(%d) Dashboard", needy)
	}
	return "Dashboard"
}

// Pane is the selected conversation.
type Pane struct {
	Conversation chat.Conversation
	// Readable says that its messages are shown, and WatchOnly that nothing can be done to it from here.
	Readable, WatchOnly bool
	// Missing says why there is nothing to show, if a conversation was asked for.
	Missing string
}

// moves are what the viewer can do to the selected conversation.
type moves struct {
	stop, retry, takeOver, answer, release, dismiss, open, openRun bool
}

func (b Board) moves() moves {
	c, viewer := b.Pane.Conversation, b.Viewer
	if c.ID == "" || b.Pane.WatchOnly {
		return moves{}
	}
	if c.RunID != "" {
		// Its owner resumes or reviews it on its own page.
		return moves{stop: (c.Busy() || c.WaitingOn == chat.OnRun) && viewer.Interrupts(c), dismiss: c.Concerns.Failed, openRun: viewer.Owns(c)}
	}
	byAI := c.Handler == chat.ByAI
	return moves{
		stop: c.Busy() && viewer.Interrupts(c), retry: byAI && viewer.Interrupts(c) && (c.Busy() || c.ErrorCode != ""),
		takeOver: byAI && viewer.Operator && viewer.Reads(c), answer: viewer.Handles(c), release: viewer.Releases(c),
		dismiss: c.Concerns.Failed, open: viewer.Owns(c),
	}
}

func (b Board) action(name string) string { return b.URL("/dashboard/" + name) }

func title(c chat.Conversation) string {
	if c.Title == "" && c.RunID != "" {
		return "Private run"
	} else if c.Title == "" && !c.Supervised {
		return "Private conversation"
	}
	return chatview.Title(c)
}

func owner(c chat.Conversation) string { return cmp.Or(c.OwnerName, "Unknown owner") }

// source is who a conversation is listed under: an application's token, or else its owner.
func source(c chat.Conversation) string { return cmp.Or(string(c.Application), owner(c)) }

func answerHint(c chat.Conversation) string {
	if c.Application != "" {
		return "The application gets this as the reply to its open request, or with its next one before you hand back."
	}
	return "The user sees your name. The AI reads this once you hand back."
}

func statusWord(status chat.Status) string {
	switch status {
	case chat.Thinking:
		return "Thinking"
	case chat.Replying:
		return "Replying"
	}
	return "Waiting"
}

// waitingOn completes the status.
func waitingOn(c chat.Conversation) string {
	switch {
	case c.Status == chat.Thinking:
		return chatview.WaitWords(c)
	case c.Status == chat.Replying:
		return "text is arriving"
	case c.WaitingOn == chat.OnReview:
		return "for its owner's review"
	case c.WaitingOn == chat.OnRun:
		return "for the run's next turn"
	case c.RunID != "" && c.ErrorCode == "":
		return "the run has ended, or was cancelled"
	case c.WaitingOn == chat.OnOperator, c.Concerns.Asked:
		return "on an operator"
	case c.WaitingOn == chat.OnNobody:
		return "on the user, whose last message has no reply"
	}
	if c.ErrorCode != "" && c.Handler != chat.ByHuman {
		return fmt.Sprintf("%s (%s)", afterFailure(string(c.ErrorCode)), c.ErrorCode)
	}
	return "on the user"
}

func handler(c chat.Conversation) string {
	if c.Handler == chat.ByHuman {
		return cmp.Or(string(c.HandlerName), "a human")
	}
	return "AI"
}

func needWords(need chat.Need) (string, ui.Tone) {
	switch need {
	case chat.NeedsApproval:
		return "Needs approval", ui.Warning
	case chat.NeedsUnstick:
		return "AI may be stuck", ui.Warning
	case chat.NeedsHuman:
		return "Asked for a human", ui.Warning
	case chat.NeedsRepair:
		return "Failed", ui.Danger
	}
	return "", ui.Info
}

func needOf(c chat.Conversation) (string, ui.Tone) {
	if c.Needs == chat.NeedsHuman && c.Handler == chat.ByHuman {
		return "Waits for an answer", ui.Warning
	} else if c.Needs == chat.NeedsApproval && c.WaitingOn == chat.OnReview {
		return "Waits for review", ui.Warning
	}
	return needWords(c.Needs)
}

// spent never shows as zero what is only not known yet.
func spent(c chat.Conversation) string {
	switch s := c.Spent; {
	case s == nil, s.Unknown > 0 && s.Cost.IsZero():
		return "cost unknown"
	case s.Unknown > 0:
		return ui.Dollars(s.Cost) + " + unknown"
	case c.Busy() && s.Cost.IsZero():
		return "cost pending"
	case c.Busy():
		return ui.Dollars(s.Cost) + " so far"
	default:
		return ui.Dollars(s.Cost)
	}
}

// elapsed is worded as static/js/board.js keeps it counting.
func elapsed(d time.Duration) string {
	switch seconds := max(0, int(d.Seconds())); {
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min", seconds/60)
	case seconds < 86400:
		return fmt.Sprintf("%d h", seconds/3600)
	default:
		return fmt.Sprintf("%d d", seconds/86400)
	}
}

func (b Board) statusCount(status chat.Status) string {
	if n := b.Counts.Statuses[status]; status != chat.Waiting || n < chat.CountLimit {
		return strconv.Itoa(n)
	}
	return strconv.Itoa(chat.CountLimit) + "+"
}

// state sums up a row, so that the page can count the rows that changed while it was paused.
func state(c chat.Conversation) string {
	return fmt.Sprint(c.Status, c.Needs, c.Handler, c.StatusSince.UnixMilli())
}
