package config

import (
	"errors"
	"flag"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func newFlags(output io.Writer) *flag.FlagSet {
	flags := flag.NewFlagSet("glassbox", flag.ContinueOnError)
	flags.SetOutput(output)
	return flags
}

func parse(e env, args ...string) (Config, error) {
	all := env{"HOME": "/home/member"}
	maps.Copy(all, e)
	c, _, err := Parse(newFlags(io.Discard), args, all.get)
	return c, err
}

func expect(t *testing.T, want Config, e env, args ...string) {
	t.Helper()
	if got, err := parse(e, args...); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func everyVariable() env {
	return env{
		"GLASSBOX_ADDR":            ":9000",
		"GLASSBOX_DATA_DIR":        "/srv/glassbox/",
		"DATABASE_URL":             "postgres://app:hidden@db.example.com/chat",
		"GLASSBOX_SECRET_KEY":      " hidden, spaces and all ",
		"GLASSBOX_BASE_URL":        "https://example.com/chat/",
		"GLASSBOX_PROVIDER_URL":    "http://provider.example.com/v1",
		"GLASSBOX_PROVIDER_KEY":    "hidden\n",
		"GLASSBOX_MODEL":           "tiny",
		"GLASSBOX_STUCK_AFTER":     "1m30s",
		"GLASSBOX_TRUSTED_PROXIES": "10.1.2.3/8, 127.0.0.1 ::1,",
		"GLASSBOX_REMOTE_URL":      "https://other.example.com/chat/v1/",
		"GLASSBOX_REMOTE_TOKEN":    "hidden\n",
		"GLASSBOX_METRICS_TOKEN":   "hidden\n",
		"GLASSBOX_LOG_FORMAT":      "json",
	}
}

func TestDefaults(t *testing.T) {
	c, err := parse(nil)
	if err != nil || !filepath.IsAbs(c.DataDir) {
		t.Fatalf("got %+v, %v", c, err)
	}
	expect(t, Config{Addr: "127.0.0.1:8080", DataDir: c.DataDir, StuckAfter: 30 * time.Second}, nil)
}

func TestVariables(t *testing.T) {
	expect(t, Config{
		Addr: ":9000", DataDir: "/srv/glassbox", DatabaseURL: "postgres://app:hidden@db.example.com/chat",
		SecretKey: " hidden, spaces and all ", BaseURL: "https://example.com/chat",
		ProviderURL: "http://provider.example.com/v1", ProviderKey: "hidden", Model: "tiny",
		StuckAfter: 90 * time.Second, TrustedProxies: []string{"10.0.0.0/8", "127.0.0.1/32", "::1/128"},
		RemoteURL: "https://other.example.com/chat", RemoteToken: "hidden", MetricsToken: "hidden", LogJSON: true,
	}, everyVariable())
}

func TestFlagsWinOverVariables(t *testing.T) {
	e := everyVariable()
	e["GLASSBOX_STUCK_AFTER"] = "not read at all"
	relative, _ := filepath.Abs("data")
	expect(t, Config{
		Addr: "[::1]:0", DataDir: relative, SecretKey: " hidden, spaces and all ", BaseURL: "http://example.org",
		ProviderURL: "https://example.org/v1", ProviderKey: "hidden", Model: "large",
		StuckAfter: time.Second, TrustedProxies: []string{"192.0.2.1/32"}, RemoteURL: "http://example.net", RemoteToken: "hidden",
		MetricsToken: "hidden",
	}, e, "--addr", "[::1]:0", "--data-dir=data", "--database-url=", "--base-url=http://example.org",
		"--provider-url=https://example.org/v1", "--model=large", "--stuck-after=1s", "--trusted-proxies=::ffff:192.0.2.1",
		"--remote-url=http://example.net", "--log-format=text")
}

func TestFlagsAroundPositionals(t *testing.T) {
	for line, want := range map[string][]string{
		"--role admin --addr :1":                   nil,
		"a@example.com --role admin --addr :1":     {"a@example.com"},
		"--role admin one --addr :1 - two":         {"one", "-", "two"},
		"one --role admin --addr :1 -- -x --model": {"one", "-x", "--model"},
	} {
		flags := newFlags(io.Discard)
		role := flags.String("role", "", "")
		c, positional, err := Parse(flags, strings.Fields(line), env{"GLASSBOX_DATA_DIR": "/data"}.get)
		if err != nil || *role != "admin" || c.Addr != ":1" || !slices.Equal(positional, want) {
			t.Errorf("%s: role %q, addr %q, positional %q, %v", line, *role, c.Addr, positional, err)
		}
	}
}

func TestBadValuesNameTheirVariableAndNoSecret(t *testing.T) {
	for variable, values := range map[string][]string{
		"GLASSBOX_ADDR":            {"8080", "localhost", "localhost:", ":65536", "http://localhost:8080"},
		"GLASSBOX_DATA_DIR":        {"~/glassbox"},
		"DATABASE_URL":             {"mysql://app:hidden@db/chat", "postgres://app:hidden%@db/chat", "hidden"},
		"GLASSBOX_BASE_URL":        {"example.com", "https://app:hidden@example.com", "https://example.com/?a=b"},
		"GLASSBOX_PROVIDER_URL":    {"localhost:11434", "https://", "https://app:hidden@example.com", ""},
		"GLASSBOX_PROVIDER_KEY":    {"hidden\r\nHeader: value"},
		"GLASSBOX_MODEL":           {"a\xffb", " ", ""},
		"GLASSBOX_STUCK_AFTER":     {"30", "0", "-1s"},
		"GLASSBOX_TRUSTED_PROXIES": {"proxy.example.com", "127.0.0.1,10.0.0.0/33"},
		"GLASSBOX_REMOTE_URL":      {"other.example.com", "ws://other.example.com", "https://app:hidden@example.com", "https://example.com/?token=hidden", ""},
		"GLASSBOX_REMOTE_TOKEN":    {"hidden\r\nHeader: value", " ", ""},
		"GLASSBOX_METRICS_TOKEN":   {"hidden\r\nHeader: value"},
		"GLASSBOX_LOG_FORMAT":      {"xml"},
	} {
		for _, value := range values {
			e := everyVariable()
			e[variable] = value
			_, err := parse(e)
			if err == nil || !strings.HasPrefix(err.Error(), variable+": ") || strings.Contains(err.Error(), "hidden") {
				t.Errorf("%s=%q gave %v", variable, value, err)
			}
		}
	}
}

func TestProviderKeyAloneIsRefused(t *testing.T) {
	if _, err := parse(env{"GLASSBOX_PROVIDER_KEY": "key"}); err == nil || !strings.HasPrefix(err.Error(), "GLASSBOX_PROVIDER_URL: ") {
		t.Errorf("got %v", err)
	}
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	_, err := parse(env{"GLASSBOX_STUCK_AFTER": "soon"}, "--addr=here")
	if err == nil || !strings.Contains(err.Error(), "--addr (GLASSBOX_ADDR): ") || !strings.Contains(err.Error(), "GLASSBOX_STUCK_AFTER: ") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsAreNeitherFlagsNorInHelp(t *testing.T) {
	for _, name := range []string{"--secret-key", "--provider-key", "--metrics-token"} {
		if _, err := parse(everyVariable(), name, "value"); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	var help strings.Builder
	_, _, err := Parse(newFlags(&help), []string{"positional", "--help"}, everyVariable().get)
	if !errors.Is(err, flag.ErrHelp) || !strings.Contains(help.String(), "DATABASE_URL") || strings.Contains(help.String(), "hidden") {
		t.Errorf("got %v and help:\n%s", err, &help)
	}
}

func TestDefaultDataDir(t *testing.T) {
	for _, c := range []struct {
		goos string
		root bool
		env  env
		want string
	}{
		{"linux", false, env{"HOME": "/home/member"}, "/home/member/.local/share/glassbox"},
		{"linux", false, env{"HOME": "/home/member", "XDG_DATA_HOME": "/data"}, "/data/glassbox"},
		{"linux", false, env{"HOME": "/home/member", "XDG_DATA_HOME": "relative"}, "/home/member/.local/share/glassbox"},
		{"darwin", false, env{"HOME": "/Users/member"}, "/Users/member/Library/Application Support/glassbox"},
		{"linux", true, env{"HOME": "/root", "XDG_DATA_HOME": "/root/data"}, "/var/lib/glassbox"},
		{"linux", false, nil, ""},
	} {
		if got, err := defaultDataDir(c.goos, c.root, c.env.get); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}
