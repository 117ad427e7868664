package document

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const listLevels = 9

func listLevel(value string) int { return min(max(numberOr(value, 0), 0), listLevels-1) }

// wordLists counts numbered paragraphs. A file holds no numbers, only the rules, and people cite "clause 3.2".
type wordLists struct {
	// definitionOf gives each list's definition. Lists that share one share their count.
	definitionOf map[string]string
	// A definition can stand for a list style, which another defines.
	styleOf, ofStyle map[string]string
	// rules are those of definitions; overrides are those of lists.
	rules, overrides map[listPlace]*listRule
	// restarts has the numbers from which lists count anew, until each is used.
	restarts map[listPlace]int
	// counts has the last number at each of a definition's levels that has begun.
	counts map[listPlace]int
}

type listPlace struct {
	id    string
	level int
}

type listRule struct {
	start int
	// format is the kind of numeral, and pattern is the label with %1 for the first level's.
	format, pattern string
	// style is the paragraph style that takes this level.
	style string
	// arabic asks for every level's number in digits.
	arabic bool
}

func newWordLists() *wordLists {
	return &wordLists{
		definitionOf: map[string]string{}, styleOf: map[string]string{}, ofStyle: map[string]string{},
		rules: map[listPlace]*listRule{}, overrides: map[listPlace]*listRule{}, restarts: map[listPlace]int{}, counts: map[listPlace]int{},
	}
}

func (l *wordLists) visitor() xmlVisitor {
	var place listPlace
	rule := &listRule{}
	return xmlVisitor{start: func(e element) bool {
		switch e.name {
		case "abstractNum":
			place.id = e.attribute("abstractNumId")
		case "num":
			place.id = e.attribute("numId")
		case "abstractNumId":
			l.definitionOf[place.id] = e.value()
		case "numStyleLink":
			l.styleOf[place.id] = e.value()
		case "styleLink":
			l.ofStyle[e.value()] = place.id
		case "lvlOverride":
			place.level = listLevel(e.attribute("ilvl"))
		case "startOverride":
			l.restarts[place] = numberOr(e.value(), 1)
		case "lvl":
			place.level, rule = listLevel(e.attribute("ilvl")), &listRule{}
			if e.parent == "lvlOverride" {
				l.overrides[place] = rule
			} else {
				l.rules[place] = rule
			}
		case "start":
			rule.start = numberOr(e.value(), 1)
		case "numFmt":
			rule.format = e.value()
		case "lvlText":
			rule.pattern = startOf(e.value(), 100)
		case "pStyle":
			rule.style = e.value()
		case "isLgl":
			rule.arabic = e.isOn()
		}
		return true
	}}
}

// next counts a paragraph, and gives its marker and depth. The marker is empty outside a list.
func (l *wordLists) next(look wordLook) (marker string, depth int) {
	definition, ok := l.definitionOf[look.list]
	if !ok {
		return "", 0
	}
	if style, linked := l.styleOf[definition]; linked {
		definition = l.ofStyle[style]
	}
	ruleAt := func(level int) *listRule {
		return cmp.Or(l.overrides[listPlace{look.list, level}], l.rules[listPlace{definition, level}], &listRule{format: "bullet"})
	}
	depth = max(look.listLevel-1, 0)
	for level := 0; look.listLevel == 0 && look.style != "" && level < listLevels; level++ {
		if ruleAt(level).style == look.style {
			depth = level
		}
	}

	rule, label := ruleAt(depth), ruleAt(depth).pattern
	for level := range listLevels {
		place := listPlace{definition, level}
		if level > depth {
			delete(l.counts, place)
			continue
		}
		count, begun := l.counts[place]
		if restart, due := l.restarts[listPlace{look.list, level}]; due && level == depth {
			count = restart
			delete(l.restarts, listPlace{look.list, level})
		} else if !begun {
			count = ruleAt(level).start
		} else if level == depth {
			count++
		}
		l.counts[place] = count
		format := ruleAt(level).format
		if rule.arabic {
			format = "decimal"
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(level+1), numeral(count, format))
	}
	if rule.format == "bullet" {
		return "-", depth
	}
	return oneLine(label), depth
}

func numeral(n int, format string) string {
	const letters = 26
	switch {
	case format == "none" || format == "bullet":
		return ""
	case format == "upperLetter":
		return strings.ToUpper(numeral(n, "lowerLetter"))
	case format == "upperRoman":
		return strings.ToUpper(numeral(n, "lowerRoman"))
	case format == "lowerLetter" && n > 0 && n <= 10*letters:
		return strings.Repeat(string(rune('a'+(n-1)%letters)), 1+(n-1)/letters)
	case format == "lowerRoman" && n > 0 && n < 4000:
		return roman(n)
	case format == "decimalZero":
		return fmt.Sprintf("%02d", n)
	default:
		return strconv.Itoa(n)
	}
}

func roman(n int) string {
	signs := [...]string{"m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"}
	var written strings.Builder
	for i, value := range [...]int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		written.WriteString(strings.Repeat(signs[i], n/value))
		n %= value
	}
	return written.String()
}
