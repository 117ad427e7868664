package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
)

func isHTML(name string, data []byte) bool {
	switch extension(name) {
	case ".html", ".htm", ".xhtml":
		return true
	case ".md", ".markdown", ".mdx":
		return false
	}
	start := bytes.ToLower(bytes.TrimLeft(data[:min(len(data), 1024)], "\uFEFF \t\r\n"))
	return bytes.HasPrefix(start, []byte("<!doctype html")) || bytes.HasPrefix(start, []byte("<html"))
}

// readHTML gives what a visitor reads on a page, as Markdown.
func readHTML(ctx context.Context, d *draft, name string, data []byte) (Document, error) {
	// A page keeps its <meta> when an editor saves it as UTF-8, so it is believed only of other bytes.
	declared, label, certain := charset.DetermineEncoding(data, "")
	if isGuess := declared == charmap.Windows1252; !isGuess && !certain && label != "utf-8" && !utf8.Valid(data) {
		var err error
		if data, err = declared.NewDecoder().Bytes(data); err != nil {
			return Document{}, damaged(name, err)
		}
	}
	source, note, err := decode(name, data)
	if err != nil {
		return Document{}, err
	}
	d.note(misnamed(name))
	d.note(note)

	// The tokenizer, since a tree takes tens of times the file's size, and the parser refuses deep ones.
	page := webPage{tokens: html.NewTokenizer(cancellable{ctx, strings.NewReader(source)})}
	for page.next() && page.out.Len() <= d.room() {
	}
	if err := page.tokens.Err(); err != nil && !errors.Is(err, io.EOF) {
		return Document{}, err
	}
	page.flush()
	text := page.finish()
	if text == "" {
		return Document{}, refuse(name, "has no text to read. If it needs JavaScript, open it in a browser and print it to PDF.")
	}
	if page.skipping != "" {
		d.note(fmt.Sprintf("A <%s> element is never closed, so nothing after it was read.", page.skipping))
	}
	d.add(Section{Format: Converted, Text: text})
	return d.document("text/plain"), nil
}

// webPage follows a page's tags. What only a style hides is read, since tabs and accordions hold content.
type webPage struct {
	prose
	tokens  *html.Tokenizer
	phrase  phrase
	formula formula
	// block is what the phrase will be written as.
	block passage
	// spaced says that white space came last, or that the line has only begun.
	spaced         bool
	struck, raised bool
	// lists has the next number of each open list, or bullets.
	lists []int
	// skipping names the element that is being passed over, of which so many are open.
	skipping     string
	skippingOpen int
	// title waits for the first passage, which may repeat it.
	title   string
	inTitle bool
}

const bullets = -1

func (w *webPage) next() bool {
	kind := w.tokens.Next()
	switch kind {
	case html.ErrorToken:
		return false
	case html.TextToken:
		if w.skipping == "" {
			w.text(string(w.tokens.Text()))
		}
	case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
		name, _ := w.tokens.TagName()
		tag := atom.Lookup(name)
		if kind == html.SelfClosingTagToken {
			w.tokens.NextIsNotRawText() // XHTML's <script/> has no content.
		}
		if w.skips(kind, tag) {
			break
		}
		if kind != html.EndTagToken {
			w.phrase.write(w.formula.start(string(name)), w.struck, false)
			w.start(tag)
		}
		if kind != html.StartTagToken {
			w.phrase.write(w.formula.end(string(name)), w.struck, false)
			w.end(tag)
		}
	}
	return true
}

// skips reports whether a tag belongs to something that is no part of the page's text.
func (w *webPage) skips(kind html.TokenType, tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Noembed, atom.Noframes, atom.Iframe,
		atom.Svg, atom.Nav, atom.Select, atom.Datalist, atom.Annotation:
		switch {
		case w.skipping != "" && w.skipping != tag.String():
		case kind == html.StartTagToken:
			w.skipping = tag.String()
			w.skippingOpen++
		case kind == html.EndTagToken && w.skippingOpen > 0:
			if w.skippingOpen--; w.skippingOpen == 0 {
				w.skipping = ""
			}
		}
		return true
	}
	return w.skipping != ""
}

func (w *webPage) text(text string) {
	switch {
	case w.inTitle:
		w.title = oneLine(text)
	case w.block.code:
		w.phrase.write(text, false, false)
	default:
		words := oneLine(strings.ReplaceAll(text, "\u00ad", ""))
		if first, _ := utf8.DecodeRuneInString(text); unicode.IsSpace(first) {
			w.space()
		}
		if words != "" {
			w.phrase.write(words, w.struck, w.raised)
			w.spaced = false
		}
		if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsSpace(last) {
			w.space()
		}
	}
}

