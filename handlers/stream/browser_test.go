package stream_test

import (
	"bytes"
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/a-h/templ"
	"golang.org/x/net/html"

	"glassbox/handlers/stream"
	"glassbox/internal/chat"
	"glassbox/views/chatview"
	"glassbox/views/markdown"
	"glassbox/views/ui"
)

// page does to a parsed document what static/js does to the real one.
type page struct {
	t       *testing.T
	root    *html.Node
	cursor  int64
	patches int
}

// wholePage shows comparisons, and has room for every message of a story.
var wholePage = chat.View{Limit: 1000}

func loadPage(t *testing.T, source simulated) *page {
	branch, err := source.Snapshot(context.Background(), owner, conversationID, wholePage)
	if err != nil {
		t.Fatal(err)
	}
	messages := stream.NewRenders(markdown.New()).Transcript(chatview.Scope{}, branch)
	return &page{t: t, cursor: branch.Conversation.Seq, root: parse(t, render(t, chatview.Page(ui.Page{}, chatview.Chat{Branch: branch, Transcript: chatview.Transcript{Messages: messages}})))}
}

func render(t *testing.T, component templ.Component) string {
	var text bytes.Buffer
	if err := component.Render(context.Background(), &text); err != nil {
		t.Error(err)
	}
	return text.String()
}

func parse(t *testing.T, text string) *html.Node {
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		t.Error(err)
	}
	return root
}

func attribute(node *html.Node, name string) string {
	for _, attr := range node.Attr {
		if attr.Key == name {
			return attr.Val
		}
	}
	return ""
}

func (p *page) byID(id string) *html.Node {
	for node := range p.root.Descendants() {
		if attribute(node, "id") == id {
			return node
		}
	}
	return nil
}

// shown is the HTML of all that a room keeps up to date.
func (p *page) shown() string {
	var text bytes.Buffer
	for _, id := range []string{"title", chatview.StatusID, chatview.MessagesID, "target"} {
		if err := html.Render(&text, p.byID(id)); err != nil {
			p.t.Error(err)
		}
	}
	return text.String()
}

func (p *page) receive(events []byte) {
	for event := range strings.SplitSeq(strings.TrimSuffix(string(events), "\n\n"), "\n\n") {
		fields := map[string][]string{}
		for line := range strings.SplitSeq(event, "\n") {
			name, value, _ := strings.Cut(line, ": ")
			fields[name] = append(fields[name], value)
		}
		if len(fields["id"]) == 0 {
			continue
		}
		seq, _ := strconv.ParseInt(fields["id"][0], 10, 64)
		if seq < p.cursor {
			p.t.Errorf("the cursor went back from %d to %d", p.cursor, seq)
		}
		p.cursor = seq
		p.patches++
		for template := range parse(p.t, strings.Join(fields["data"], "\n")).FirstChild.FirstChild.ChildNodes() {
			p.swap(template)
		}
	}
}

func (p *page) swap(template *html.Node) {
	style, id, _ := strings.Cut(attribute(template, "hx-swap-oob"), ":#")
	target := p.byID(id)
	if target == nil {
		p.t.Errorf("a %s patch has no target %s", style, id)
		return
	}
	into, before := target, (*html.Node)(nil)
	switch style {
	case "replace", "remove":
		into, before = target.Parent, target.NextSibling
		into.RemoveChild(target)
	case "tail":
		var parent *html.Node
		if template.FirstChild != nil {
			parent = p.byID(attribute(template.FirstChild, "data-parent"))
		}
		for target.LastChild != parent {
			target.RemoveChild(target.LastChild)
		}
	}
	for child := template.FirstChild; child != nil; child = template.FirstChild {
		template.RemoveChild(child)
		into.InsertBefore(child, before)
	}
}
