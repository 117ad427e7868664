// Package dbtest gives each test a database of its own on a real Postgres.
//
// A test package that uses it needs:
//
//	func TestMain(m *testing.M) { dbtest.Main(m) }
package dbtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"glassbox/db"
	"glassbox/db/private"
)

const (
	emptyTemplate    = "template0"
	migratedTemplate = "migrated"
)

// shared is the test binary's cluster. It is a global because TestMain has no other way to reach the tests.
var shared *cluster

// Main runs the package's tests and exits. Postgres starts when a test first asks for a database.
func Main(m *testing.M) {
	os.Exit(Run(m))
}

// Run is Main for a TestMain that has more to clean up: it returns the exit code.
func Run(m *testing.M) int {
	shared = newCluster()
	code := m.Run()
	if err := shared.close(); err != nil {
		fmt.Fprintln(os.Stderr, "dbtest:", err)
		return max(code, 1)
	}
	return code
}

// New opens a fresh, migrated database that lasts as long as the test.
func New(t testing.TB) *db.DB {
	t.Helper()
	pool, err := db.Open(MigratedURL(t))
	check(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	return pool
}

// MigratedURL makes a fresh, migrated database, for a test that opens several pools on it.
func MigratedURL(t testing.TB) string {
	t.Helper()
	c := started(t)
	check(t, c.migrate())
	return c.clone(t, migratedTemplate)
}

// URL makes a fresh, empty database that lasts as long as the test.
func URL(t testing.TB) string {
	t.Helper()
	return started(t).clone(t, emptyTemplate)
}

func started(t testing.TB) *cluster {
	t.Helper()
	if shared == nil {
		t.Fatal("dbtest: this package needs func TestMain(m *testing.M) { dbtest.Main(m) }")
	}
	check(t, shared.start())
	return shared
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("dbtest: %v", err)
	}
}

type cluster struct {
	// start and migrate do their work once, and repeat its error.
	start, migrate func() error

	server *private.Server
	url    *url.URL
	admin  *db.DB
}

func newCluster() *cluster {
	c := &cluster{}
	c.start = sync.OnceValue(c.startServer)
	c.migrate = sync.OnceValue(c.makeTemplate)
	return c
}

func (c *cluster) startServer() (err error) {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if c.server, err = private.Throwaway(context.Background(), logger); err != nil {
		return err
	}
	if c.url, err = url.Parse(c.server.URL()); err != nil {
		return err
	}
	c.admin, err = db.Open(c.server.URL())
	return err
}

func (c *cluster) makeTemplate() error {
	if err := c.create(migratedTemplate, emptyTemplate); err != nil {
		return err
	}
	pool, err := db.Open(c.urlOf(migratedTemplate))
	if err != nil {
		return err
	}
	return errors.Join(pool.Migrate(context.Background()), pool.Close())
}

func (c *cluster) clone(t testing.TB, template string) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	check(t, c.create(name, template))
	t.Cleanup(func() {
		_, err := c.admin.Exec("DROP DATABASE " + name + " WITH (FORCE)")
		check(t, err)
	})
	return c.urlOf(name)
}

func (c *cluster) create(name, template string) error {
	_, err := c.admin.Exec("CREATE DATABASE " + name + " TEMPLATE " + template)
	return err
}

func (c *cluster) urlOf(name string) string {
	u := *c.url
	u.Path = "/" + name
	return u.String()
}

func (c *cluster) close() error {
	if c.admin != nil {
		_ = c.admin.Close()
	}
	if c.server == nil {
		return nil
	}
	return c.server.Close()
}
