package markdown

import (
	"bytes"
	"html"
	"slices"
	"strings"
)

// Op names what a Patch does.
type Op string

// The operations of a Patch.
const (
	// Append adds HTML to the end of the target. It may be bare text, and its leading and
	// trailing space counts.
	Append Op = "append"
	// Replace puts HTML, one element with the target's id, in the target's place.
	Replace Op = "replace"
	// Remove deletes the target.
	Remove Op = "remove"
)

// Patch is one change to the DOM. Patches must be applied in order.
type Patch struct {
	Op     Op
	Target string // an element's id
	HTML   string
}

const (
	// maxPatches is the most that one call returns; past it, one patch replaces everything.
	maxPatches = 64
	// maxResentBytes is the size up to which a finished leaf is sent whole even if its
	// draft was right, which joins the text nodes that appending left in it.
	maxResentBytes = 4 << 10
)

// patcher changes a shown tree to match a freshly parsed one, and records each change.
type patcher struct {
	*painter
	patches []Patch
}

func (p *patcher) add(op Op, target, html string) {
	p.patches = append(p.patches, Patch{op, target, html})
}

// document updates the root, which is in the DOM only while it has children.
func (p *patcher) document(containerID string, shown, fresh *node) {
	id, wasEmpty := rootID(containerID), len(shown.children) == 0
	p.children(id, shown, fresh)
	switch {
	case len(p.patches) == 0:
	case wasEmpty:
		p.patches = []Patch{{Append, containerID, shown.html(id)}}
	case len(shown.children) == 0:
		p.patches = []Patch{{Remove, id, ""}}
	case len(p.patches) > maxPatches:
		p.patches = []Patch{{Replace, id, shown.html(id)}}
	}
}

func (p *patcher) children(id string, shown, fresh *node) {
	var added []string
	groups, had := shown.grouping(), len(shown.children)
	for i, child := range fresh.children {
		if i += fresh.kept; i < len(shown.children) {
			shown.children[i] = p.update(childID(id, i), shown.children[i], child)
			continue
		}
		p.paint(child)
		added = append(added, child.html(childID(id, i)))
		shown.children = append(shown.children, child)
	}
	p.extend(groups, id, had, "", added)
	count := fresh.kept + len(fresh.children)
	for i := len(shown.children) - 1; i >= count; i-- {
		if groups.opens(i) {
			p.add(Remove, groups.holder(id, i), "")
		} else {
			p.add(Remove, childID(id, i), "")
		}
	}
	shown.children = shown.children[:count]
}

// update returns the node that is shown in the end.
func (p *patcher) update(id string, shown, fresh *node) *node {
	// A preamble doesn't repeat a list's first number, a task box or a language. But an
	// underline can still make a paragraph a heading.
	if fresh.resumed && (fresh.kind != kindProse || fresh.tag == "p") {
		fresh.shell, fresh.language = shown.shell, shown.language
	}
	same := shown.kind == fresh.kind && shown.shell == fresh.shell && slices.Equal(shown.columns, fresh.columns)
	if fresh.kind != kindContainer {
		return p.leaf(id, shown, fresh, same)
	}
	if same {
		p.children(id, shown, fresh)
		return shown
	}
	p.paint(fresh)
	p.add(Replace, id, fresh.html(id))
	return fresh
}

func (p *patcher) leaf(id string, shown, fresh *node, sameShell bool) *node {
	old := shown.text[fresh.kept:]
	unchanged := bytes.Equal(old, fresh.text)
	extended := shown.draft != nil && bytes.HasPrefix(fresh.text, old[:max(0, shown.draft.settled-fresh.kept)])
	if fresh.resumed {
		fresh.text = append(shown.text[:fresh.kept], fresh.text...)
	}

	switch {
	case sameShell && extended && fresh.draft != nil:
		shown.text, shown.growing = fresh.text, fresh.growing
		p.tail(id, shown)
		return shown
	case sameShell && unchanged && !fresh.painted && shown.draft == nil && fresh.draft == nil:
		return shown
	}

	p.paint(fresh)
	switch {
	case sameShell && shown.draft == nil && fresh.draft == nil && bytes.Equal(shown.body, fresh.body):
	case sameShell && shown.draft != nil && fresh.draft == nil &&
		len(shown.body) > maxResentBytes && bytes.HasPrefix(fresh.body, shown.body):
		p.flush(id, shown, shown.draft.lines, fresh.body[len(shown.body):], "")
	default:
		p.add(Replace, id, fresh.html(id))
	}
	return fresh
}

// flush puts body and tail in the place of a draft's tail, which follows so many whole lines.
func (p *patcher) flush(id string, n *node, lines int, body []byte, tail string) {
	p.add(Remove, tailID(id), "")
	if n.kind != kindCode {
		p.extend(ungrouped, id, 1, string(body)+tail, nil)
		return
	}
	more := codeLines(body, tail)
	p.extend(lineGroups, id, lines+1, more[0], more[1:])
}

// tail shows the new text of a draft.
func (p *patcher) tail(id string, n *node) {
	old, lines := n.draft.tail, n.draft.lines
	flushed := p.redraft(n)
	tail := n.draft.tail
	switch {
	case len(flushed) > 0:
		n.body = append(n.body, flushed...)
		p.flush(id, n, lines, flushed, tailHTML(html.EscapeString(id), tail))
	case tail == old:
	case strings.HasPrefix(tail, old):
		p.add(Append, tailID(id), tail[len(old):])
	default:
		p.add(Replace, tailID(id), tailHTML(html.EscapeString(id), tail))
	}
}
