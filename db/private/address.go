package private

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lib/pq"
	"golang.org/x/sys/unix"
)

const (
	superuser = "glassbox"
	// The port only names the socket.
	port       = "5432"
	socketName = ".s.PGSQL." + port
	// macOS's limit; Linux allows 107.
	longestSocketPath = 103
	probeTimeout      = 3 * time.Second
)

// address is how this process reaches the socket, which always lives in the cluster's own folder.
type address struct {
	dir string
	// target is that folder, if dir is a symbolic link of ours to it.
	target string
}

// newAddress goes through a short link if the folder's path is too long for a socket, or holds a
// comma, which the driver takes for a list of hosts. The folder's permissions still decide who gets in.
func newAddress(dir string) (address, error) {
	a := address{dir: dir}
	if len(a.socket()) > longestSocketPath || strings.Contains(dir, ",") {
		// Not TMPDIR, which can be too long itself.
		a = address{dir: "/tmp/glassbox-" + rand.Text(), target: dir}
		if err := os.Symlink(dir, a.dir); err != nil {
			return address{}, fmt.Errorf("make a short path to the socket in %s: %w; choose a shorter GLASSBOX_DATA_DIR", dir, err)
		}
	}
	return a, nil
}

func (a address) socket() string {
	return filepath.Join(a.dir, socketName)
}

func (a address) url() string {
	query := url.Values{"host": {a.dir}, "port": {port}, "user": {superuser}, "sslmode": {"disable"}}
	// libpq does not read + as a space.
	return "postgres:///postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// connector refuses the driver's environment variables that win over a URL and would lead elsewhere.
func (a address) connector() (*pq.Connector, error) {
	for _, name := range []string{"PGHOSTADDR", "PGSERVICE"} {
		if os.Getenv(name) != "" {
			return nil, fmt.Errorf("%s would lead Glassbox away from its private Postgres: unset it, or set DATABASE_URL", name)
		}
	}
	config, err := pq.NewConfig(a.url())
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = probeTimeout
	return pq.NewConnectorConfig(config)
}

// listening is true from early in Postgres's start until the end of its shutdown.
func (a address) listening(ctx context.Context) bool {
	dialer := net.Dialer{Timeout: probeTimeout}
	conn, err := dialer.DialContext(ctx, "unix", a.socket())
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// keepFresh protects the link from the cleaners that remove old files from /tmp.
func (a address) keepFresh() {
	if a.target == "" {
		return
	}
	now := unix.NsecToTimeval(time.Now().UnixNano())
	if unix.Lutimes(a.dir, []unix.Timeval{now, now}) != nil {
		_ = os.Symlink(a.target, a.dir)
	}
}

func (a address) remove() {
	if a.target != "" {
		_ = os.Remove(a.dir)
	}
}
