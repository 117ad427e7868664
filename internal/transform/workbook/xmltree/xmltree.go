// Package xmltree parses a part of an Office file into a tree that can be changed and written back.
// Unlike encoding/xml's own round trip, it keeps namespace prefixes as they were, which Excel depends on.
package xmltree

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

const (
	maxDepth = 200
	maxToken = 16 << 20
)

// ErrTooLarge says that the trees would take too much memory.
var ErrTooLarge = errors.New("xmltree: too many elements")

// Node is an element. Elements and attributes are found by their local names.
type Node struct {
	Prefix, Name string
	Attrs        []xml.Attr
	// Text comes before the first child, and Tail after the element's end.
	Text, Tail string
	Children   []*Node
	Parent     *Node
	// From and To are the offsets of its content in what was parsed.
	From, To int64
	// Stream, if set, writes content that is too large to hold.
	Stream  func(Writer)
	removed bool
}

// Parser bounds the elements that all its trees hold together.
type Parser struct{ Room int }

// Parse reads a document. The children of an element called streamed are given to each as they end, and are not kept.
func (p *Parser) Parse(ctx context.Context, in io.Reader, streamed string, each func(*Node) error) (*Node, error) {
	limit := &io.LimitedReader{R: in}
	decoder := xml.NewDecoder(limit)
	document := &Node{}
	open, depth := document, 0
	var streaming *Node
	var roomBefore int
	for tokens := 0; ; tokens++ {
		if tokens%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		limit.N = maxToken
		offset := decoder.InputOffset()
		token, err := decoder.RawToken()
		switch {
		case limit.N <= 0:
			return nil, ErrTooLarge
		case errors.Is(err, io.EOF) && depth == 0 && len(document.Children) == 1:
			return document.Children[0], nil
		case err != nil:
			return nil, fmt.Errorf("xmltree: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			node := &Node{Prefix: token.Name.Space, Name: token.Name.Local, Attrs: token.Attr, Parent: open, From: decoder.InputOffset()}
			if streaming == nil && depth > 0 && open.Name == streamed {
				streaming, roomBefore = node, p.Room
			} else {
				open.Children = append(open.Children, node)
			}
			open, depth, p.Room = node, depth+1, p.Room-1-len(node.Attrs)/4
			if p.Room < 0 || depth > maxDepth {
				return nil, ErrTooLarge
			}
		case xml.EndElement:
			if depth == 0 || token.Name.Local != open.Name {
				return nil, fmt.Errorf("xmltree: stray end of %s", token.Name.Local)
			}
			open.To = offset
			if open == streaming {
				if err := each(open); err != nil {
					return nil, err
				}
				streaming, p.Room = nil, roomBefore
			}
			open, depth = open.Parent, depth-1
		case xml.CharData:
			if p.Room -= open.addText(token); p.Room < 0 {
				return nil, ErrTooLarge
			}
		}
	}
}

// addText drops the indentation between streamed elements, which would otherwise pile up.
// Text that comes in many pieces is copied for each, which it counts as a cost.
func (n *Node) addText(text []byte) (cost int) {
	to := &n.Text
	if len(n.Children) > 0 {
		to = &n.Children[len(n.Children)-1].Tail
	}
	if *to == "" || strings.TrimSpace(string(text)) != "" {
		cost = len(*to) / 64
		*to += string(text)
	}
	return cost
}

// Attr gives an attribute's value, or "". The node may be nil.
func (n *Node) Attr(name string) string {
	if n != nil {
		for _, attr := range n.Attrs {
			if attr.Name.Local == name && attr.Name.Space != "xmlns" {
				return attr.Value
			}
		}
	}
	return ""
}

// Is reports whether a boolean attribute is true.
func (n *Node) Is(name string) bool { return n.Attr(name) == "1" || n.Attr(name) == "true" }

// Set gives the node attributes, as pairs of name and value, and returns it.
func (n *Node) Set(pairs ...string) *Node {
next:
	for ; len(pairs) > 1; pairs = pairs[2:] {
		for i, attr := range n.Attrs {
			if attr.Name.Local == pairs[0] {
				n.Attrs[i].Value = pairs[1]
				continue next
			}
		}
		n.Attrs = append(n.Attrs, xml.Attr{Name: xml.Name{Local: pairs[0]}, Value: pairs[1]})
	}
	return n
}

// Unset takes attributes off the node.
func (n *Node) Unset(names ...string) {
	n.Attrs = slices.DeleteFunc(n.Attrs, func(attr xml.Attr) bool { return attr.Name.Space != "xmlns" && slices.Contains(names, attr.Name.Local) })
}

// Child gives the first child of a name, or nil. The node may be nil.
func (n *Node) Child(name string) *Node {
	for child := range n.All(name) {
		return child
	}
	return nil
}

// All yields the children of a name, or every child if name is "". The node may be nil.
func (n *Node) All(name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n == nil {
			return
		}
		for _, child := range n.Children {
			if !child.removed && (name == "" || child.Name == name) && !yield(child) {
				return
			}
		}
	}
}

// Walk visits the node and all below it, in the document's order.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for child := range n.All("") {
		child.Walk(visit)
	}
}

// New makes an element in the node's namespace, for the caller to put among its children.
func (n *Node) New(name string, pairs ...string) *Node {
	return (&Node{Prefix: n.Prefix, Name: name, Parent: n}).Set(pairs...)
}

// Add makes an element the node's last child.
func (n *Node) Add(name string, pairs ...string) *Node {
	child := n.New(name, pairs...)
	n.Children = append(n.Children, child)
	return child
}

// Remove takes the node out of its tree. It may be nil.
func (n *Node) Remove() {
	if n != nil {
		n.removed = true
	}
}
