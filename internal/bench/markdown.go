package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"glassbox/views/markdown"
)

// tokenPattern cuts text about as a model's tokenizer does.
var tokenPattern = regexp.MustCompile(` ?\w{1,8}| ?[^\w\s]{1,2}|\s+`)

// markdownTokens makes the start of a reply with headings, prose, lists, highlighted code and tables.
// Names differ from reply to reply, so that no cache knows one's code from another's.
func markdownTokens(random *rand.Rand, count int) (tokens []string) {
	words := strings.Fields(strings.TrimSuffix(vocabulary, " , ."))
	say := func(n int) string {
		picked := make([]string, n)
		for i := range picked {
			picked[i] = words[random.IntN(len(words))]
		}
		return strings.Join(picked, " ")
	}
	for len(tokens) < count {
		name := fmt.Sprint("read", random.IntN(10_000))
		section := strings.Join([]string{
			"## The " + say(3),
			fmt.Sprintf("The %s, **%s** %s `%s()` %s. It %s *%s*, %s.", say(9), say(2), say(8), name, say(12), say(10), say(2), say(11)),
			fmt.Sprintf("1. **The %s**: %s.\n2. **The %s**: %s.\n3. **The %s**: %s.", say(1), say(11), say(2), say(9), say(1), say(13)),
			fmt.Sprintf("```go\n// %s\nfunc %s(name string) (int, error) {\n\tfile, err := os.Open(name + %q)\n\tif err != nil {\n\t\treturn 0, err\n\t}\n"+
				"\tdefer file.Close()\n\treturn count(file, %d), nil\n}\n```", say(6), name, say(1), random.IntN(1000)),
			fmt.Sprintf("A %s, as [the %s](https://example.com/%s) %s.", say(14), say(2), name, say(12)),
			fmt.Sprintf("| Call | Use |\n|---|---|\n| `%s` | %s |\n| `count` | %s |", name, say(4), say(5)),
			fmt.Sprintf("- The %s.\n- A %s.\n\n", say(10), say(12)),
		}, "\n\n")
		tokens = append(tokens, tokenPattern.FindAllString(section, -1)...)
	}
	return tokens[:count]
}

// heldBack marks the tokens that change nothing on a page when they arrive, like half a link or table row.
func heldBack(renderer *markdown.Renderer, tokens []string) []bool {
	held, stream := make([]bool, len(tokens)), renderer.Stream("reply")
	for i, token := range tokens {
		held[i] = len(stream.Write(token)) == 0
	}
	return held
}
