package artifact

import (
	"regexp"
	"strings"
)

// opening matches a fence's first line: its margin within quotes and lists, its marker and its language.
var opening = regexp.MustCompile("^([ \t>]*(?:(?:[-*+]|[0-9]{1,9}[.)])[ \t]+)?)(`{3,}|~{3,})[ \t]*([^`\\s]*)[^`]*$")

type fence struct {
	margin, marker string
	mermaid        bool
	body           strings.Builder
}

// mermaidFences finds the sources of closed Mermaid fences in one pass. One quoted within another fence is not a diagram.
func mermaidFences(markdown string) (sources []string) {
	var open *fence
	for line := range strings.Lines(markdown) {
		if open == nil {
			open = openedBy(line)
			continue
		}
		if line = open.inside(line); !open.closedBy(line) {
			if open.mermaid {
				open.body.WriteString(line)
			}
			continue
		}
		if open.mermaid {
			sources = append(sources, open.body.String())
		}
		open = nil
	}
	return sources
}

func openedBy(line string) *fence {
	if !strings.Contains(line, "```") && !strings.Contains(line, "~~~") {
		return nil
	}
	match := opening.FindStringSubmatch(line)
	if match == nil {
		return nil
	}
	return &fence{margin: match[1], marker: match[2], mermaid: strings.EqualFold(match[3], "mermaid")}
}

// inside takes the fence's margin off a line.
func (f *fence) inside(line string) string {
	n := 0
	for n < min(len(line), len(f.margin)) && (line[n] == ' ' || line[n] == '\t' || line[n] == '>' && f.margin[n] == '>') {
		n++
	}
	return line[n:]
}

func (f *fence) closedBy(line string) bool {
	marker := strings.TrimSpace(line)
	return strings.HasPrefix(marker, f.marker) && strings.Trim(marker, f.marker[:1]) == "" && !strings.HasPrefix(line, "    ")
}
