package private

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// What a data folder holds, beside its locks.
const (
	clusterDir = "postgres"
	// A cluster is made here and then renamed, so one that has its real name is whole.
	unfinishedDir = "postgres-unfinished"
	downloadsDir  = "postgres-downloads"
	logFile       = "postgres.log"
)

// Postgres's own files, inside clusterDir.
const (
	versionFile = "PG_VERSION"
	pidFile     = "postmaster.pid"
)

// cluster is the Postgres of one data folder. Its methods need the control lock.
type cluster struct {
	dir     string
	sources sources
	logger  *slog.Logger
	// disposable gives up crash safety for speed.
	disposable bool
}

func newCluster(dataDir string, from sources, logger *slog.Logger) (*cluster, error) {
	dir, err := filepath.Abs(dataDir)
	if err != nil {
		return nil, err
	}
	// Others may pass through, as root's unprivileged Postgres must. What is inside protects itself.
	if err := os.MkdirAll(dir, 0o711); err != nil {
		return nil, folderError(err)
	}
	return &cluster{dir: dir, sources: from, logger: logger}, nil
}

func folderError(err error) error {
	return fmt.Errorf("cannot use the data folder: %w; set GLASSBOX_DATA_DIR to a folder of this user's", err)
}

func (c *cluster) path(names ...string) string {
	return filepath.Join(c.dir, filepath.Join(names...))
}

// major is the Postgres version that made the cluster, or anyMajor if there is no cluster yet.
func (c *cluster) major() (int, error) {
	text, err := os.ReadFile(c.path(clusterDir, versionFile))
	if errors.Is(err, fs.ErrNotExist) {
		if entries, _ := os.ReadDir(c.path(clusterDir)); len(entries) == 0 {
			return anyMajor, nil
		}
	} else if err != nil {
		return 0, folderError(err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major < oldestMajor {
		return 0, fmt.Errorf("%s is not a database that Glassbox made (its PG_VERSION is missing or wrong): restore it, or move it away to start empty", c.path(clusterDir))
	}
	return major, nil
}

// create makes the cluster, over whatever an interrupted attempt left.
func (c *cluster) create(ctx context.Context, as account, bin string, running *lock) error {
	dir := c.path(unfinishedDir)
	if err := os.RemoveAll(dir); err != nil {
		return folderError(err)
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return folderError(err)
	}
	if err := as.own(dir); err != nil {
		return folderError(err)
	}
	args := []string{"--pgdata", dir, "--username", superuser, "--auth-local", "trust", "--auth-host", "reject",
		// Byte order keeps indexes valid when the system's collation rules change.
		"--encoding", "UTF8", "--locale", "C", "--lc-ctype", unicodeLocale(),
		// Every commit waits while a new segment is filled with zeros, which for 16 MB shows in a reply.
		"--wal-segsize", "1"}
	if c.disposable {
		args = append(args, "--no-sync")
	}
	initdb := as.command(ctx, filepath.Join(bin, "initdb"), args...)
	initdb.ExtraFiles = []*os.File{running.file}
	if output, err := initdb.CombinedOutput(); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return fmt.Errorf("create the database in %s: %w\n%s", c.dir, err, output)
	}
	// Unlike os.Rename, this replaces an empty folder.
	if err := syscall.Rename(dir, c.path(clusterDir)); err != nil {
		return fmt.Errorf("rename %s to %s: %w", dir, clusterDir, err)
	}
	// Were the rename lost in a power cut, the next start would discard the data as unfinished.
	parent, err := os.Open(c.dir)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// unicodeLocale is one that the system always has, and that knows the case of letters beyond ASCII.
func unicodeLocale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
