package webtest

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/PuerkitoBio/goquery"
)

// Page is the answer at the end of any redirects, parsed as HTML.
type Page struct {
	*goquery.Document
	Status int
	Header http.Header
	Body   string
	// Route is the final path and query, without the sub-path.
	Route string

	client *Client
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

// Want ends the test unless the page has the status and shows each of the texts.
func (p *Page) Want(status int, texts ...string) *Page {
	t := p.client.server.t
	t.Helper()
	shown := words(p.Find("body").Text())
	if p.Status != status {
		t.Fatalf("%s: status %d, want %d; it shows: %.600s", p.Route, p.Status, status, shown)
	}
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			t.Fatalf("%s does not show %q; it shows: %.600s", p.Route, text, shown)
		}
	}
	return p
}

// WantRoute ends the test unless the browser has ended up at the route.
func (p *Page) WantRoute(route string) *Page {
	t := p.client.server.t
	t.Helper()
	if p.Route != route {
		t.Fatalf("ended at %s with status %d, want %s; it shows: %.600s", p.Route, p.Status, route, words(p.Find("body").Text()))
	}
	return p
}

// WantInvalid ends the test unless the form came back with the named field marked invalid and
// described by an error that holds the text.
func (p *Page) WantInvalid(field, text string) *Page {
	t := p.client.server.t
	t.Helper()
	p.Want(http.StatusBadRequest)
	control := p.Find(`[name="` + field + `"][aria-invalid="true"], fieldset:has([name="` + field + `"])`).Last()
	errorID, _, _ := strings.Cut(control.AttrOr("aria-describedby", ""), " ")
	if got := words(p.Find(`.field-error[id="` + errorID + `"]`).Text()); got == "" || !strings.Contains(got, text) {
		t.Fatalf("%s: the error of %s is %q, want %q; it shows: %.600s", p.Route, field, got, text, words(p.Find("body").Text()))
	}
	return p
}

// Value is what the named field would send.
func (p *Page) Value(field string) string { return values(p.Selection).Get(field) }

// Submit presses the one button of that name. Its form sends what it holds, hidden fields included,
// changed by the given pairs of name and value.
func (p *Page) Submit(button string, fields ...string) *Page {
	p.client.server.t.Helper()
	pressed := p.named("form button", button)
	form := pressed.Closest("form")
	sent := values(form)
	if name, ok := pressed.Attr("name"); ok {
		sent.Set(name, pressed.AttrOr("value", ""))
	}
	action := pressed.AttrOr("formaction", form.AttrOr("action", Prefix+p.Route))
	return p.client.postForm(p.client.server.origin+action, sent, fields)
}

// Follow opens the one link of that name.
func (p *Page) Follow(link string) *Page {
	p.client.server.t.Helper()
	return p.client.Get(p.client.server.origin + p.named("a", link).AttrOr("href", ""))
}

func (p *Page) named(selector, name string) *goquery.Selection {
	t := p.client.server.t
	t.Helper()
	found := p.Find(selector).FilterFunction(func(_ int, s *goquery.Selection) bool {
		return s.AttrOr("aria-label", words(s.Text())) == name
	})
	if found.Length() != 1 {
		t.Fatalf("%s has %d of %q named %q; it shows: %.600s", p.Route, found.Length(), selector, name, words(p.Find("body").Text()))
	}
	return found
}

func values(form *goquery.Selection) url.Values {
	sent := url.Values{}
	for _, control := range form.Find("input[name], select[name], textarea[name]").Not("[disabled]").EachIter() {
		name := control.AttrOr("name", "")
		switch {
		case control.Is("textarea"):
			sent.Add(name, control.Text())
		case control.Is("select"):
			chosen := control.Find("option[selected]").AddSelection(control.Find("option")).First()
			sent.Add(name, chosen.AttrOr("value", chosen.Text()))
		case !control.Is("[type=radio], [type=checkbox]"):
			sent.Add(name, control.AttrOr("value", ""))
		case control.Is("[checked]"):
			sent.Add(name, control.AttrOr("value", "on"))
		}
	}
	return sent
}