func (w *webPage) space() {
	if !w.spaced {
		w.phrase.write(" ", w.phrase.struck && w.struck, w.phrase.raised && w.raised)
	}
	w.spaced = true
}

func (w *webPage) start(tag atom.Atom) {
	w.separate(tag)
	switch tag {
	case atom.Title:
		w.inTitle = true
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.block.level = int(tag.String()[1] - '0')
	case atom.Pre:
		w.block.code = true
	case atom.Br:
		w.phrase.write("\n", w.phrase.struck, false)
		w.spaced = true
	case atom.Img:
		if alt := w.attributes("alt")[0]; strings.TrimSpace(alt) != "" {
			w.text(" " + alt + " ")
		}
	case atom.S, atom.Strike, atom.Del:
		w.struck = true
	case atom.Sup:
		w.raised = true
	case atom.Ul, atom.Menu:
		w.lists = append(w.lists, bullets)
	case atom.Ol:
		w.lists = append(w.lists, max(numberOr(w.attributes("start")[0], 1), 0))
	case atom.Li:
		w.startItem()
	case atom.Table:
		w.startTable()
	case atom.Tr:
		w.endRow()
	case atom.Td, atom.Th:
		spans := w.attributes("colspan", "rowspan")
		w.startCell(numberOr(spans[0], 1), numberOr(spans[1], 1))
	}
}

func (w *webPage) startItem() {
	w.block.marker, w.block.depth = "-", max(len(w.lists)-1, 0)
	if len(w.lists) > 0 && w.lists[w.block.depth] != bullets {
		number := max(numberOr(w.attributes("value")[0], w.lists[w.block.depth]), 0)
		w.block.marker, w.lists[w.block.depth] = strconv.Itoa(number)+".", number+1
	}
}

func (w *webPage) end(tag atom.Atom) {
	w.separate(tag)
	switch tag {
	case atom.Title:
		w.inTitle = false
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Pre, atom.Li:
		w.block = passage{}
	case atom.S, atom.Strike, atom.Del:
		w.struck = false
	case atom.Sup:
		w.raised = false
	case atom.Ul, atom.Menu, atom.Ol:
		w.block, w.lists = passage{}, w.lists[:max(len(w.lists)-1, 0)]
	case atom.Table:
		w.endTable()
	case atom.Tr:
		w.endRow()
	}
}

// separate ends the passage at either tag of an element that stands on lines of its own.
func (w *webPage) separate(tag atom.Atom) {
	switch tag {
	case atom.P, atom.Div:
		// Highlighters give each line of code one of its own.
		if !w.block.code {
			w.flush()
		} else if !strings.HasSuffix(w.phrase.text.String(), "\n") {
			w.phrase.write("\n", false, false)
		}
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Pre, atom.Ul, atom.Ol, atom.Menu, atom.Li,
		atom.Table, atom.Caption, atom.Tr, atom.Td, atom.Th, atom.Dl, atom.Dt, atom.Dd, atom.Blockquote, atom.Hr,
		atom.Main, atom.Article, atom.Section, atom.Aside, atom.Header, atom.Footer, atom.Address, atom.Center,
		atom.Figure, atom.Figcaption, atom.Details, atom.Summary, atom.Dialog, atom.Form, atom.Fieldset, atom.Legend:
		w.flush()
	case atom.Button, atom.Label, atom.Textarea, atom.Input, atom.Rt:
		w.space()
	}
}

func (w *webPage) flush() {
	block := w.block
	block.text, w.spaced, w.raised = w.phrase.take(), true, false
	if block.level > 0 {
		block.text = strings.TrimRight(block.text, " ¶\u200b") // The mark of a link to the heading.
	}
	if strings.TrimSpace(block.text) == "" {
		return
	}
	if w.title != "" && (block.level != 1 || !strings.Contains(w.title, oneLine(block.text))) {
		w.write(passage{level: 1, text: w.title})
	}
	w.add(block)
	w.title, w.block = "", passage{code: block.code}
}

// attributes gives the values of the current tag's attributes of these names. It works once for a tag.
func (w *webPage) attributes(names ...string) []string {
	values := make([]string, len(names))
	for more := true; more; {
		var key, value []byte
		key, value, more = w.tokens.TagAttr()
		if i := slices.Index(names, string(key)); i >= 0 {
			values[i] = string(value)
		}
	}
	return values
}

func numberOr(text string, otherwise int) int {
	if number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32); err == nil {
		return int(number)
	}
	return otherwise
}
