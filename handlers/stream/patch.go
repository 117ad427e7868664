package stream

import (
	"bytes"
	"context"
	"sync"

	"github.com/a-h/templ"

	"glassbox/views/markdown"
)

// The swap styles that the page's htmx extension adds to those of markdown patches.
const (
	// swapTail puts messages after their parent, in place of whatever followed it.
	swapTail = "tail"
	// swapReplace morphs an element, which keeps focus and selection.
	swapReplace = "replace"
	swapAppend  = "append"
)

// Patch is a list of out-of-band swaps for htmx. Each is a template, so that table rows parse.
type Patch struct {
	html *bytes.Buffer
	err  error
}

var patchBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// recycle ends the life of the patch and of its bytes.
func (p *Patch) recycle() {
	if p.html != nil {
		p.html.Reset()
		patchBuffers.Put(p.html)
		p.html = nil
	}
}

// patchEvent encodes swaps, with room for the field names of a few lines.
func patchEvent(id int64, html []byte) []byte {
	return AppendEvent(make([]byte, 0, len(html)+len(html)/64+64), eventPatch, id, html)
}

// Replace morphs the element with an id into the component.
func (p *Patch) Replace(id string, component templ.Component) { p.swap(swapReplace, id, component) }

// Bytes returns the swaps as HTML.
func (p *Patch) Bytes() ([]byte, error) {
	if p.html == nil {
		return nil, nil
	}
	return p.html.Bytes(), p.err
}

func (p *Patch) swap(style, id string, components ...templ.Component) {
	p.open(style, id)
	for _, component := range components {
		if err := component.Render(context.Background(), p.html); err != nil {
			p.err = err
		}
	}
	p.html.WriteString("</template>")
}

func (p *Patch) markdown(patches []markdown.Patch) {
	for _, patch := range patches {
		p.open(string(patch.Op), patch.Target)
		p.html.WriteString(patch.HTML)
		p.html.WriteString("</template>")
	}
}

func (p *Patch) open(style, id string) {
	if p.html == nil {
		p.html = patchBuffers.Get().(*bytes.Buffer)
	}
	p.html.WriteString(`<template hx-swap-oob="`)
	p.html.WriteString(style)
	p.html.WriteString(":#")
	p.html.WriteString(templ.EscapeString(id))
	p.html.WriteString(`">`)
}
