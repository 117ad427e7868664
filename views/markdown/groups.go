package markdown

import (
	"html"
	"math"
	"strconv"
	"strings"
)

// grouping wraps a long run of blocks or lines in elements that hold size each. A browser lays out
// and paints all the children of an element that grows, so without them a token would cost it more
// the longer the reply. The first size items need no wrapper.
type grouping struct {
	size       int
	tag, class string
}

var (
	blockGroups = grouping{24, "div", "blocks"}
	lineGroups  = grouping{48, "span", "lines"}
	ungrouped   = grouping{size: math.MaxInt}
)

// holder is the id of the element that holds an item.
func (g grouping) holder(id string, item int) string {
	if item < g.size {
		return id
	}
	return id + "-g" + strconv.Itoa(item/g.size)
}

// opens reports whether an item is the first of a wrapper.
func (g grouping) opens(item int) bool { return item > 0 && item%g.size == 0 }

// write writes the items from the first of a group up to end.
func (g grouping) write(out *strings.Builder, escapedID string, first, end int, item func(int)) {
	for i := first; i < end; i++ {
		if g.opens(i) {
			writeAll(out, "<", g.tag, ` class="`, g.class, `" id="`, g.holder(escapedID, i), `">`)
		}
		item(i)
		if i >= g.size && (i+1 == end || g.opens(i+1)) {
			writeAll(out, "</", g.tag, ">")
		}
	}
}

// extend appends to an element that shows so many items: rest, which joins the last, and then more.
func (p *patcher) extend(g grouping, id string, shown int, rest string, more []string) {
	fit := 0
	for fit < len(more) && !g.opens(shown+fit) {
		fit++
	}
	if rest += strings.Join(more[:fit], ""); rest != "" {
		p.add(Append, g.holder(id, shown-1), rest)
	}
	if fit < len(more) {
		var out strings.Builder
		g.write(&out, html.EscapeString(id), shown+fit, shown+len(more), func(i int) { out.WriteString(more[i-shown]) })
		p.add(Append, id, out.String())
	}
}

// codeLines cuts the HTML of code, in which no element spans a line, and puts tail after the last.
func codeLines(body []byte, tail string) []string {
	lines := strings.SplitAfter(string(body), "\n")
	lines[len(lines)-1] += tail
	return lines
}
