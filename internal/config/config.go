// Package config reads Glassbox's settings from flags and the environment.
package config

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"time"

	"glassbox/internal/provider"
	"glassbox/internal/toolserver"
)

// Config holds checked settings. Some are secret, so it must not be logged.
type Config struct {
	// Addr is the HOST:PORT to listen on.
	Addr string
	// DataDir is an absolute path, which may not exist yet.
	DataDir string
	// DatabaseURL is empty for a private Postgres in DataDir.
	DatabaseURL string
	// SecretKey is for secret.LoadKey, which checks it. It is empty for the key in DataDir.
	SecretKey string
	// BaseURL is where browsers reach Glassbox, without a trailing slash. It may be empty.
	BaseURL string
	// ProviderURL, ProviderKey and Model describe the provider named default, if ProviderURL is set.
	ProviderURL, ProviderKey, Model string
	// LocalHost is where local model servers are suggested to be. It is empty for localhost.
	LocalHost string
	// StuckAfter is how long a reply may make no progress before it is reported.
	StuckAfter time.Duration
	// TrustedProxies are CIDR ranges.
	TrustedProxies []string
	// RemoteURL, without its /v1, and RemoteToken name a backend for the dashboard to watch. Both are set, or neither.
	RemoteURL, RemoteToken string
	// MCPCommands are the stdio servers of the MCP config file, by name.
	MCPCommands []toolserver.Command
	// MetricsToken opens /metrics, which is off without one.
	MetricsToken string
	// LogJSON makes each line of the log a JSON object.
	LogJSON bool
}

// setting is one variable and, unless it is a secret that a process list would show, its flag.
type setting struct {
	variable, flag, usage, fallback string
	// set checks and stores a value that is not empty.
	set func(string) error
}

func (c *Config) settings(getenv func(string) string) []setting {
	return []setting{
		{variable: "GLASSBOX_ADDR", flag: "addr", fallback: "127.0.0.1:8080",
			usage: "listen on `HOST:PORT`", set: into(&c.Addr, listenAddress)},
		{variable: "GLASSBOX_DATA_DIR", flag: "data-dir",
			usage: "keep the private Postgres and the secret key in `FOLDER`", set: into(&c.DataDir, folder)},
		{variable: "DATABASE_URL", flag: "database-url",
			usage: "use the Postgres at `URL`, not a private one", set: into(&c.DatabaseURL, databaseURL)},
		{variable: "GLASSBOX_SECRET_KEY", set: into(&c.SecretKey, verbatim)},
		{variable: "GLASSBOX_BASE_URL", flag: "base-url",
			usage: "the `URL` at which browsers reach Glassbox, sub-path included", set: into(&c.BaseURL, baseURL)},
		{variable: "GLASSBOX_PROVIDER_URL", flag: "provider-url",
			usage: "the `URL` of an OpenAI-compatible provider, whose key is GLASSBOX_PROVIDER_KEY", set: into(&c.ProviderURL, provider.CleanBaseURL)},
		{variable: "GLASSBOX_PROVIDER_KEY", set: into(&c.ProviderKey, trimmed(provider.CheckKey))},
		{variable: "GLASSBOX_MODEL", flag: "model",
			usage: "the `ID` of that provider's model", set: into(&c.Model, trimmed(provider.CheckModelID))},
		{variable: "GLASSBOX_LOCAL_HOST", flag: "local-host",
			usage: "suggest `HOST`, not localhost, for Ollama and other local model servers", set: into(&c.LocalHost, host)},
		{variable: "GLASSBOX_STUCK_AFTER", flag: "stuck-after", fallback: "30s",
			usage: "report a reply that makes no progress for `DURATION`", set: into(&c.StuckAfter, duration)},
		{variable: "GLASSBOX_TRUSTED_PROXIES", flag: "trusted-proxies",
			usage: "believe the X-Forwarded headers from this `LIST` of IP addresses and CIDR ranges", set: into(&c.TrustedProxies, ranges)},
		{variable: "GLASSBOX_MCP_CONFIG", flag: "mcp-config",
			usage: "offer every account the stdio MCP servers in `FILE`", set: into(&c.MCPCommands, mcpFile(getenv))},
		{variable: "GLASSBOX_REMOTE_URL", flag: "remote-url",
			usage: "let the dashboard watch the backend at `URL`, whose token is GLASSBOX_REMOTE_TOKEN", set: into(&c.RemoteURL, remoteURL)},
		{variable: "GLASSBOX_REMOTE_TOKEN", set: into(&c.RemoteToken, trimmed(provider.CheckKey))},
		{variable: "GLASSBOX_METRICS_TOKEN", set: into(&c.MetricsToken, trimmed(provider.CheckKey))},
		{variable: "GLASSBOX_LOG_FORMAT", flag: "log-format", fallback: "text",
			usage: "write the log in this `FORMAT`: text or json", set: into(&c.LogJSON, isJSON)},
	}
}

