package markdown

import (
	"html"
	"strconv"
	"strings"

	east "github.com/yuin/goldmark/extension/ast"
)

// kind says what a node holds.
type kind uint8

const (
	kindContainer kind = iota // other nodes
	kindProse                 // inline Markdown
	kindCode                  // lines of code
	kindHeadRow               // a line of inline Markdown for each header cell
	kindRow                   // the same for each data cell
	kindPlain                 // text shown as it is
	kindRule                  // nothing
)

// shell is the fixed HTML of an element: <tag attrs id>lead … trail</tag>.
type shell struct {
	tag, attrs, lead, trail string
}

// node is an element with an id, which a patch can therefore reach.
type node struct {
	kind kind
	shell
	children []*node
	isRoot   bool

	// text is the source of a node that is not a container, and body its HTML.
	text     []byte
	body     []byte
	painted  bool
	language *language        // of code; nil when it has no highlighting
	columns  []east.Alignment // of a row
	// draft is set while more text may arrive. Its tail follows body.
	draft *draft

	place
}

func newRoot() *node { return &node{shell: shell{tag: "div"}, isRoot: true} }

func rootID(containerID string) string { return containerID + "-md" }

func childID(id string, index int) string { return id + "-" + strconv.Itoa(index) }

func tailID(id string) string { return id + "-t" }

// rootHTML is the inner HTML of the container that holds the tree n.
func (n *node) rootHTML(containerID string) string {
	if len(n.children) == 0 {
		return ""
	}
	return n.html(rootID(containerID))
}

func (n *node) html(id string) string {
	var out strings.Builder
	n.write(&out, html.EscapeString(id))
	return out.String()
}

func (n *node) write(out *strings.Builder, escapedID string) {
	writeAll(out, "<", n.tag, n.attrs, ` id="`, escapedID, `">`, n.lead)
	if n.kind == kindRule {
		return
	}
	n.grouping().write(out, escapedID, 0, len(n.children), func(i int) { n.children[i].write(out, childID(escapedID, i)) })
	var tail string
	if n.draft != nil {
		tail = tailHTML(escapedID, n.draft.tail)
	}
	if n.kind == kindCode {
		lines := codeLines(n.body, tail)
		lineGroups.write(out, escapedID, 0, len(lines), func(i int) { out.WriteString(lines[i]) })
	} else {
		out.Write(n.body)
		out.WriteString(tail)
	}
	writeAll(out, n.trail, "</", n.tag, ">")
}

// grouping is that of n's children. Items and rows must be their list's and table's own.
func (n *node) grouping() grouping {
	if n.isRoot {
		return blockGroups
	}
	return ungrouped
}

func tailHTML(escapedID, tail string) string {
	return `<span id="` + tailID(escapedID) + `">` + tail + "</span>"
}

func writeAll(out *strings.Builder, parts ...string) {
	for _, part := range parts {
		out.WriteString(part)
	}
}
