package private

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	roleVariable = "PRIVATE_TEST_ROLE"
	dirVariable  = "PRIVATE_TEST_DIR"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		if err := play(role, os.Getenv(dirVariable)); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	// Without this, Serve would go on to a real download.
	if _, _, err := installedPostgres(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func installedPostgres() (as account, bin string, err error) {
	if as, err = accountFor(""); err != nil {
		return as, "", err
	}
	c := &cluster{sources: systemSources()}
	c.sources.download = false
	bin, err = c.findPrograms(context.Background(), as, anyMajor)
	return as, bin, err
}

// play is a Glassbox process: it prints its URL, waits for Ctrl-C or the end of its input, writes a last note and leaves.
func play(role, dir string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var s *Server
	if role == "throwaway" {
		s, err = Throwaway(ctx, quiet())
	} else {
		s, err = Serve(ctx, dir, quiet())
	}
	if err != nil {
		return err
	}
	pool, err := sql.Open("postgres", s.URL())
	if err != nil {
		return err
	}
	// A transaction, unlike a pool, would not survive a restart of Postgres.
	tx, err := pool.Begin()
	if err != nil {
		return err
	}
	fmt.Println(s.URL())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	<-ctx.Done()
	if _, err := tx.Exec(`INSERT INTO notes VALUES ('last words')`); err != nil {
		return fmt.Errorf("%w (closing: %v)", err, s.Close())
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	return s.Close()
}

type process struct {
	*exec.Cmd
	output *bufio.Reader
}

// launch runs play in a process group of its own, as a shell would, and as the given user if there is one.
func launch(t *testing.T, role, dir string, as *syscall.Credential) *process {
	t.Helper()
	program, err := os.Executable()
	check(t, err)
	if as != nil {
		code, err := os.ReadFile(program)
		check(t, err)
		program = filepath.Join(tempDir(t, 0o755), "program")
		// A fork while the copy is open for writing would make it unrunnable.
		syscall.ForkLock.Lock()
		err = os.WriteFile(program, code, 0o755)
		syscall.ForkLock.Unlock()
		check(t, err)
		check(t, os.Chmod(program, 0o755))
	}
	cmd := exec.Command(program)
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), roleVariable+"="+role, dirVariable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: as}
	_, err = cmd.StdinPipe()
	check(t, err)
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	p := &process{cmd, bufio.NewReader(output)}
	t.Cleanup(p.kill)
	return p
}

func (p *process) line() string {
	line, _ := p.output.ReadString('\n')
	return strings.TrimSpace(line)
}

func (p *process) url(t *testing.T) string {
	t.Helper()
	line := p.line()
	if !strings.HasPrefix(line, "postgres://") {
		t.Fatalf("the process said: %s", line)
	}
	return line
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (p *process) pressCtrlC(t *testing.T) {
	t.Helper()
	check(t, syscall.Kill(-p.Process.Pid, syscall.SIGINT))
	if said, err := p.line(), p.Wait(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) has(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), text)
}

func (l *logBook) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(pollInterval) {
		if time.Since(began) > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// tempDir is not below t.TempDir, which another user may be unable to enter.
func tempDir(t testing.TB, mode os.FileMode) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "glassbox-test-")
	check(t, err)
	check(t, os.Chmod(dir, mode))
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

// newFolder is a view of a new data folder. Any Postgres that the test leaves on it is stopped.
func newFolder(t testing.TB) *cluster {
	t.Helper()
	c := &cluster{dir: tempDir(t, 0o700), logger: quiet()}
	t.Cleanup(func() { check(t, c.stop(address{dir: c.path(clusterDir)}, Fast)) })
	return c
}

type opener func(context.Context, string, *slog.Logger) (*Server, error)

func open(t testing.TB, how opener, dir string) *Server {
	t.Helper()
	s, err := how(t.Context(), dir, quiet())
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func query(url, statement string) (result string, err error) {
	pool, err := sql.Open("postgres", url)
	if err != nil {
		return "", err
	}
	defer func() { _ = pool.Close() }()
	err = pool.QueryRow(statement).Scan(&result)
	return result, err
}

func wantResult(t *testing.T, url, statement, want string) {
	t.Helper()
	if got, err := query(url, statement); got != want || err != nil {
		t.Fatalf("%s gave %q, %v; want %q", statement, got, err, want)
	}
}

const readNotes = `SELECT string_agg(note, ', ' ORDER BY note) FROM notes`

func writeNote(t *testing.T, url string) {
	t.Helper()
	wantResult(t, url, `CREATE TABLE notes AS SELECT 'kept' AS note; `+readNotes, "kept")
}

func postgresID(t *testing.T, c *cluster) int {
	t.Helper()
	pid, ok := c.pid()
	if !ok {
		t.Fatal("Postgres has no pid file")
	}
	return pid
}

func wantStoppedCleanly(t *testing.T, c *cluster) {
	t.Helper()
	running, err := c.running()
	if _, pidLeft := c.pid(); running || pidLeft || err != nil {
		t.Fatalf("running: %t, pid file left: %t, %v", running, pidLeft, err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
