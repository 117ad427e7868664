package document

import "strings"

// wordStory follows one part that holds paragraphs: the body, the notes, a header or a footer.
type wordStory struct {
	prose
	file *wordFile
	// room is the most text that may be read.
	room int
	// open has the paragraph being read, after those that hold its text box.
	open []*wordParagraph
	// joined is a paragraph whose end was deleted, so that the next goes on from it.
	joined *wordParagraph
	// written counts bytes of text, and choices has its value at the start of each open set of alternatives.
	written int
	choices []int
	// note is the note being read.
	note wordNote
}

type wordParagraph struct {
	phrase
	look wordLook
	// notes are those that it cites, which are written after it so that they stay in its passage.
	notes      []string
	endDeleted bool
	// The look of the current run of text.
	runStruck, runRaised, runHidden bool
}

func (w *wordStory) visitor() xmlVisitor {
	return xmlVisitor{start: w.start, end: w.end, text: func(parent string, text []byte) error {
		if parent == "t" {
			w.insert(string(text))
		}
		return w.checkRoom()
	}}
}

// checkRoom counts both the text that was read, which may wait in a row, and what was written with its marks.
func (w *wordStory) checkRoom() error {
	if max(w.written, w.out.Len()) > w.room {
		return errEnough
	}
	return nil
}

// paragraph gives the innermost open paragraph, or one to be thrown away.
func (w *wordStory) paragraph() *wordParagraph {
	if len(w.open) == 0 {
		return &wordParagraph{}
	}
	return w.open[len(w.open)-1]
}

func (w *wordStory) insert(text string) {
	p := w.paragraph()
	p.write(text, p.runStruck, p.runRaised)
	w.file.hidden = w.file.hidden || p.runHidden
	w.written += len(text)
}

// mathMarks gives what stands before and after a part of an equation, without which a half would read as 12.
func mathMarks(name string) (before, after string) {
	switch name {
	case "num":
		return "(", ")"
	case "den":
		return "/(", ")"
	case "sup":
		return "^(", ")"
	case "sub":
		return "_(", ")"
	case "rad":
		return "√(", ")"
	}
	return "", ""
}

func (w *wordStory) start(e element) bool {
	switch e.name {
	case "p":
		w.startParagraph()
	case "del", "moveFrom":
		w.file.tracked = true
		if e.parent == "rPr" {
			w.paragraph().endDeleted = true
		}
		return false
	case "ins", "moveTo":
		w.file.tracked = true
	case "pPrChange", "rPrChange", "tcPrChange", "trPrChange", "tabs", "rt":
		return false // Former looks, tab stops and reading aids.
	case "AlternateContent":
		w.choices = append(w.choices, w.written)
	case "Choice", "Fallback":
		// A text box is saved twice, for new and for old programs.
		return len(w.choices) == 0 || w.choices[len(w.choices)-1] == w.written
	case "footnote", "endnote":
		w.note = wordNote{e.name, e.attribute("id")}
	case "footnoteReference", "endnoteReference":
		w.cite(wordNote{strings.TrimSuffix(e.name, "Reference"), e.attribute("id")})
	case "commentReference":
		w.file.comments = true
	case "altChunk":
		w.file.embedded = true
	case "blip", "imagedata":
		w.file.pictures = true
	case "tbl":
		w.startTable()
	case "gridBefore":
		if columns := numberOr(e.value(), 0); columns > 0 {
			w.startCell(columns, 1)
		}
	case "tc":
		w.startCell(1, 1)
	case "gridSpan":
		w.widenCell(numberOr(e.value(), 1))
	default:
		w.startInParagraph(e)
	}
	return true
}

func (w *wordStory) startParagraph() {
	p := w.joined
	if p == nil {
		p = &wordParagraph{}
	}
	p.look, p.endDeleted = wordLook{}, false
	w.open, w.joined = append(w.open, p), nil
}

func (w *wordStory) startInParagraph(e element) {
	switch p := w.paragraph(); e.name {
	case "r":
		p.runStruck, p.runRaised, p.runHidden = false, false, false
	case "strike", "dstrike":
		p.runStruck = p.runStruck || e.isOn()
	case "vertAlign":
		p.runRaised = e.value() == "superscript"
	case "vanish":
		p.runHidden = e.isOn()
	case "tab", "ptab":
		w.insert("\t")
	case "br", "cr":
		w.insert("\n")
	case "noBreakHyphen":
		w.insert("-")
	default:
		if before, _ := mathMarks(e.name); before != "" {
			w.insert(before)
		}
		p.look.set(e)
	}
}

func (w *wordStory) cite(note wordNote) {
	text, ok := w.file.notes[note]
	if !ok {
		return
	}
	delete(w.file.notes, note)
	w.file.cited[note.kind]++
	format := "decimal"
	if note.kind == "endnote" {
		format = "lowerRoman"
	}
	mark := "[^" + numeral(w.file.cited[note.kind], format) + "]"
	w.insert(mark)
	w.paragraph().notes = append(w.paragraph().notes, mark+": "+text)
}

func (w *wordStory) end(name string) error {
	switch name {
	case "p":
		p := w.paragraph()
		w.flushJoined()
		if w.open = w.open[:len(w.open)-1]; p.endDeleted {
			w.joined = p
		} else {
			w.addParagraph(p)
		}
	case "AlternateContent":
		w.choices = w.choices[:len(w.choices)-1]
	case "footnote", "endnote":
		w.file.notes[w.note] = oneLine(w.finish())
		w.room -= w.out.Len()
		w.prose = prose{}
	case "tc":
		w.flushJoined()
	case "tr":
		w.endRow()
	case "tbl":
		w.endTable()
	default:
		if _, after := mathMarks(name); after != "" {
			w.insert(after)
		}
	}
	return w.checkRoom()
}

// flushJoined writes a paragraph that has no next one to join.
func (w *wordStory) flushJoined() {
	if p := w.joined; p != nil && p.text.Len() > 0 {
		w.addParagraph(p)
	}
	w.joined = nil
}

func (w *wordStory) addParagraph(p *wordParagraph) {
	look := w.file.styles.resolve(p.look)
	block := passage{text: p.take(), level: look.level}
	block.marker, block.depth = w.file.lists.next(look)
	w.add(block)
	for _, note := range p.notes {
		w.add(passage{text: note})
	}
}

// finish gives the text, with that of any paragraph that the reading stopped in.
func (w *wordStory) finish() string {
	w.flushJoined()
	for _, p := range w.open {
		w.addParagraph(p)
		p.notes = nil
	}
	return w.prose.finish()
}