func into[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}

// Parse adds the settings' flags to the caller's own, reads args and returns those that are not flags.
// Flags may come before or after them, up to a "--". A flag wins over its variable, and an empty value
// means the default. The error is the flag set's own, or names every setting at fault.
func Parse(flags *flag.FlagSet, args []string, getenv func(string) string) (Config, []string, error) {
	var c Config
	settings := c.settings(getenv)
	for _, s := range settings {
		if s.flag != "" {
			// The variable is not the flag's default, since help would then print a database password.
			flags.String(s.flag, s.fallback, s.usage+" ("+s.variable+")")
		}
	}
	positional, err := parseAnywhere(flags, args)
	if err != nil {
		return Config{}, nil, err
	}
	given := map[string]string{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = f.Value.String() })

	var faults []error
	for _, s := range settings {
		name, value := s.variable, getenv(s.variable)
		if flagged, ok := given[s.flag]; ok {
			name, value = "--"+s.flag+" ("+s.variable+")", flagged
		}
		if value == "" {
			value = s.fallback
		}
		if value == "" {
			continue
		}
		if err := s.set(value); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", name, err))
		}
	}
	if len(faults) == 0 {
		faults = append(faults, c.checkProvider(), c.checkRemote())
		if c.DataDir == "" {
			c.DataDir, err = defaultDataDir(runtime.GOOS, os.Geteuid() == 0, getenv)
			faults = append(faults, err)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return Config{}, nil, err
	}
	return c, positional, nil
}

// parseAnywhere resumes after each positional argument, where the flag package stops.
func parseAnywhere(flags *flag.FlagSet, args []string) (positional []string, err error) {
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || (used > 0 && args[used-1] == "--") {
			return append(positional, rest...), nil
		}
		positional, args = append(positional, rest[0]), rest[1:]
	}
}

func (c *Config) checkProvider() error {
	switch {
	case c.ProviderURL != "" && c.Model == "":
		return errors.New("GLASSBOX_MODEL: needed with GLASSBOX_PROVIDER_URL, to say which of the provider's models answers")
	case c.ProviderURL == "" && c.Model != "":
		return errors.New("GLASSBOX_PROVIDER_URL: needed with GLASSBOX_MODEL, to say where that model is served")
	case c.ProviderURL == "" && c.ProviderKey != "":
		return errors.New("GLASSBOX_PROVIDER_URL: needed with GLASSBOX_PROVIDER_KEY, to say whose key it is")
	}
	return nil
}

func (c *Config) checkRemote() error {
	switch {
	case c.RemoteURL != "" && c.RemoteToken == "":
		return errors.New("GLASSBOX_REMOTE_TOKEN: needed with GLASSBOX_REMOTE_URL, to sign in to that backend")
	case c.RemoteURL == "" && c.RemoteToken != "":
		return errors.New("GLASSBOX_REMOTE_URL: needed with GLASSBOX_REMOTE_TOKEN, to say whose token it is")
	}
	return nil
}
