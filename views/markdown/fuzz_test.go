package markdown

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"glassbox/internal/citation"
)

// FuzzStream holds that a text in any pieces is safe at every step, and ends equal to the whole.
func FuzzStream(f *testing.F) {
	for i, block := range blocks {
		f.Add(block+"\n"+blocks[(i+7)%len(blocks)], uint64(i))
	}
	f.Add(strings.Join(scraps, ""), uint64(0))
	r := newPatient()
	f.Fuzz(func(t *testing.T, source string, seed uint64) {
		checkStream(t, r, source[:min(len(source), 2*maxOpenBytes)], randomSizes(rand.New(rand.NewPCG(seed, 3))))
	})
}

// FuzzCitations is FuzzStream with sources. The numbers that are reported must be those that show.
func FuzzCitations(f *testing.F) {
	for i, source := range slices.Sorted(maps.Keys(citing)) {
		f.Add(source, uint64(i))
	}
	r := newPatient()
	f.Fuzz(func(t *testing.T, source string, seed uint64) {
		source = source[:min(len(source), 2*maxOpenBytes)]
		streamCiting(t, r, source, randomSizes(rand.New(rand.NewPCG(seed, 5))))

		html, cited := r.RenderCited(container, source, threeSources)
		var shown []int
		for _, match := range append(citeLink.FindAllStringSubmatch(html, -1), missingMark.FindAllStringSubmatch(html, -1)...) {
			number, _ := strconv.Atoi(match[1])
			shown = append(shown, number)
		}
		if slices.Sort(shown); !slices.Equal(slices.Compact(shown), cited) {
			t.Errorf("it reports %v of %s", cited, html)
		}
		for found := range citation.In([]byte(source)) {
			numbers, size := citation.At([]byte(source[found.Start:found.End]))
			if !slices.Equal(numbers, found.Numbers) || size != found.End-found.Start || size > citation.MaxBytes || slices.Min(numbers) < 1 {
				t.Errorf("%+v reads as %v by itself", found, numbers)
			}
		}
	})
}

// FuzzHighlight holds that every lexer comes to an end within the usual limits, and that code reads as it was written.
func FuzzHighlight(f *testing.F) {
	names := slices.Sorted(maps.Keys(New().languages.byName))
	f.Add("if (a < \"b\\\"\") { /* c\n*/ return '${d}' } # e\n<<A\n<x y=1>\n", uint8(slices.Index(names, "bash")))
	f.Add("def f():\n\t'''a\n\tb''' @c r\"\\\" 1e3 f'{d}'\n", uint8(slices.Index(names, "python")))
	f.Fuzz(func(t *testing.T, code string, language uint8) {
		code = clean(strings.ReplaceAll(code[:min(len(code), maxOpenBytes)], "````", ""))
		dom := newPage(t, New().Render(container, fenced(names[int(language)%len(names)], code)))
		dom.mustBeSafe()
		if got := textOf(dom.all("pre")[0]); got != code {
			t.Errorf("as %s the code reads %q", names[int(language)%len(names)], got)
		}
	})
}
