package command

import (
	"context"
	"log/slog"
	"os"
	"reflect"
	"testing"

	"glassbox/internal/config"
)

func TestDemoTakesOnlyItsAddressFromOutside(t *testing.T) {
	start := func(args ...string) (settings config.Config, anyPort bool, err error) {
		p := Program{Log: func(config.Config) *slog.Logger { return nil }, Demo: func(_ context.Context, given config.Config, free bool, _ *slog.Logger) error {
			settings, anyPort = given, free
			return nil
		}}
		err = p.Run(t.Context(), append([]string{"demo"}, args...))
		return settings, anyPort, err
	}
	t.Setenv("GLASSBOX_ADDR", "")
	t.Setenv("GLASSBOX_BASE_URL", "")
	plain, anyPort, err := start()
	if err != nil || !anyPort || plain.DataDir != os.DevNull {
		t.Fatalf("with no settings: any port %t, data folder %q, error %v", anyPort, plain.DataDir, err)
	}

	for _, name := range []string{
		"DATABASE_URL", "GLASSBOX_DATA_DIR", "GLASSBOX_SECRET_KEY", "GLASSBOX_PROVIDER_URL", "GLASSBOX_PROVIDER_KEY",
		"GLASSBOX_MODEL", "GLASSBOX_REMOTE_URL", "GLASSBOX_REMOTE_TOKEN", "GLASSBOX_MCP_CONFIG",
	} {
		t.Setenv(name, "real")
	}
	got, _, err := start()
	if got.SecretKey == "real" || got.SecretKey == plain.SecretKey {
		t.Error("the secret key is not a new one")
	}
	if got.SecretKey = plain.SecretKey; err != nil || !reflect.DeepEqual(got, plain) {
		t.Errorf("a real server's variables changed the settings to %+v, error %v", got, err)
	}

	for _, args := range [][]string{{"--addr", plain.Addr}, {"--base-url", "https://example.com/demo"}} {
		if _, anyPort, err := start(args...); anyPort || err != nil {
			t.Errorf("%v: any port %t, error %v; want the given address alone", args, anyPort, err)
		}
	}
	for _, args := range [][]string{{"--addr", "nowhere"}, {"extra"}} {
		if _, _, err := start(args...); err == nil {
			t.Errorf("%v was accepted", args)
		}
	}
}
