package chunk

import (
	"regexp"
	"strings"
)

// markdown takes the next block of Markdown.
func (s *scanner) markdown() block {
	from := s.at
	if s.header.to > 0 && s.continuesTable() {
		s.line()
		return block{span: span{from, s.at}, header: s.header, byLine: true}
	}
	s.header = span{}

	startsTable, first := s.startsTable(), s.line()
	switch level, fence := headingLevel(first), fenceOf(first); {
	case level > 0:
		s.under.enter(level, title(strings.TrimLeft(first, " ")[level:]))
		return block{span: span{from, s.at}, level: level}
	case fence != "":
		for !s.done() && !closes(s.line(), fence) {
		}
		return block{span: span{from, s.at}, byLine: true}
	case from == 0 && s.frontMatter(first):
		return block{span: span{from, s.at}, byLine: true}
	case startsTable:
		// The first row comes along, so that a header never ends a chunk.
		s.header = span{from, from + len(strings.TrimRight(first, "\n"))}
		if s.line(); s.continuesTable() {
			s.line()
		}
		return block{span: span{from, s.at}, header: s.header, byLine: true}
	}

	if level := underlineLevel(s.peek()); level > 0 && !isItem(first) && underlineLevel(first) == 0 {
		s.under.enter(level, title(first))
		s.line()
		return block{span: span{from, s.at}, level: level}
	}
	for !interrupts(s.peek()) && !isItem(s.peek()) && !s.startsTable() {
		s.line()
	}
	return block{span: span{from, s.at}}
}

// interrupts is true of a line that ends a paragraph or a table.
func interrupts(line string) bool {
	return isBlank(line) || headingLevel(line) > 0 || fenceOf(line) != ""
}

func (s *scanner) startsTable() bool {
	line := s.peek()
	if !strings.Contains(line, "|") {
		return false
	}
	rule := firstLine(s.text[s.at+len(line):])
	return strings.Trim(rule, "|-: \t\n") == "" && strings.Contains(rule, "|") && strings.Contains(rule, "-")
}

func (s *scanner) continuesTable() bool {
	afterBlank := isBlank(s.text[strings.LastIndexByte(s.text[:s.at-1], '\n')+1 : s.at])
	return !afterBlank && !interrupts(s.peek()) && strings.Contains(s.peek(), "|")
}

// frontMatter passes over the settings at the top of a file, whose comments and last line look like headings.
func (s *scanner) frontMatter(first string) bool {
	const rule, longest = "---", 10_000
	if strings.TrimSpace(first) != rule || isBlank(s.peek()) {
		return false
	}
	end := strings.Index(s.text[s.at:min(len(s.text), s.at+longest)], "\n"+rule)
	if end >= 0 {
		s.at += end + 1
		s.line()
	}
	return end >= 0
}

// run counts the times that a line's first character repeats.
func run(line string) int {
	n := 0
	for n < len(line) && line[n] == line[0] {
		n++
	}
	return n
}

func headingLevel(line string) int {
	marked := strings.TrimLeft(line, " ")
	level := run(marked)
	if !strings.HasPrefix(marked, "#") || len(line)-len(marked) > 3 || level > len(outline{}) || !startsBlank(marked[level:]) {
		return 0
	}
	return level
}

func startsBlank(text string) bool {
	return text == "" || text[0] == ' ' || text[0] == '\t' || text[0] == '\n'
}

// underlineLevel is the level of the heading that a line of = or - makes of the line above it.
func underlineLevel(line string) int {
	if line = strings.TrimSpace(line); len(line) < 2 || run(line) < len(line) {
		return 0
	}
	return strings.IndexByte("=-", line[0]) + 1
}

// fenceOf gives the marks with which a line opens fenced code. They may be indented, as in a list.
func fenceOf(line string) string {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(line[run(line):], "`") {
		return line[:run(line)]
	}
	return ""
}

func closes(line, fence string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, fence) && run(line) == len(line)
}

func isItem(line string) bool {
	line = strings.TrimLeft(line, " \t")
	marker, marks := strings.TrimLeft(line, "0123456789"), "-*+"
	if len(marker) < len(line) {
		marks = ".)"
	}
	return marker != "" && strings.IndexByte(marks, marker[0]) >= 0 && startsBlank(marker[1:])
}

// inlineMarkup finds links, code, bold text and anchors. What a reader sees of each is in a group.
var inlineMarkup = regexp.MustCompile("!?\\[([^\\[\\]]*)\\]\\([^()]*\\)|`([^`]+)`|\\*\\*([^*]+)\\*\\*|\\{#[^{}]*\\}")

// title gives a heading's words without their markup.
func title(text string) string {
	text = strings.TrimSpace(text[:fit(text, 4*maxTitle)])
	if open := strings.TrimRight(text, "#"); open == "" || strings.HasSuffix(open, " ") {
		text = open
	}
	if strings.ContainsAny(text, "[`*{") {
		text = inlineMarkup.ReplaceAllString(text, "$1$2$3")
	}
	return strings.Join(strings.Fields(text), " ")
}
