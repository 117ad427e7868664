package main

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"glassbox/views/chatview"
)

// transcriptAfter applies events to an empty transcript, as static/js/patch.js does. Swaps of other parts of the page are left out.
func transcriptAfter(events []pageEvent) *html.Node {
	list := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div, Attr: []html.Attribute{{Key: "id", Val: chatview.MessagesID}}}
	for _, event := range events {
		for _, template := range fragment(event.html) {
			style, id, _ := strings.Cut(attribute(template, "hx-swap-oob"), ":#")
			if target := byID(list, id); target != nil {
				swap(style, target, template)
			}
		}
	}
	return list
}

func swap(style string, target, template *html.Node) {
	parent, before := target, (*html.Node)(nil)
	switch style {
	case "tail":
		var kept *html.Node
		if template.FirstChild != nil {
			kept = byID(target, attribute(template.FirstChild, "data-parent"))
		}
		for target.LastChild != nil && target.LastChild != kept {
			target.RemoveChild(target.LastChild)
		}
	case "replace", "remove":
		parent, before = target.Parent, target.NextSibling
		parent.RemoveChild(target)
	}
	for _, child := range slices.Collect(template.ChildNodes()) {
		template.RemoveChild(child)
		parent.InsertBefore(child, before)
	}
}

// byID searches from the end, where a reply grows.
func byID(node *html.Node, id string) *html.Node {
	if id != "" && attribute(node, "id") == id {
		return node
	}
	for child := node.LastChild; child != nil; child = child.PrevSibling {
		if found := byID(child, id); found != nil {
			return found
		}
	}
	return nil
}

func fragment(source string) []*html.Node {
	nodes, _ := html.ParseFragment(strings.NewReader(source), &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}) // Any text parses.
	return nodes
}

// holds reports whether the element with an id has exactly this HTML in it.
func holds(root *html.Node, id, want string) bool {
	element := byID(root, id)
	return element != nil && serialise(slices.Collect(element.ChildNodes())) == serialise(fragment(want))
}

func serialise(nodes []*html.Node) string {
	var text strings.Builder
	for _, node := range nodes {
		_ = html.Render(&text, node) // A strings.Builder takes everything.
	}
	return text.String()
}
