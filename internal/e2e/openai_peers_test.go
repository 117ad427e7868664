//go:build peers

package e2e

import (
	"os"
	"os/exec"
	"testing"

	"glassbox/internal/e2e/app"
)

func TestOpenAIClientFromNPM(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.ScriptAll(applicationScript))
	embeddingModel(server)
	client := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "testdata/openai_client.js")
	client.Env = append(os.Environ(), "OPENAI_BASE_URL="+server.URL+"/v1", "OPENAI_API_KEY="+server.Token(server.AddUser("operator")),
		"SUPERVISED_KEY="+server.MustRun("", "token", "create", server.AddUser("member"), "--supervised"))
	output, err := client.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Error(err)
	}
}
