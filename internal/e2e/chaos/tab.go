package chaos

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/net/html"

	"glassbox/internal/chat"
	"glassbox/views/chatview"
)

// tab does to a parsed page what static/js does to the real one, and notes what its transcript shows after each event.
type tab struct {
	Page
	client *client
	// list is the element that holds the messages, and query is that of the page's stream.
	list   *html.Node
	query  url.Values
	cursor atomic.Int64
}

// read reads one connection to its end, having loaded the page if this is the first.
func (t *tab) read(ctx context.Context) {
	if t.list == nil && !t.load(ctx) {
		return
	}
	t.query.Set("after", fmt.Sprint(t.cursor.Load()))
	response := t.client.do(ctx, request{method: http.MethodGet, path: "/events?" + t.query.Encode()})
	if response == nil {
		return
	}
	defer func() { _ = response.Body.Close() }()
	t.Connections++
	for e := range events(response.Body) {
		switch seq, err := strconv.ParseInt(e.id, 10, 64); {
		case e.name == "reset" || e.name == "end":
			t.client.surprise("the page of %s was sent %s: %s", t.Conversation, e.name, e.data)
		case e.name == "patch" && err == nil:
			t.patch(e.data)
			t.note(seq)
		}
	}
}

func (t *tab) load(ctx context.Context) bool {
	response := t.client.do(ctx, request{method: http.MethodGet, path: "/c/" + t.Conversation})
	if response == nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	page, err := html.Parse(response.Body)
	if err != nil {
		return false
	}
	list, live := byID(page, chatview.MessagesID), byID(page, chatview.LiveID)
	stream, err := url.Parse(attribute(live, "sse-connect"))
	var seq int64
	if err == nil {
		seq, err = strconv.ParseInt(stream.Query().Get("after"), 10, 64)
	}
	if err != nil || list == nil {
		t.client.surprise("the page of %s lacks its messages or its stream", t.Conversation)
		return false
	}
	t.list, t.query = list, stream.Query()
	t.note(seq)
	return true
}

// patch makes the swaps that are aimed at the transcript.
func (t *tab) patch(data string) {
	document, _ := html.Parse(strings.NewReader(data)) // Only reading can fail.
	for template := range document.FirstChild.FirstChild.ChildNodes() {
		style, id, _ := strings.Cut(attribute(template, "hx-swap-oob"), ":#")
		if target := byID(t.list, id); target != nil {
			swap(style, target, template)
		} else if strings.HasPrefix(id, chatview.ArticleID("")) {
			t.Misses = append(t.Misses, id)
		}
	}
}

func swap(style string, target, template *html.Node) {
	into, before := target, (*html.Node)(nil)
	switch style {
	case "replace", "remove":
		into, before = target.Parent, target.NextSibling
		into.RemoveChild(target)
	case "tail":
		parent := byID(target, attribute(template.FirstChild, "data-parent"))
		for target.LastChild != parent {
			target.RemoveChild(target.LastChild)
		}
	}
	for child := template.FirstChild; child != nil; child = template.FirstChild {
		template.RemoveChild(child)
		into.InsertBefore(child, before)
	}
}

func (t *tab) note(seq int64) {
	view := View{Seq: seq}
	for node := range t.list.ChildNodes() {
		if node.Data != "article" {
			continue
		}
		id := strings.TrimPrefix(attribute(node, "id"), chatview.ArticleID(""))
		article := Article{
			ID: id, Words: words(byID(node, chatview.PartsID(id))),
			Outcome: chat.Outcome(attribute(byID(node, chatview.FooterID(id)), "data-outcome")),
		}
		// Sharing an unchanged article's text with the last view keeps a long run small.
		if n, i := len(t.Views), len(view.Articles); n > 0 && i < len(t.Views[n-1].Articles) && t.Views[n-1].Articles[i] == article {
			article = t.Views[n-1].Articles[i]
		}
		view.Articles = append(view.Articles, article)
	}
	t.Views = append(t.Views, view)
	t.cursor.Store(seq)
}

// words is an element's text, but for the label of a fold, with single spaces.
func words(element *html.Node) string {
	if element == nil {
		return ""
	}
	var text strings.Builder
	for node := range element.Descendants() {
		if node.Type == html.TextNode && node.Parent.Data != "summary" {
			text.WriteString(node.Data)
		} else if node.Data == "p" {
			text.WriteByte(' ')
		}
	}
	return squeeze(text.String())
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func byID(root *html.Node, id string) *html.Node {
	if id == "" {
		return nil
	} else if attribute(root, "id") == id {
		return root
	}
	for node := range root.Descendants() {
		if attribute(node, "id") == id {
			return node
		}
	}
	return nil
}

func attribute(node *html.Node, name string) string {
	if node == nil {
		return ""
	}
	for _, attr := range node.Attr {
		if attr.Key == name {
			return attr.Val
		}
	}
	return ""
}
