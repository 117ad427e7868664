package formula

import "strings"

// Field is a column of a table, as a structured reference names it.
type Field struct {
	Name       string
	start, end int
}

var (
	fieldEscapes   = strings.NewReplacer("'", "''", "[", "'[", "]", "']", "#", "'#", "@", "'@")
	fieldUnescapes = strings.NewReplacer("''", "'", "'[", "[", "']", "]", "'#", "#", "'@", "@")
)

// selector reads [Price], [@Price] or [[#This Row],[Price]:[Tax]].
func (s *scanner) selector(ref *Ref) {
	ref.Kind = Structured
	depth, start := 0, 0
	for ; s.at < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '\'':
			s.at++
		case '[':
			if depth, start = depth+1, s.at+1; s.byteAt(start) == '@' {
				ref.ThisRow = true
				start++
			}
		case ']':
			switch item := s.text[start:s.at]; {
			case strings.EqualFold(item, "#This Row"):
				ref.ThisRow = true
			case strings.HasPrefix(item, "#"):
				ref.Edges = ref.Edges || !strings.EqualFold(item, "#Data")
			case start > 0 && item != "":
				ref.Fields = append(ref.Fields, Field{Name: fieldUnescapes.Replace(item), start: start, end: s.at})
			}
			if depth, start = depth-1, 0; depth == 0 {
				s.at++
				return
			}
		}
	}
	s.at = len(s.text)
}

// RenameFields gives the formula with each field as rename names it. table is "" where the formula leaves it out.
func RenameFields(formula string, rename func(table, field string) string) string {
	var out strings.Builder
	done := 0
	for _, ref := range Scan(formula) {
		for _, field := range ref.Fields {
			if name := rename(ref.Name, field.Name); name != field.Name && !ref.External {
				out.WriteString(formula[done:field.start] + fieldEscapes.Replace(name))
				done = field.end
			}
		}
	}
	return out.String() + formula[done:]
}
