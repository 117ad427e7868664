package chat

import (
	"cmp"
	"slices"
)

// Tree indexes every message of a conversation.
type Tree struct {
	byID     map[string]*Message
	children map[Optional][]*Message
}

// TreeOf indexes messages. Siblings keep their order where they have no positions.
func TreeOf(messages []*Message) Tree {
	t := Tree{byID: map[string]*Message{}, children: map[Optional][]*Message{}}
	for _, message := range messages {
		t.byID[message.ID] = message
		t.children[message.ParentID] = append(t.children[message.ParentID], message)
	}
	for _, siblings := range t.children {
		slices.SortStableFunc(siblings, func(a, b *Message) int { return cmp.Compare(a.Position, b.Position) })
	}
	return t
}

// Children are those of a message, or for "" the roots, oldest first.
func (t Tree) Children(id string) []*Message { return t.children[Optional(id)] }

// Path is a message with its ancestors, root first.
func (t Tree) Path(id string) (path []*Message) {
	// The count bounds the walk, should a foreign tree hold a cycle.
	for message := t.byID[id]; message != nil && len(path) < len(t.byID); message = t.byID[string(message.ParentID)] {
		path = append(path, message)
	}
	slices.Reverse(path)
	return path
}

// tipBelow goes on to the current leaf if that lies below, and otherwise by the newest children.
func (t Tree) tipBelow(id, current string) string {
	if slices.Contains(t.Path(current), t.byID[id]) {
		return current
	}
	for range len(t.byID) {
		below := t.Children(id)
		if len(below) == 0 {
			break
		}
		id = below[len(below)-1].ID
	}
	return id
}

// BranchOf picks a view's messages out of a state that holds them all.
// It reports false if the view names a message that isn't there.
func BranchOf(state State, view View) (Branch, bool) {
	tree := TreeOf(state.Messages)
	branch := Branch{State: State{Conversation: state.Conversation}, Tip: string(state.Conversation.CurrentLeafID), Siblings: map[string][]string{}}
	if view.Leaf != "" && tree.byID[view.Leaf] == nil || view.Around != "" && tree.byID[view.Around] == nil {
		return Branch{}, false
	}
	if view.Upto {
		branch.Tip = view.Leaf
	} else if view.Leaf != "" {
		branch.Tip = tree.tipBelow(view.Leaf, branch.Tip)
	}
	path := tree.Path(branch.Tip)
	from, end := 0, len(path)-1
	if view.Focus() != "" {
		end = view.End(len(tree.Path(view.Focus()))-1, end)
	}
	if view.Limit > 0 {
		from = max(0, end+1-view.Limit)
	}
	placed := func(message *Message, depth int) *Message {
		if siblings := tree.children[message.ParentID]; len(siblings) > 1 {
			branch.Siblings[message.ID] = nil
			for _, sibling := range siblings {
				branch.Siblings[message.ID] = append(branch.Siblings[message.ID], sibling.ID)
			}
		}
		message = message.detached()
		message.Depth = depth
		return message
	}
	for depth := from; depth <= end; depth++ {
		branch.Messages = append(branch.Messages, placed(path[depth], depth))
	}
	if last := branch.Leaf(); last != nil && last.ID == branch.Tip && last.Compared && view.Compares() {
		var replies []*Message
		for _, sibling := range tree.children[last.ParentID] {
			if sibling.Compared {
				replies = append(replies, placed(sibling, end))
			}
		}
		branch.Compare(replies)
	}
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
