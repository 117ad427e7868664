package markdown

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	tokenBytes = 4
	// unitBytes is a reply of a thousand tokens.
	unitBytes = 1000 * tokenBytes
	sentence  = "Step %d keeps the **whole reply** in order, so that `seq` never goes back and readers see the same text. "
)

// repeated returns a maker of replies: head, then numbered items up to a size in units.
func repeated(head, item string) func(units int) string {
	return func(units int) string {
		var reply strings.Builder
		reply.WriteString(head)
		for i := 0; reply.Len() < units*unitBytes; i++ {
			reply.WriteString(strings.ReplaceAll(item, "%d", fmt.Sprint(i)))
		}
		return reply.String()
	}
}

const (
	function = "// step%d adds one.\nfunc step%d(n int) (int, error) {\n\tlog.Print(\"step\", n)\n\treturn n + 1, nil\n}\n\n"
	tableTop = "| Step | Name | Cost |\n|---|:--|--:|\n"
	tableRow = "| %d | the **whole** reply | `12.5` |\n"
)

var (
	mixedReply = repeated("", "## Part %d\n\n"+sentence+sentence+sentence+"See [the manual](https://example.com/manual).\n\n- "+sentence+"\n- "+sentence+
		"\n\n```go\n"+function+function+"```\n\n"+tableTop+tableRow+tableRow+"\n")

	replies = map[string]func(units int) string{
		"mixed":              mixedReply,
		"prose":              repeated("", sentence+sentence+sentence+"\n\n"),
		"paragraph":          repeated("", sentence),
		"paragraph of lines": repeated("", sentence+"\n"),
		"unspaced":           repeated("", "第%d步让**整个回复**保持顺序，读者看到的文字相同。"),
		"list":               repeated("", "- "+sentence+"\n"),
		"nested list":        repeated("1. Steps\n", "   - "+sentence+"\n"),
		"quote":              repeated("", "> "+sentence+"\n>\n"),
		"table":              repeated(tableTop, tableRow),
		"code":               repeated("```go\n", function),
		"code in a list":     repeated("- ```go\n", "  "+strings.ReplaceAll(strings.TrimSpace(function), "\n", "\n  ")+"\n"),
		"math":               repeated("", "Step %d costs $5, and $x_%d^2$ is \\(\\pi r\\):\n$$\n\\frac{a}{b}\n- c\n$$\n"),
		"line of code":       repeated("```json\n", `{"step":%d},`),
	}
)

type cost struct {
	writes, patches, mostPatches, bytes int
	// stalls counts the writes that found the stream in debt.
	stalls int
}

// play streams source to its end in pieces of one size.
func play(r *Renderer, source string, size int) (*Stream, cost) {
	s, c := r.Stream(container), cost{}
	s.Cite(threeSources)
	count := func(patches []Patch) {
		c.patches, c.mostPatches = c.patches+len(patches), max(c.mostPatches, len(patches))
		for _, patch := range patches {
			c.bytes += len(patch.Target) + len(patch.HTML)
		}
	}
	for i := 0; i < len(source); i += size {
		if c.writes++; s.painter.work > s.earned {
			c.stalls++
		}
		count(s.Write(source[i:min(i+size, len(source))]))
	}
	count(s.Finish())
	return s, c
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.Mallocs - before.Mallocs
}

func TestTenTimesTheReplyCostsAtMostTwelveTimes(t *testing.T) {
	r := newPatient()
	r.Render(container, mixedReply(1)) // Compile the lexer.
	for name, reply := range replies {
		t.Run(name, func(t *testing.T) {
			r.languages.lexed = lexedCache{}
			var short, long cost
			var shortStream, longStream *Stream
			shortAllocations := allocated(func() { shortStream, short = play(r, reply(1), tokenBytes) })
			r.languages.lexed = lexedCache{}
			longAllocations := allocated(func() { longStream, long = play(r, reply(10), tokenBytes) })
			for measure, ratio := range map[string]float64{
				"bytes sent":  float64(long.bytes) / float64(short.bytes),
				"work":        float64(longStream.painter.work) / float64(shortStream.painter.work),
				"allocations": float64(longAllocations) / float64(shortAllocations),
			} {
				if ratio > 12 {
					t.Errorf("%s grew %.1f times", measure, ratio)
				}
			}
			if long.stalls > 0 || long.mostPatches > 4 || long.patches > long.writes*11/10 {
				t.Errorf("the stream stalled or sent too many patches: %+v", long)
			}
			if strings.Contains(longStream.HTML(), `class="plain"`) {
				t.Error("the reply fell back to plain text")
			}
		})
	}
}

func BenchmarkStream(b *testing.B) {
	r := New()
	r.Render(container, mixedReply(1))
	for _, name := range slices.Sorted(maps.Keys(replies)) {
		for _, units := range []int{4, 40} {
			b.Run(fmt.Sprintf("%s/%d000 tokens", name, units), func(b *testing.B) {
				source, c := replies[name](units), cost{}
				for b.Loop() {
					r.languages.lexed = lexedCache{}
					_, c = play(r, source, tokenBytes)
				}
				writes := float64(c.writes)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/writes, "ns/write")
				b.ReportMetric(float64(c.bytes)/writes, "sent-B/write")
				b.ReportMetric(float64(c.patches)/writes, "patches/write")
			})
		}
	}
}

func BenchmarkRender(b *testing.B) {
	r := New()
	r.Render(container, mixedReply(1))
	for _, name := range slices.Sorted(maps.Keys(replies)) {
		b.Run(name, func(b *testing.B) {
			source := replies[name](4)
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				r.languages.lexed = lexedCache{}
				r.Render(container, source)
			}
		})
	}
}

func BenchmarkPathological(b *testing.B) {
	r := New()
	sources := pathological(maxSourceBytes / 2)
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		b.Run(name+"/render", func(b *testing.B) {
			for b.Loop() {
				r.Render(container, sources[name])
			}
		})
		b.Run(name+"/stream", func(b *testing.B) {
			for b.Loop() {
				play(r, sources[name], tokenBytes)
			}
		})
	}
}
