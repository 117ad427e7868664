package command

import (
	"context"
	"crypto/rand"
	"flag"
	"os"

	"glassbox/internal/config"
)

// demo takes only its address from outside, so no variable can lead it to real data or a real provider.
func (p Program) demo(ctx context.Context, l line) error {
	addr := l.String("addr", os.Getenv("GLASSBOX_ADDR"), "listen on `HOST:PORT`, not on the usual address or a free port (GLASSBOX_ADDR)")
	baseURL := l.String("base-url", os.Getenv("GLASSBOX_BASE_URL"), "the `URL` at which browsers reach the demo, sub-path included (GLASSBOX_BASE_URL)")
	if err := l.Parse(l.args); err != nil {
		return err
	}
	if l.NArg() > 0 {
		return l.misused()
	}
	variables := map[string]string{
		"GLASSBOX_ADDR": *addr, "GLASSBOX_BASE_URL": *baseURL, "GLASSBOX_SECRET_KEY": rand.Text() + rand.Text(),
		// Nothing can be read or written beneath it.
		"GLASSBOX_DATA_DIR": os.DevNull,
	}
	settings, _, err := config.Parse(flag.NewFlagSet(l.Name(), flag.ContinueOnError), nil, func(name string) string { return variables[name] })
	if err != nil {
		return err
	}
	// A base URL leads to one port, so it rules out any other.
	anyPort := *addr == "" && *baseURL == ""
	return p.Demo(ctx, settings, anyPort, p.Log(settings))
}
