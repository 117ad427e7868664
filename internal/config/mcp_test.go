package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"glassbox/internal/toolserver"
)

func readMCP(t *testing.T, text string) ([]toolserver.Command, error) {
	path := filepath.Join(t.TempDir(), "mcp.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return mcpFile(func(name string) string {
		return map[string]string{"PATH": "/bin", "GLASSBOX_SECRET_KEY": "secret"}[name]
	})(path)
}

func TestMCPFileGivesCleanEnvironments(t *testing.T) {
	got, err := readMCP(t, `{"other": 1, "mcpServers": {"off": {"disabled": true}, "a": {"command": "run", "args": ["x"], "cwd": "/srv", "env": {"K": "v"}}}}`)
	want := []toolserver.Command{{Name: "a", Program: "run", Args: []string{"x"}, Dir: "/srv", Env: []string{"PATH=/bin", "K=v"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadMCPFilesSayWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"{\n,":                                   "at line 2",
		`[]`:                                     "must look like",
		`{"servers": {}}`:                        "must look like",
		`{"mcpServers": {"a": {}}}`:              `server "a": needs a "command"`,
		`{"mcpServers": {"a": {"url": "x"}}}`:    "only stdio servers",
		`{"mcpServers": {"a": {"args": "one"}}}`: "cannot hold a JSON string",
	} {
		if _, err := readMCP(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
