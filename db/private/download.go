package private

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// downloadLimit leaves room for a slow line.
const downloadLimit = 15 * time.Minute

// release is the pinned, checksummed build of a major version.
func release(major int) (embedded.PostgresVersion, error) {
	for _, version := range []embedded.PostgresVersion{embedded.V18, embedded.V17, embedded.V16, embedded.V15} {
		if major == anyMajor || strings.HasPrefix(string(version), strconv.Itoa(major)+".") {
			return version, nil
		}
	}
	return "", fmt.Errorf("there is none for Postgres %d", major)
}

// download fetches Postgres into the data folder, unless it is there already, and returns its programs' folder.
func (c *cluster) download(ctx context.Context, as account, major int) (string, error) {
	version, err := release(major)
	if err != nil {
		return "", err
	}
	request := embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	provider := embedded.DownloadProvider{CacheDir: c.path(downloadsDir), BaseURL: c.sources.mirror,
		Client: &http.Client{Timeout: downloadLimit}, Offline: true}
	installation, err := provider.Acquire(ctx, request)
	if err != nil {
		c.logger.Info("Downloading Postgres from GitHub, as no suitable one is installed", "version", version, "into", provider.CacheDir)
		provider.Offline = false
		if installation, err = provider.Acquire(ctx, request); err != nil {
			return "", err
		}
	}
	// The lease only guards against pruning, which nothing does to this folder.
	if err := installation.Release(); err != nil {
		return "", err
	}
	if as.credential != nil {
		if err := makeReadable(provider.CacheDir); err != nil {
			return "", err
		}
	}
	bin := filepath.Join(installation.Dir, "bin")
	if _, err := majorOf(ctx, as, bin); err != nil {
		return "", fmt.Errorf("it does not run on this system: %w", err)
	}
	return bin, nil
}

// makeReadable lets everyone read and run, but not change, what root unpacked.
func makeReadable(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		owner := info.Mode().Perm() & 0o500
		return os.Chmod(path, info.Mode().Perm()|owner>>3|owner>>6)
	})
}
