package workspace

import (
	"regexp"
	"strings"
)

// A name is one or more words in any script. The joiners are part of Persian and Indic words.
var variable = regexp.MustCompile(`\{\{ *[\pL\pN_][\pL\pM\pN_ \x{200C}\x{200D}-]*\}\}`)

func variableName(match string) string { return strings.Trim(match, "{} ") }

// Variables names the {{variables}} of a text, each once, in the order of their first use.
func Variables(text string) (names []string) {
	seen := map[string]bool{}
	for _, match := range variable.FindAllString(text, -1) {
		if name := variableName(match); !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// Fill puts in the variables' values, which are never expanded themselves. A variable without one stays as written.
func Fill(text string, values map[string]string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		if value, given := values[variableName(match)]; given {
			return value
		}
		return match
	})
}
