package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"glassbox/internal/scripted"
)

// The targets, in KB of 1,000 bytes.
const (
	scriptTarget = 40
	pageTarget   = 100
)

const sampleReply = "## Reading a file\n\nOpen it, **check the error**, and scan it by line:\n\n" +
	"```go\nfile, err := os.Open(name)\nif err != nil {\n\treturn err\n}\ndefer file.Close()\nlines := bufio.NewScanner(file)\n```\n\n" +
	"| Call | Reads |\n|---|---|\n| `os.ReadFile` | all at once |\n| `bufio.Scanner` | a line at a time |\n\n" +
	"- Small files suit the first.\n- Large ones suit the second.\n"

func pageScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := httptest.NewServer(scripted.New(func(request scripted.Request) scripted.Reply {
		if request.IsTitle() {
			return scripted.Say("Reading a file in Go")
		}
		return scripted.Say(sampleReply)
	}))
	defer provider.Close()

	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		id, err := g.chat(ctx, "How do I read a file in Go?", func(string) {})
		if err != nil {
			return err
		}
		browser, err := g.signIn(ctx, email)
		if err != nil {
			return err
		}
		// Browsers offer brotli only over HTTPS and on localhost.
		for _, offer := range []struct{ name, encodings string }{{"brotli", "gzip, br"}, {"gzip", "gzip"}} {
			weight, err := weigh(ctx, browser, g.url+"/c/"+id, offer.encodings)
			if err != nil {
				return err
			}
			if !strings.Contains(weight.page, "a line at a time") || weight.script == 0 {
				return errors.New("the page lacks the reply or its scripts, so its weight would mean nothing")
			}
			rows = append(rows,
				figure("JavaScript, "+offer.name, float64(weight.script)/1000, "KB").atMost(scriptTarget),
				figure(fmt.Sprintf("All %d files, %s", weight.files, offer.name), float64(weight.total)/1000, "KB").atMost(pageTarget))
		}
		return nil
	})
	return rows, err
}

// signIn submits the sign-in form, and returns a client that holds the session.
func (g *instance) signIn(ctx context.Context, address string) (*http.Client, error) {
	jar, _ := cookiejar.New(nil) // It cannot fail without options.
	client := &http.Client{Jar: jar}
	form, err := download(ctx, client, g.url+"/login", "identity")
	if err != nil {
		return nil, err
	}
	fields := url.Values{}
	for input := range elements(form.text) {
		if input.Data == "input" {
			fields.Set(attribute(input, "name"), attribute(input, "value"))
		}
	}
	fields.Set("email", address)
	fields.Set("password", g.password)
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := fetch(ctx, client, http.MethodPost, g.url+"/login", header, fields.Encode())
	if err != nil {
		return nil, err
	}
	return client, response.Body.Close()
}

func attribute(element *html.Node, name string) string {
	for _, a := range element.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
