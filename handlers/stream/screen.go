package stream

import (
	"slices"

	"github.com/a-h/templ"

	"glassbox/internal/chat"
	"glassbox/views/chatview"
	"glassbox/views/markdown"
)

// screen knows what a branch's viewers have been sent, and makes the swaps that bring them up to date.
type screen struct {
	scope   chatview.Scope
	renders *Renders
	shown   chat.Branch
	// drafts hold the markdown of each part of the replies that are still streaming.
	drafts map[string][]draft
}

type draft struct {
	stream *markdown.Stream
	fed    int
	// state and answered are how a tool call was last shown.
	state    *chat.CallState
	answered bool
}

// html is empty for a part that is not prose.
func (d draft) html() string {
	if d.stream == nil {
		return ""
	}
	return d.stream.HTML()
}

func newScreen(scope chatview.Scope, renders *Renders, branch chat.Branch) *screen {
	s := &screen{scope: scope, renders: renders, shown: branch, drafts: map[string][]draft{}}
	for _, message := range branch.Messages {
		s.startDrafts(message)
	}
	return s
}

// advance adds the swaps that turn what is shown into branch. With reshaped unset, it holds the same messages.
func (s *screen) advance(patch *Patch, branch chat.Branch, reshaped bool) {
	before := s.shown
	s.shown = branch
	kept := len(branch.Messages)
	for i, message := range branch.Messages {
		j := i
		if reshaped {
			j = slices.IndexFunc(before.Messages, func(m *chat.Message) bool { return m.ID == message.ID })
		}
		if j < 0 || !extends(message, before.Messages[j]) || reshaped && !samePlace(branch, i, before, j) {
			kept = i
			break
		}
		if !reshaped && message == before.Messages[j] {
			continue
		}
		s.feedDrafts(patch, message)
		if !chatview.MessageAt(s.scope, branch, i).SameFooter(chatview.MessageAt(s.scope, before, j)) {
			patch.Replace(chatview.FooterID(message.ID), chatview.Footer(s.renders.message(s.scope, branch, i)))
		}
	}
	if leafID(branch) != leafID(before) || kept < len(branch.Messages) {
		// A branch that only got shorter is cut by sending its last message again.
		s.replaceTail(patch, s.cut(max(0, min(kept, len(branch.Messages)-1))))
	}
}

// samePlace reports whether a message follows the same one, and stands beside others or not, in both branches.
func samePlace(a chat.Branch, i int, b chat.Branch, j int) bool {
	return a.StandsBeside(i) == b.StandsBeside(j) && (i == 0 || j == 0 || a.Messages[i-1].ID == b.Messages[j-1].ID)
}

// cut is where a tail that must hold an index starts. A tail goes after its parent, so it cannot start within a comparison.
func (s *screen) cut(index int) int { return min(index, len(s.shown.Messages)-s.shown.Beside) }

// extends reports whether streaming alone can turn the message as shown into the message as it is.
func extends(message, shown *chat.Message) bool {
	if !shown.Open() {
		return message.Seq == shown.Seq
	}
	for i, part := range shown.Parts {
		if i >= len(message.Parts) || message.Parts[i].Kind != part.Kind || len(message.Parts[i].Text) < len(part.Text) {
			return false
		}
	}
	return true
}

func leafID(branch chat.Branch) string {
	if leaf := branch.Leaf(); leaf != nil {
		return leaf.ID
	}
	return ""
}

func (s *screen) replaceTail(patch *Patch, from int) {
	for id := range s.drafts {
		if i := slices.IndexFunc(s.shown.Messages, func(m *chat.Message) bool { return m.ID == id }); i < 0 || i >= from {
			delete(s.drafts, id)
		}
	}
	for _, message := range s.shown.Messages[from:] {
		s.startDrafts(message)
	}
	s.tail(patch, from)
}

func (s *screen) startDrafts(message *chat.Message) {
	if message.Open() {
		s.drafts[message.ID] = nil
		s.feedDrafts(&Patch{}, message)
	}
}

func (s *screen) feedDrafts(patch *Patch, message *chat.Message) {
	drafts, streaming := s.drafts[message.ID]
	if !streaming {
		return
	}
	for i, part := range message.Parts {
		if !part.Prose() {
			fresh := i == len(drafts)
			if fresh {
				drafts = append(drafts, draft{})
			}
			if part.Call != nil {
				s.feedCall(patch, message, i, &drafts[i], fresh)
			}
			continue
		}
		if i == len(drafts) {
			drafts = append(drafts, draft{stream: s.renders.markdown.Stream(chatview.PartID(message.ID, i))})
			patch.swap(swapAppend, chatview.PartsID(message.ID), chatview.Part(message.ID, i, part, ""))
		}
		drafts[i].stream.Cite(s.scope.Sources(message, i))
		if fresh := part.Text[drafts[i].fed:]; fresh != "" {
			patch.markdown(drafts[i].stream.Write(fresh))
			drafts[i].fed = len(part.Text)
		}
		if !message.Open() {
			patch.markdown(drafts[i].stream.Finish())
		}
	}
	if s.drafts[message.ID] = drafts; !message.Open() {
		delete(s.drafts, message.ID)
	}
}

// feedCall shows a call that is new, or has moved on. Its result shows within it.
func (s *screen) feedCall(patch *Patch, message *chat.Message, index int, shown *draft, fresh bool) {
	if shown.answered {
		return
	}
	call := message.Parts[index].Call
	_, answered := message.ResultOf(call.ID)
	component := chatview.ToolCall(s.scope, message, index)
	if fresh {
		patch.swap(swapAppend, chatview.PartsID(message.ID), component)
	} else if answered || call.State != shown.state || !message.Open() {
		patch.Replace(chatview.PartID(message.ID, index), component)
	}
	shown.state, shown.answered = call.State, answered
}

// catchUp adds the swaps for a viewer whose page is as of cursor. A negative cursor gets everything.
func (s *screen) catchUp(patch *Patch, cursor int64) {
	from := 0
	if cursor >= s.shown.Conversation.ForkSeq {
		// A reply still streaming is always sent, since later swaps count on the exact blocks of its draft.
		from = slices.IndexFunc(s.shown.Messages, func(m *chat.Message) bool { return m.Seq > cursor || m.Open() })
		if from > 0 && s.shown.Messages[from-1].Compared {
			// The page may still show the replies that stood beside it.
			from--
		}
		if from = s.cut(from); from > 0 {
			// The message before may have been the leaf, with a footer to match.
			before := s.renders.message(s.scope, s.shown, from-1)
			patch.Replace(chatview.FooterID(before.ID), chatview.Footer(before))
		}
	}
	if from >= 0 {
		s.tail(patch, from)
	}
}

func (s *screen) tail(patch *Patch, from int) {
	var articles []templ.Component
	for i := from; i < len(s.shown.Messages); i++ {
		message := s.renders.message(s.scope, s.shown, i)
		if drafts, streaming := s.drafts[message.ID]; streaming {
			for _, draft := range drafts {
				message.HTML = append(message.HTML, draft.html())
			}
		} else {
			message.HTML = s.renders.parts(s.scope, message.Message)
		}
		articles = append(articles, chatview.Article(message))
	}
	patch.swap(swapTail, chatview.MessagesID, articles...)
}
