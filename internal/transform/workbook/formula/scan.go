package formula

import "strings"

// Kind says what a reference points to.
type Kind int

// The kinds of reference.
const (
	// Cells is an area.
	Cells Kind = iota
	// Named is a defined name, or a table.
	Named
	// Structured is some of a table, as in Sales[Price].
	Structured
	// Self is the formula's own place, as in ROW().
	Self
	// Computed is cells that INDIRECT picks: on one sheet, or anywhere if its use says so.
	Computed
)

// Ref is one reference.
type Ref struct {
	Kind Kind
	// Sheet is "" for the formula's own. LastSheet is set in Jan:Dec!A1.
	Sheet, LastSheet string
	// External says that it is to another file.
	External bool
	Area     Area
	// Name is "" where a table's own formula leaves the table out.
	Name   string
	Fields []Field
	// ThisRow says that it is to one row of the table, and Edges that it takes in the header or the totals.
	ThisRow, Edges bool
	Use            Use

	// Beside is a range under another sheet's name whose rows the formula pairs with these, or nil.
	Beside *Ref

	start, end int
}

// call is an open bracket. Plain brackets have no name.
type call struct {
	name string
	// starts has the offset of each argument.
	starts []int
	// direct has the references that are in no further call.
	direct []argument
}

type argument struct{ ref, position int }

type scanner struct {
	text  string
	at    int
	refs  []Ref
	calls []call
}

// Scan finds the references in a formula as files store it: in English, without the leading equals sign.
func Scan(formula string) []Ref {
	s := scanner{text: formula}
	for s.at < len(formula) {
		switch b := formula[s.at]; {
		case b == '"' && len(s.calls) > 0 && s.calls[len(s.calls)-1].name == "DUMMYFUNCTION":
			s.wrapped()
		case b == '"':
			s.quoted()
		case b == '#':
			s.at++
			s.at += len(s.word(s.at))
		case b == '(' || b == '{':
			s.open("")
		case b == ')' || b == '}':
			s.close()
		case b == ',' && len(s.calls) > 0:
			s.at++
			top := &s.calls[len(s.calls)-1]
			top.starts = append(top.starts, s.at)
		case b == '\'' || b == '[' || isWordByte(b):
			s.operand()
		default:
			s.at++
		}
	}
	return s.refs
}

func isWordByte(b byte) bool {
	return isLetter(b) || isDigit(b) || b >= 0x80 || strings.IndexByte(`_.$\?`, b) >= 0
}

func (s *scanner) byteAt(at int) byte {
	if at < 0 || at >= len(s.text) {
		return 0
	}
	return s.text[at]
}

func (s *scanner) word(from int) string {
	to := from
	for isWordByte(s.byteAt(to)) {
		to++
	}
	return s.text[from:to]
}

// quoted passes over text in quotes, in which a quote is doubled, and returns it.
func (s *scanner) quoted() string {
	quote, start := s.text[s.at:s.at+1], s.at+1
	for s.at = start; s.at < len(s.text); s.at++ {
		if s.text[s.at] != quote[0] {
			continue
		}
		if s.at++; s.byteAt(s.at) != quote[0] {
			return strings.ReplaceAll(s.text[start:s.at-1], quote+quote, quote)
		}
	}
	return ""
}

// wrapped reads a formula that only Google Sheets can calculate, which it saves as text and takes back on opening.
func (s *scanner) wrapped() {
	start := s.at + 1
	s.quoted()
	if s.byteAt(start-2) != '(' || s.byteAt(s.at) != ')' {
		// A long one comes in pieces, which may part a reference.
		s.refs = append(s.refs, Ref{Kind: Computed, Use: Use{Roams: true}})
		return
	}
	// The space keeps each reference at its offset.
	for _, ref := range Scan(strings.ReplaceAll(s.text[start:s.at-1], `""`, ` "`)) {
		if ref.Kind != Structured {
			ref.start, ref.end = start+ref.start, start+ref.end
			s.refs = append(s.refs, ref)
		}
	}
}

