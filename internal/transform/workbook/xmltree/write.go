package xmltree

import (
	"bufio"
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

// Writer takes XML piece by piece. WriteDocument reports the first error at the end.
type Writer struct{ out io.StringWriter }

// Put writes markup as it is.
func (w Writer) Put(pieces ...string) {
	for _, piece := range pieces {
		_, _ = w.out.WriteString(piece)
	}
}

var (
	textEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	attrEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;", `"`, "&quot;", "\n", "&#10;", "\t", "&#9;")
)

// Escape makes text fit to stand between tags.
func Escape(text string) string { return textEscapes.Replace(text) }

// WriteDocument writes a document whose root is the node.
func (n *Node) WriteDocument(out io.Writer) error {
	buffer := bufio.NewWriterSize(out, 64<<10)
	Writer{buffer}.Put(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n")
	n.write(Writer{buffer})
	return buffer.Flush()
}

// Markup gives the element as XML.
func (n *Node) Markup() string {
	var markup strings.Builder
	n.write(Writer{&markup})
	return markup.String()
}

// AttrMarkup gives all but some of the attributes as XML, each after a space.
func (n *Node) AttrMarkup(except ...string) string {
	var markup strings.Builder
	for _, attr := range n.Attrs {
		if !slices.Contains(except, attr.Name.Local) {
			markup.WriteString(" " + qualified(attr.Name) + `="` + attrEscapes.Replace(attr.Value) + `"`)
		}
	}
	return markup.String()
}

// Tag gives the name that an element in the node's namespace is written with.
func (n *Node) Tag(name string) string { return qualified(xml.Name{Space: n.Prefix, Local: name}) }

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// Node writes an element.
func (w Writer) Node(n *Node) { n.write(w) }

func (n *Node) write(w Writer) {
	w.Put("<", n.Tag(n.Name), n.AttrMarkup())
	if n.Text == "" && n.Stream == nil && n.Child("") == nil {
		w.Put("/>")
		return
	}
	w.Put(">", Escape(n.Text))
	if n.Stream != nil {
		n.Stream(w)
	}
	for child := range n.All("") {
		child.write(w)
		w.Put(Escape(child.Tail))
	}
	w.Put("</", n.Tag(n.Name), ">")
}
