package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"glassbox/internal/toolserver"
)

type mcpEntry struct {
	Type, URL, Command, Cwd string
	Args                    []string
	Env                     map[string]string
	Disabled                bool
}

// mcpFile reads the usual {"mcpServers": {...}}. It passes over fields that other programs keep there.
func mcpFile(getenv func(string) string) func(string) ([]toolserver.Command, error) {
	return func(path string) (commands []toolserver.Command, err error) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var file struct{ MCPServers map[string]mcpEntry }
		err = json.Unmarshal(text, &file)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s is not valid JSON, at line %d", path, 1+bytes.Count(text[:syntax.Offset], []byte("\n")))
		} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return nil, fmt.Errorf("%s: %s cannot hold a JSON %s", path, wrong.Field, wrong.Value)
		} else if err != nil || file.MCPServers == nil {
			return nil, fmt.Errorf(`%s must look like {"mcpServers": {"NAME": {"command": "PROGRAM"}}}`, path)
		}
		for _, name := range slices.Sorted(maps.Keys(file.MCPServers)) {
			if entry := file.MCPServers[name]; !entry.Disabled {
				command, err := entry.command(name, getenv)
				if err != nil {
					return nil, fmt.Errorf("%s: server %q: %w", path, name, err)
				}
				commands = append(commands, command)
			}
		}
		return commands, nil
	}
}

func (e mcpEntry) command(name string, getenv func(string) string) (toolserver.Command, error) {
	c := toolserver.Command{Name: name, Program: e.Command, Args: e.Args, Dir: e.Cwd}
	if e.URL != "" || e.Type != "" && e.Type != "stdio" {
		return c, errors.New("only stdio servers belong in this file: add an HTTP server in the browser, under Workspace, Tools")
	} else if e.Command == "" {
		return c, errors.New(`needs a "command"`)
	}
	// A child inherits these alone, so none of Glassbox's secrets reaches it.
	for _, variable := range []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"} {
		if value := getenv(variable); value != "" {
			c.Env = append(c.Env, variable+"="+value)
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(e.Env)) {
		if variable == "" || strings.Contains(variable, "=") {
			return c, errors.New(`a name in "env" is empty or holds a =`)
		}
		c.Env = append(c.Env, variable+"="+e.Env[variable])
	}
	return c, toolserver.CheckName(name)
}
