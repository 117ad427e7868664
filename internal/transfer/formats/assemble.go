package formats

import (
	"cmp"
	"slices"
	"time"

	"glassbox/internal/chat"
)

// repeatBudget bounds the bytes of steps that forks inside replies repeat. Past it a fork holds only its own steps.
const repeatBudget = 8 << 20

// draft is a conversation while its source's reader fills it in.
type draft struct {
	Conversation
	nodes []*node
	// current is the id of the node that the source showed last.
	current string
	// inOrder says that the file has siblings in their order.
	inOrder bool
	now     time.Time
	// firstStamp is the first message's time as the source gave it, if it did.
	firstStamp time.Time
}

// addNode reports whether there is room for more.
func (d *draft) addNode(n *node) bool {
	d.nodes = append(d.nodes, n)
	return len(d.nodes) <= MaxMessages
}

// group is the nodes that make one message.
type group struct {
	id     string
	parent int
	steps  []*node
}

func (d *draft) assemble() error {
	if len(d.nodes) > MaxMessages {
		return errTooMany
	}
	f := link(d.nodes, !d.inOrder)
	groups, groupOf := d.group(f)
	// An empty message's children go to its parent.
	messageOf, hasContent := make([]int, len(groups)), false
	for i, g := range groups {
		m := d.merge(g)
		if m.Parent = -1; g.parent >= 0 {
			m.Parent = messageOf[g.parent]
		}
		if len(m.Parts) == 0 && m.Outcome == chat.Complete && d.Source != Glassbox {
			messageOf[i], d.Omitted = m.Parent, append(d.Omitted, omittedEmpty)
			continue
		}
		hasContent = hasContent || len(m.Parts) > 0 && !slices.Contains(m.Omitted, omittedDamaged) || d.Source == Glassbox
		messageOf[i], d.Messages = len(d.Messages), append(d.Messages, m)
	}
	if !hasContent {
		return errEmpty
	}
	d.place()
	d.Leaf = -1
	if at, found := f.byID[d.current]; found {
		if g := groupOf[f.tipBelow(at)]; g >= 0 {
			d.Leaf = messageOf[g]
		}
	}
	d.settleLeaf()
	return nil
}

// group walks the forest depth first, splices out hidden nodes and gathers each reply's steps.
// Where a reply forks, its first branch goes on with it and each other becomes its sibling. So a
// message keeps its id when a later export has more branches.
func (d *draft) group(f forest) (groups []*group, groupOf []int) {
	// open is how many steps of the group above lead here, or 0 if that reply is closed.
	type visit struct{ node, above, open int }
	var stack []visit
	push := func(children []int, above, open int) {
		for _, child := range slices.Backward(children) {
			stack = append(stack, visit{child, above, open})
		}
	}
	groupOf = make([]int, len(f.nodes))
	budget := repeatBudget
	for push(f.roots, -1, 0); len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		n, at, open := f.nodes[v.node], v.above, v.open
		switch {
		case n.role == "":
			d.Omitted = append(d.Omitted, n.omitted...)
		case n.step && open > 0 && open == len(groups[at].steps):
			groups[at].steps = append(groups[at].steps, n)
		case n.step && open > 0:
			fork := &group{id: n.id, parent: groups[at].parent}
			if before := groups[at].steps[:open]; budget > 0 {
				fork.steps, budget = slices.Clone(before), budget-weight(before)
			}
			fork.steps = append(fork.steps, n)
			at, groups = len(groups), append(groups, fork)
		default:
			at, groups = len(groups), append(groups, &group{id: n.id, parent: v.above, steps: []*node{n}})
		}
		if n.role != "" {
			if open = 0; n.step && !n.closes {
				open = len(groups[at].steps)
			}
		}
		groupOf[v.node] = at
		push(f.children[v.node], at, open)
	}
	return groups, groupOf
}

func weight(steps []*node) (bytes int) {
	const overhead = 64
	for _, step := range steps {
		bytes += overhead
		for _, part := range step.parts {
			if bytes += overhead + len(part.Text); part.Call != nil {
				bytes += len(part.Call.Arguments)
			}
		}
	}
	return bytes
}

// merge makes a message that began with its first step and ended as its last did.
func (d *draft) merge(g *group) *Message {
	last := g.steps[len(g.steps)-1]
	m := &Message{Unfinished: last.unfinished, Message: chat.Message{ID: g.id, Role: last.role, Outcome: cmp.Or(last.outcome, chat.Complete), Details: last.details}}
	for _, step := range g.steps {
		m.Parts, m.Omitted = append(m.Parts, step.parts...), append(m.Omitted, step.omitted...)
		if m.CreatedAt.IsZero() {
			m.CreatedAt = d.plausible(step.at)
		}
		if step.details.Model != "" {
			m.Route = step.details.Route
		}
	}
	if d.Source != Glassbox {
		m.Parts = joinProse(pairCalls(m.Parts))
	}
	return m
}

// plausible drops a time that is far ahead, which would hold its conversation at the top of the list.
func (d *draft) plausible(at time.Time) time.Time {
	if at.Unix() <= 0 || at.After(d.now.Add(24*time.Hour)) {
		return time.Time{}
	}
	return at.UTC().Truncate(time.Microsecond)
}

// place gives each message its depth, and fills in the times that are missing.
func (d *draft) place() {
	d.firstStamp = d.Messages[0].CreatedAt
	updated := d.plausible(d.ActiveAt)
	d.CreatedAt = cmp.Or(d.plausible(d.CreatedAt), d.firstStamp, updated, d.now)
	newest := d.CreatedAt
	for _, m := range d.Messages {
		inherited := d.CreatedAt
		if m.Parent >= 0 {
			m.Depth, inherited = d.Messages[m.Parent].Depth+1, d.Messages[m.Parent].CreatedAt
		}
		if m.CreatedAt = cmp.Or(m.CreatedAt, inherited); m.CreatedAt.After(newest) {
			newest = m.CreatedAt
		}
		// Readers of the tree rely on these.
		m.Compared = m.Compared && m.Parent >= 0
		if m.Summary != nil && (m.Summary.Covers < 1 || m.Summary.Covers > m.Depth) {
			m.Summary = nil
		}
	}
	// Other tools' update times also move when a conversation is renamed or migrated.
	if d.ActiveAt = newest; !updated.IsZero() && (d.Source == Glassbox || d.firstStamp.IsZero()) {
		d.ActiveAt = updated
	}
}

// settleLeaf takes the newest message if the source named none, and goes on down to a leaf.
func (d *draft) settleLeaf() {
	if d.Leaf < 0 {
		d.Leaf = 0
		for i, m := range d.Messages {
			if !m.CreatedAt.Before(d.Messages[d.Leaf].CreatedAt) {
				d.Leaf = i
			}
		}
	}
	lastChild := make(map[int]int, len(d.Messages))
	for i, m := range d.Messages {
		lastChild[m.Parent] = i
	}
	for child, found := lastChild[d.Leaf]; found; child, found = lastChild[d.Leaf] {
		d.Leaf = child
	}
}
