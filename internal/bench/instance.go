package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"glassbox/db"
	"glassbox/db/dbseed"
	"glassbox/db/private"
	"glassbox/internal/scripted"
)

const (
	email      = "admin@example.com"
	tmpfsMagic = 0x01021994
)

// instance is the built Glassbox on fresh data, with its private Postgres and one account.
type instance struct {
	*server
	program, dataDir string
	env              []string
	password, token  string
	metricsToken     string
	postmaster       int
	postgresVersion  string
}

// withInstance runs use against a new instance whose provider is at providerURL, and then removes it.
func withInstance(ctx context.Context, opts options, providerURL string, use func(*instance) error) (err error) {
	var disk unix.Statfs_t
	if unix.Statfs(opts.dataRoot, &disk) == nil && disk.Type == tmpfsMagic {
		return fmt.Errorf("%s is in memory, where fsync costs nothing: give -data-root a folder on a disk", opts.dataRoot)
	}
	g := &instance{program: opts.glassbox, password: rand.Text(), metricsToken: rand.Text() + rand.Text()}
	if g.dataDir, err = os.MkdirTemp(opts.dataRoot, "glassbox-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(g.dataDir)) }()
	// The caller's own settings could name a database that matters.
	g.env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GLASSBOX_") || strings.HasPrefix(variable, "DATABASE_URL=")
	})
	g.env = append(g.env, "GLASSBOX_ADDR=127.0.0.1:0", "GLASSBOX_DATA_DIR="+g.dataDir,
		"GLASSBOX_PROVIDER_URL="+providerURL+"/v1", "GLASSBOX_MODEL="+scripted.DefaultModel, "GLASSBOX_METRICS_TOKEN="+g.metricsToken)

	if err := g.serve(opts); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.stop()) }()
	if err := g.addUser(email, "admin"); err != nil {
		return err
	}
	if g.token, err = g.run("", "token", "create", email); err != nil {
		return err
	}
	if err := g.inspect(ctx); err != nil {
		return err
	}
	return use(g)
}

func (g *instance) serve(opts options) error {
	started, err := startServer(g.command("serve", "--cpu-profile", opts.profile))
	if err == nil {
		g.server = started
	}
	return err
}

func (g *instance) inspect(ctx context.Context) error {
	return g.withDatabase(ctx, func(pool *db.DB) error { return g.inspectPostgres(ctx, pool) })
}

func (g *instance) command(args ...string) *exec.Cmd {
	cmd := exec.Command(g.program, args...)
	cmd.Env = g.env
	return cmd
}

func (g *instance) run(input string, args ...string) (string, error) {
	cmd := g.command(args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("glassbox %s: %w\n%s", strings.Join(args, " "), err, exit.Stderr)
	}
	return strings.TrimSpace(string(output)), err
}

// addUser makes an account with the instance's password.
func (g *instance) addUser(address, role string) error {
	_, err := g.run(g.password+"\n", "user", "add", address, "--role", role)
	return err
}

// seed stores a history beside the running server.
func (g *instance) seed(ctx context.Context, history dbseed.History, tables ...dbseed.Table) error {
	return g.withDatabase(ctx, func(pool *db.DB) error { return history.Fill(ctx, pool, tables...) })
}

func (g *instance) withDatabase(ctx context.Context, use func(*db.DB) error) (err error) {
	postgres, err := private.Attach(ctx, g.dataDir, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.Close()) }()
	pool, err := db.Open(postgres.URL())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	return use(pool)
}

// inspectPostgres finds the postmaster, and makes sure that commits reach the disk.
func (g *instance) inspectPostgres(ctx context.Context, pool *db.DB) error {
	var durable bool
	var folder string
	err := pool.QueryRowContext(ctx, `SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') = 'on',
		current_setting('data_directory'), split_part(current_setting('server_version'), ' ', 1)`).Scan(&durable, &folder, &g.postgresVersion)
	if err != nil {
		return err
	}
	if !durable {
		return errors.New("the private Postgres has fsync or synchronous_commit off")
	}
	pidFile, err := os.ReadFile(filepath.Join(folder, "postmaster.pid"))
	if err == nil {
		_, err = fmt.Sscan(string(pidFile), &g.postmaster)
	}
	return err
}

// cpu is the time used so far by Glassbox itself, and by all of Postgres.
func (g *instance) cpu() (own, postgres time.Duration, err error) {
	own, ownErr := processCPU(g.pid())
	postgres, postgresErr := familyCPU(g.postmaster)
	return own, postgres, errors.Join(ownErr, postgresErr)
}

// fetch makes a request, and returns only an answer of 200 or 204.
func fetch(ctx context.Context, client *http.Client, method, url string, header http.Header, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := client.Do(request)
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNoContent {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	start, _ := io.ReadAll(io.LimitReader(response.Body, 300))
	return nil, fmt.Errorf("%s %s: %s: %q", method, url, response.Status, start)
}
