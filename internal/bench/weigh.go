package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"

	"github.com/andybalholm/brotli"
	"golang.org/x/net/html"
)

var (
	// moduleImport leaves out import(). A browser test checks that chatting reaches none.
	moduleImport = regexp.MustCompile(`\b(?:import|from)\s*["'](\.{0,2}/[^"']+)["']`)
	docComment   = regexp.MustCompile(`(?s)/\*\*\s.*?\*/`)
	styleImport  = regexp.MustCompile(`(?:url\(\s*["']?|@import\s*["'])([^"')]+)`)
	loadedLink   = regexp.MustCompile(`stylesheet|icon|preload|manifest`)
)

// weight is what a page and all that it loads transfer, in bytes.
type weight struct {
	script, total, files int
	page                 string
}

// file is one download.
type file struct {
	url         *url.URL
	contentType string
	text        string
	transferred int
}

// weigh fetches a page and, once each, everything that it refers to, however indirectly.
func weigh(ctx context.Context, client *http.Client, page, encodings string) (weight, error) {
	var w weight
	seen := map[string]bool{page: true}
	for queue := []string{page}; len(queue) > 0; queue = queue[1:] {
		f, err := download(ctx, client, queue[0], encodings)
		if err != nil {
			return weight{}, err
		}
		if w.files++; w.files == 1 {
			w.page = f.text
		}
		w.total += f.transferred
		if strings.Contains(f.contentType, "javascript") {
			w.script += f.transferred
		}
		for _, reference := range f.references() {
			if strings.HasPrefix(reference, "data:") || strings.HasPrefix(reference, "#") {
				continue
			}
			next, err := f.url.Parse(reference)
			if err != nil {
				return weight{}, err
			}
			if next.Host != f.url.Host {
				return weight{}, errors.New("the page loads from another host: " + next.String())
			}
			if next.Fragment = ""; !seen[next.String()] {
				seen[next.String()] = true
				queue = append(queue, next.String())
			}
		}
	}
	return w, nil
}

func (f file) references() (found []string) {
	var matches [][]string
	switch {
	case strings.Contains(f.contentType, "javascript"):
		matches = moduleImport.FindAllStringSubmatch(docComment.ReplaceAllString(f.text, ""), -1)
	case strings.Contains(f.contentType, "css"):
		matches = styleImport.FindAllStringSubmatch(f.text, -1)
	case strings.Contains(f.contentType, "html"):
		for element := range elements(f.text) {
			if source := attribute(element, "src"); source != "" {
				found = append(found, source)
			} else if element.Data == "use" || element.Data == "link" && loadedLink.MatchString(attribute(element, "rel")) {
				found = append(found, attribute(element, "href"))
			}
		}
	}
	for _, match := range matches {
		found = append(found, match[1])
	}
	return found
}

func download(ctx context.Context, client *http.Client, address, encodings string) (file, error) {
	response, err := fetch(ctx, client, http.MethodGet, address, http.Header{"Accept-Encoding": {encodings}}, "")
	if err != nil {
		return file{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, bodyErr := io.ReadAll(response.Body)
	headers, headersErr := httputil.DumpResponse(response, false)
	if err := errors.Join(bodyErr, headersErr); err != nil {
		return file{}, err
	}
	var plain io.Reader = bytes.NewReader(body)
	switch response.Header.Get("Content-Encoding") {
	case "br":
		plain = brotli.NewReader(plain)
	case "gzip":
		if plain, err = gzip.NewReader(plain); err != nil {
			return file{}, err
		}
	}
	text, err := io.ReadAll(plain)
	return file{response.Request.URL, response.Header.Get("Content-Type"), string(text), len(headers) + len(body)}, err
}

func elements(page string) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		document, err := html.Parse(strings.NewReader(page))
		if err != nil {
			return
		}
		for node := range document.Descendants() {
			if node.Type == html.ElementNode && !yield(node) {
				return
			}
		}
	}
}
