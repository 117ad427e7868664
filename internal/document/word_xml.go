package document

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// These bound what the XML decoder holds at once, far above what a word processor writes.
const maxXMLDepth, maxXMLToken = 512, 16 << 20

// errEnough stops a walk once there is no room for more text.
var errEnough = errors.New("document: enough text was read")

// element is an XML element, known by its local name: Word's two dialects differ only in their namespaces.
type element struct {
	name, parent string
	attributes   []xml.Attr
}

func (e element) attribute(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e element) value() string { return e.attribute("val") }

// isOn reads a switch, which is on unless it says otherwise.
func (e element) isOn() bool {
	value := e.value()
	return value != "0" && value != "false" && value != "off"
}

// xmlVisitor is told of a part's elements in order. Only start is required.
type xmlVisitor struct {
	// start returns false to pass over the element's content and its end.
	start func(element) bool
	end   func(name string) error
	text  func(parent string, text []byte) error
}

// walk streams a part through the visitor. A part that is nil is empty.
func (v xmlVisitor) walk(ctx context.Context, part *zip.File) error {
	if part == nil {
		return nil
	}
	return readPart(ctx, part, func(content io.Reader) error {
		// The format allows UTF-8, and UTF-16 with a byte-order mark.
		token := &io.LimitedReader{R: transform.NewReader(content, unicode.BOMOverride(transform.Nop))}
		decoder := xml.NewDecoder(token)
		decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		return v.follow(func() (xml.Token, error) {
			token.N = maxXMLToken
			next, err := decoder.RawToken()
			if token.N == 0 {
				return nil, errors.New("an XML token is too long")
			}
			return next, err
		})
	})
}

func (v xmlVisitor) follow(next func() (xml.Token, error)) error {
	open := []string{""}
	// passing counts the open elements that are being passed over.
	passing := 0
	for {
		token, err := next()
		if errors.Is(err, io.EOF) && len(open) == 1 {
			return nil
		}
		if err != nil {
			return err
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if open = append(open, token.Name.Local); len(open) > maxXMLDepth {
				return errors.New("XML elements are nested too deeply")
			}
			if passing > 0 || !v.start(element{token.Name.Local, parent, token.Attr}) {
				passing++
			}
		case xml.EndElement:
			if token.Name.Local != parent || len(open) == 1 {
				return errors.New("an XML element is closed by another")
			}
			if open = open[:len(open)-1]; passing > 0 {
				passing--
			} else if v.end != nil {
				err = v.end(parent)
			}
		case xml.CharData:
			if passing == 0 && v.text != nil {
				err = v.text(parent, token)
			}
		}
		if err != nil {
			return err
		}
	}
}
