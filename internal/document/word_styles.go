package document

import (
	"cmp"
	"regexp"
	"strings"
)

// bodyText is the level of a paragraph that is said not to be a heading.
const bodyText = 10

// wordLook is what a paragraph or a style says about structure. What it leaves unsaid is zero.
type wordLook struct {
	// style is the id of the style that the rest comes from.
	style string
	// level is a heading's, from 1, or bodyText.
	level int
	// list is a list's id, "0" for none, and listLevel counts from 1.
	list      string
	listLevel int
}

// set takes one of a paragraph's properties.
func (l *wordLook) set(e element) {
	switch e.name {
	case "pStyle", "basedOn":
		l.style = e.value()
	case "outlineLvl":
		l.level = min(max(numberOr(e.value(), bodyText), 0)+1, bodyText)
	case "numId":
		l.list = e.value()
	case "ilvl":
		l.listLevel = listLevel(e.value()) + 1
	}
}

// wordStyles has a document's paragraph styles by their ids.
type wordStyles map[string]*wordLook

func (s wordStyles) visitor() xmlVisitor {
	style := &wordLook{}
	return xmlVisitor{start: func(e element) bool {
		switch e.name {
		case "style":
			style = &wordLook{}
			s[e.attribute("styleId")] = style
		case "name":
			style.level = cmp.Or(style.level, levelByName(e.value()))
		case "docDefaults", "latentStyles", "pPrChange":
			return false
		default:
			style.set(e)
		}
		return true
	}}
}

// resolve fills in what a paragraph inherits.
func (s wordStyles) resolve(look wordLook) wordLook {
	const longestChain = 20 // Styles can be based on each other.
	for id, n := look.style, 0; id != "" && n < longestChain; n++ {
		style := s[id]
		if style == nil {
			// Some generators name a built-in style and don't define it.
			style = &wordLook{level: levelByName(id)}
		}
		look.level, look.list, look.listLevel = cmp.Or(look.level, style.level), cmp.Or(look.list, style.list), cmp.Or(look.listLevel, style.listLevel)
		id = style.style
	}
	if look.level == bodyText {
		look.level = 0
	}
	return look
}

// headingName matches the names of heading styles. Word saves its own in English whatever it shows,
// but other programs and old templates save them translated, and ids lose their accented letters.
var headingName = regexp.MustCompile(`^(?:heading|ü?berschrift|titre|t[ií]?tulo|titolo|kop|rubrik|overskrift|otsikko|` +
	`nagłówek|nagwek|nadpis|címsor|başlık|titlu|naslov|заголовок|επικεφαλίδα|标题|標題|見出し|제목|عنوان|כותרת) ?([1-9])$`)

func levelByName(name string) int {
	name = strings.ToLower(name)
	if m := headingName.FindStringSubmatch(name); m != nil {
		return int(m[1][0] - '0')
	}
	if name == "title" {
		return 1
	}
	return 0
}
