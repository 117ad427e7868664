package e2e

import (
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
)

// compose.yaml sets this variable, since a container's localhost is not where Ollama runs.
func TestLocalPresetsSuggestTheContainersHost(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Env("GLASSBOX_LOCAL_HOST", "host.docker.internal"))
	admin := newPlainClient(t, server).signIn(server.AddUser("admin"))
	for _, c := range []struct{ preset, want string }{
		{"ollama", `value="http://host.docker.internal:11434/v1"`},
		{"ollama", "OLLAMA_HOST"},
		{"openai", `value="https://api.openai.com/v1"`},
	} {
		if !strings.Contains(admin.do("GET /admin/providers/new?preset="+c.preset).hangUp(), c.want) {
			t.Errorf("the form for %s lacks %s", c.preset, c.want)
		}
	}
	refused := server.Run("", "serve", "--local-host", "http://host:11434")
	equal(t, "a URL for a host is refused", refused.Code == 1 && strings.Contains(refused.Stderr, "GLASSBOX_LOCAL_HOST"), true)
}
