package tools

import (
	"fmt"
	"regexp"
)

// What every provider takes as a tool's name.
var (
	validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	unfit     = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

// giveNames makes names valid and unique, and leaves alone those that are. Tools that share one get their
// server's name in front. A tool whose server is "" is built in, and keeps its name.
func giveNames(tools []Tool, servers []string) {
	uses := map[string]int{}
	for _, tool := range tools {
		uses[tool.Name]++
	}
	taken := map[string]bool{}
	var renamed []int
	for i, tool := range tools {
		if servers[i] == "" || uses[tool.Name] == 1 && validName.MatchString(tool.Name) {
			taken[tool.Name] = true
		} else {
			renamed = append(renamed, i)
		}
	}
	for _, i := range renamed {
		tool := &tools[i]
		base := unfit.ReplaceAllString(tool.Name, "_")
		if uses[tool.Name] > 1 {
			base = fmt.Sprintf("%.20s__%s", unfit.ReplaceAllString(servers[i], "_"), base)
			tool.Description = fmt.Sprintf("On the server %s. %s", servers[i], tool.Description)
		}
		if !validName.MatchString(base[:1]) {
			base = "_" + base
		}
		tool.Name = fmt.Sprintf("%.64s", base)
		for n := 2; taken[tool.Name]; n++ {
			tool.Name = fmt.Sprintf("%.60s_%d", base, n)
		}
		taken[tool.Name] = true
	}
}
