package private

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
)

// janitorScript waits for its input to close, ends any Postgres still on the folder, and removes the folder.
const janitorScript = `read -r _
read -r pid < "$1" && kill -QUIT "$pid"
rm -rf "$2" || { sleep 1; rm -rf "$2"; }`

// Throwaway runs an installed Postgres, with fsync off, on a temporary folder. It never downloads one.
// Postgres and the folder go with Close, or with this process, however that ends.
func Throwaway(ctx context.Context, logger *slog.Logger) (*Server, error) {
	parent := os.TempDir()
	if os.Geteuid() == 0 {
		// Root's TMPDIR may be out of the unprivileged Postgres's reach.
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "glassbox-throwaway-")
	if err != nil {
		return nil, err
	}
	c := &cluster{dir: dir, sources: systemSources(), logger: logger, disposable: true}
	c.sources.download = false
	discard, err := startJanitor(c)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	s, err := join(ctx, c)
	if err != nil {
		return nil, errors.Join(err, discard())
	}
	s.discard = discard
	return s, nil
}

// startJanitor leaves the cleaning to a process of its own, since a panic or a kill runs none of our code.
func startJanitor(c *cluster) (discard func() error, err error) {
	janitor := account{}.command(context.Background(), "/bin/sh", "-c", janitorScript, "janitor", c.path(clusterDir, pidFile), c.dir)
	input, err := janitor.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := janitor.Start(); err != nil {
		return nil, err
	}
	return func() error {
		if err := errors.Join(input.Close(), janitor.Wait()); err != nil {
			return fmt.Errorf("remove %s: %w", c.dir, err)
		}
		return nil
	}, nil
}
