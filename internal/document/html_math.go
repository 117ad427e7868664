package document

// formula writes MathML on one line. Its bare text would give a half as 12.
type formula struct {
	open []mathElement
}

type mathElement struct {
	// marks has what goes before each child, and end what follows the last.
	marks []string
	end   string
}

// start gives the text that stands for an opening tag.
func (f *formula) start(name string) string {
	if len(f.open) == 0 && name != "math" {
		return ""
	}
	var mark string
	if n := len(f.open); n > 0 && len(f.open[n-1].marks) > 0 {
		parent := &f.open[n-1]
		mark, parent.marks = parent.marks[0], parent.marks[1:]
	}
	var opened mathElement
	switch name {
	case "mfrac":
		opened = mathElement{[]string{"(", ")/("}, ")"}
	case "msup":
		opened = mathElement{[]string{"", "^("}, ")"}
	case "msub", "munder":
		opened = mathElement{[]string{"", "_("}, ")"}
	case "msubsup", "munderover":
		opened = mathElement{[]string{"", "_(", ")^("}, ")"}
	case "msqrt":
		opened = mathElement{[]string{"√("}, ")"}
	case "mroot":
		opened = mathElement{[]string{"(", ")^(1/"}, ")"}
	case "mtd":
		opened.end = " "
	}
	if f.open = append(f.open, opened); len(f.open) > maxXMLDepth {
		f.open = nil
	}
	return mark
}

// end gives the text that stands for a closing tag.
func (f *formula) end(name string) string {
	if len(f.open) == 0 {
		return ""
	}
	closed := f.open[len(f.open)-1]
	if f.open = f.open[:len(f.open)-1]; name == "math" {
		f.open = nil
	}
	return closed.end
}
