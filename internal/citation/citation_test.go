package citation

import (
	"fmt"
	"testing"
)

func TestAPageInACitationIsNotTakenForASource(t *testing.T) {
	for text, want := range map[string]string{
		"[1, p. 3]":                 "[1]",
		"[1 p3]":                    "[1]",
		"[Source 2: Page 14]":       "[2]",
		"[1, pp. 3–4]":              "[1]",
		"[1, pages 3, 5-6]":         "[1]",
		"[1, pp. 3, 5; 2]":          "[1 2]",
		"[1, pp. 3-4, 2, p. 5]":     "[1 2]",
		"[1, p. 3; 2, section 4.1]": "[1 2]",
		"[3, S. 12]":                "[3]",
		"【1，§ 2】":                   "[1]",
		"[1,\u00a0p.\u202f3]":       "[1]",
		"[p. 3]":                    "[]",
		"[1080p 60]":                "[]",
		"[1, p]":                    "[]",
		"[1, p. 3 is wrong]":        "[]",
		"[1, p. 3 4]":               "[]",
	} {
		if numbers, size := At([]byte(text + " and on")); fmt.Sprint(numbers) != want || numbers != nil && size != len(text) {
			t.Errorf("%s cites %v in %d bytes, want %s", text, numbers, size, want)
		}
	}
}
