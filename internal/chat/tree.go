package chat

import (
	"cmp"
	"slices"
)

// BranchOf picks a view's path out of a state that holds every message, siblings oldest first.
// It reports false if the view names a message that isn't there.
func BranchOf(state State, view View) (Branch, bool) {
	byID, children := map[string]*Message{}, map[Optional][]string{}
	for _, message := range state.Messages {
		byID[message.ID] = message
		children[message.ParentID] = append(children[message.ParentID], message.ID)
	}
	leaf := string(state.Conversation.CurrentLeafID)
	if view.Leaf != "" {
		if leaf = view.Leaf; byID[leaf] == nil {
			return Branch{}, false
		}
		// The counts bound both walks, should a foreign tree hold a cycle.
		for range len(byID) {
			below := children[Optional(leaf)]
			if len(below) == 0 {
				break
			}
			leaf = below[len(below)-1]
		}
	}
	branch := Branch{State: State{Conversation: state.Conversation}, Siblings: map[string][]string{}}
	for message := byID[leaf]; message != nil && len(branch.Messages) < len(byID); message = byID[string(message.ParentID)] {
		branch.Messages = append(branch.Messages, message.detached())
		if siblings := children[message.ParentID]; len(siblings) > 1 {
			branch.Siblings[message.ID] = siblings
		}
	}
	slices.Reverse(branch.Messages)
	return branch, true
}

// ChangesOf gives up to limit of a state's messages that changed after a seq.
func ChangesOf(state State, after int64, limit int) Changes {
	changes := Changes{Seq: state.Conversation.Seq, Conversation: state.Conversation, Messages: []*Message{}, Deleted: []string{}}
	for _, message := range state.Messages {
		if message.Seq > after {
			changes.Messages = append(changes.Messages, message.detached())
		}
	}
	slices.SortFunc(changes.Messages, func(a, b *Message) int { return cmp.Compare(a.Seq, b.Seq) })
	if changes.More = len(changes.Messages) > limit; changes.More {
		changes.Messages = changes.Messages[:limit]
		changes.Seq = changes.Messages[limit-1].Seq
	}
	return changes
}
