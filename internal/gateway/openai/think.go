package openai

import "strings"

// maxLeadingSpace bounds how much white space is held back in case a tag follows.
const maxLeadingSpace = 64

type thinkState int

const (
	undecided thinkState = iota
	afterOpen
	inThought
	afterClose
	inAnswer
)

// thinkSplitter parts a leading <think> block from the answer, wherever chunks cut its tags.
// A tag anywhere else is plain text. The line breaks after either tag are dropped.
type thinkSplitter struct {
	// gemini makes the tag <thought>.
	gemini bool
	state  thinkState
	// held may yet turn out to start a tag.
	held string
}

func (t *thinkSplitter) tags() (thinkOpen, thinkClose string) {
	if t.gemini {
		return "<thought>", "</thought>"
	}
	return "<think>", "</think>"
}

func (t *thinkSplitter) split(piece string) (reasoning, text string) {
	_, thinkClose := t.tags()
	rest := t.held + piece
	t.held = ""
	for rest != "" {
		switch t.state {
		case undecided:
			rest = t.decide(rest)
		case afterOpen, afterClose:
			if rest = strings.TrimLeft(rest, "\r\n"); rest != "" {
				t.state++
			}
		case inThought:
			var closed bool
			if reasoning, rest, closed = strings.Cut(rest, thinkClose); closed {
				t.state = afterClose
			} else if i := strings.LastIndexByte(reasoning, '<'); i >= 0 && strings.HasPrefix(thinkClose, reasoning[i:]) {
				reasoning, t.held = reasoning[:i], reasoning[i:]
			}
		case inAnswer:
			return reasoning, rest
		}
	}
	return reasoning, ""
}

// decide looks at the start of the content, and returns what is left to split.
func (t *thinkSplitter) decide(start string) string {
	thinkOpen, thinkClose := t.tags()
	trimmed := strings.TrimLeft(start, " \t\r\n")
	switch {
	case len(start)-len(trimmed) > maxLeadingSpace:
	case strings.HasPrefix(trimmed, thinkOpen):
		t.state = afterOpen
		return trimmed[len(thinkOpen):]
	case strings.HasPrefix(trimmed, thinkClose): // The prompt's template opened the block.
		t.state = afterClose
		return trimmed[len(thinkClose):]
	case strings.HasPrefix(thinkOpen, trimmed), strings.HasPrefix(thinkClose, trimmed):
		t.held = start
		return ""
	}
	t.state = inAnswer
	return start
}

// flush releases what never became a tag. White space alone is no output.
func (t *thinkSplitter) flush() (reasoning, text string) {
	switch {
	case t.state == inThought:
		return t.held, ""
	case strings.TrimSpace(t.held) == "":
		return "", ""
	}
	return "", t.held
}
