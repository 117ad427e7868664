package e2e

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"glassbox/internal/tools/mcpclient"
	"glassbox/internal/toolserver"
)

func TestServerEverythingsPromptsOverBothTransports(t *testing.T) {
	t.Parallel()
	targets := []mcpclient.Target{
		{ServerID: "web", URL: everythingOverHTTP(t), Trusted: true},
		{ServerID: "child", Command: &toolserver.Command{Program: "node", Args: []string{everythingScript, "stdio"}, Env: []string{"PATH=" + os.Getenv("PATH")}}},
	}
	pool := mcpclient.NewPool(mcpclient.DefaultLimits(), slog.New(slog.DiscardHandler))
	defer pool.Close()
	for _, target := range targets {
		prompts, err := pool.Prompts(t.Context(), target)
		at := slices.IndexFunc(prompts, func(prompt mcpclient.Prompt) bool { return prompt.Name == "args-prompt" })
		if at < 0 {
			t.Fatalf("%s listed %v, %v", target.ServerID, prompts, err)
		}
		city := prompts[at].Arguments[0]
		equal(t, "its first argument", []any{city.Name, city.Required}, []any{"city", true})
		if text, err := pool.Prompt(t.Context(), target, "args-prompt", map[string]string{"city": "Oslo"}); !strings.Contains(text, "weather in Oslo") {
			t.Errorf("%s gave %q, %v", target.ServerID, text, err)
		}
		if _, err := pool.Prompt(t.Context(), target, "args-prompt", nil); err == nil || !strings.HasPrefix(err.Error(), "It refused: ") {
			t.Errorf("%s without its argument gave %v", target.ServerID, err)
		}
	}
}
