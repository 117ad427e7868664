// Package llamacpp runs a real llama.cpp server on a tiny random model,
// which talks gibberish over the true wire format.
package llamacpp

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"glassbox/internal/e2e/process"
)

const (
	// Model is the one model that the server lists.
	Model = "tiny"
	// Window is the context window, in tokens. A byte of the prompt takes about one.
	Window = 4096
	// ReplyTokens is the length of a reply whose request sets no cap. Every reply's finish reason is "length".
	ReplyTokens = 48
	// Dimensions is the length of an embedding.
	Dimensions = width
)

// Start runs the llama-server on PATH until the test ends, and returns its base URL, ending in /v1.
func Start(t testing.TB) string {
	t.Helper()
	return start(t, "--n-predict", strconv.Itoa(ReplyTokens))
}

// StartEmbeddings is Start for a server of embeddings.
func StartEmbeddings(t testing.TB) string {
	t.Helper()
	return start(t, "--embeddings", "--pooling", "mean")
}

func start(t testing.TB, flags ...string) string {
	t.Helper()
	program, err := exec.LookPath("llama-server")
	if err != nil {
		t.Fatalf("%v: run `make test-peers`, which installs it", err)
	}
	model := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(model, tinyModel(), 0o600); err != nil {
		t.Fatal(err)
	}
	addr := process.FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	server := process.Start(t, exec.Command(program, append(flags,
		"--model", model, "--alias", Model, "--host", host, "--port", port, "--offline", "--threads", "1",
		"--ctx-size", strconv.Itoa(Window))...))

	client := http.Client{Timeout: 5 * time.Second}
	server.WaitUntil("loaded its model", func() bool {
		response, err := client.Get("http://" + addr + "/health")
		if err != nil {
			return false
		}
		_ = response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	return "http://" + addr + "/v1"
}