func (s *scanner) operand() {
	var ref Ref
	begin := s.at
	if s.text[s.at] == '[' {
		s.selector(&ref)
		if next := s.byteAt(s.at); next != '!' && !isWordByte(next) {
			s.add(ref, begin)
			return
		}
		ref = Ref{External: true}
	}
	s.sheetPrefix(&ref)

	word := s.word(s.at)
	if word == "" {
		return
	}
	ref.start = s.at
	s.at += len(word)
	switch next := s.byteAt(s.at); {
	case next == '(':
		s.open(strings.ToUpper(word[strings.LastIndexByte(word, '.')+1:]))
		return
	case next == '[':
		ref.Name = word
		s.selector(&ref)
	case s.area(&ref):
	case isDigit(word[0]) || word[0] == '.' || strings.EqualFold(word, "TRUE") || strings.EqualFold(word, "FALSE"):
		return
	default:
		ref.Kind, ref.Name = Named, word
	}
	s.add(ref, begin)
}

func (s *scanner) sheetPrefix(ref *Ref) {
	var sheets string
	if s.byteAt(s.at) == '\'' {
		sheets = s.quoted()
	} else {
		sheets = s.word(s.at)
		if _, isCell := ParseArea(sheets); !isCell && s.byteAt(s.at+len(sheets)) == ':' {
			sheets += ":" + s.word(s.at+len(sheets)+1)
		}
		if s.byteAt(s.at+len(sheets)) != '!' {
			return
		}
		s.at += len(sheets)
	}
	if s.byteAt(s.at) == '!' {
		s.at++
	}
	ref.External = ref.External || strings.Contains(sheets, "[")
	ref.Sheet, ref.LastSheet, _ = strings.Cut(sheets, ":")
}

// area reads the word before s.at as an area, together with the next if a colon joins them.
func (s *scanner) area(ref *Ref) (ok bool) {
	if s.byteAt(s.at) == ':' {
		end := s.at + 1 + len(s.word(s.at+1))
		if next := s.byteAt(end); next != '(' && next != '!' {
			if ref.Area, ok = ParseArea(s.text[ref.start:end]); ok {
				s.at = end
			}
		}
	}
	if !ok {
		ref.Area, ok = ParseArea(s.text[ref.start:s.at])
	}
	ref.end = s.at
	return ok
}

func (s *scanner) add(ref Ref, begin int) {
	// In A1:INDEX(…) it is only a corner of the cells that count.
	ref.Use.Roams = ref.Use.Roams || s.byteAt(begin-1) == ':' || s.byteAt(s.at) == ':'
	s.refs = append(s.refs, ref)
	s.pass(len(s.refs) - 1)
}

// pass makes a reference part of the current argument of the innermost call.
func (s *scanner) pass(ref int) {
	if len(s.calls) > 0 {
		top := &s.calls[len(s.calls)-1]
		top.direct = append(top.direct, argument{ref, len(top.starts) - 1})
	}
}

func (s *scanner) open(name string) {
	s.at++
	s.calls = append(s.calls, call{name: name, starts: []int{s.at}})
}

func (s *scanner) close() {
	s.at++
	if len(s.calls) == 0 {
		return
	}
	closed := s.calls[len(s.calls)-1]
	s.calls = s.calls[:len(s.calls)-1]
	args := make([]string, len(closed.starts))
	for i, end := len(args)-1, s.at; i >= 0; i-- {
		args[i], end = strings.TrimSpace(s.text[closed.starts[i]:end-1]), closed.starts[i]
	}
	for _, arg := range closed.direct {
		if closed.name == "" {
			s.pass(arg.ref)
		} else {
			s.refs[arg.ref].classify(closed.name, arg.position, args)
		}
	}
	s.pair(closed)
	switch {
	case (closed.name == "ROW" || closed.name == "COLUMN") && args[0] == "":
		s.refs = append(s.refs, Ref{Kind: Self, Name: closed.name})
	case closed.name == "INDIRECT":
		s.refs = append(s.refs, indirect(args[0]))
	}
}
