package workbook

import (
	"fmt"
	"strconv"
	"strings"
)

// clip cuts text after some characters, and shows that it did.
func clip(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// quote makes a name or a value fit for a message.
func quote(text string) string { return strconv.Quote(clip(text, 60)) }

// list joins items for a message, which stays short however many there are.
func list(items []string) string {
	const most = 30
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// Count puts a number before a noun, as in "1 row" and "12,000 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits + " " + noun + "s"
}
