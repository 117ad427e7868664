package private

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestServeKeepsDataOnAPrivateSocket(t *testing.T) {
	t.Parallel()
	c := newFolder(t)
	s := open(t, Serve, c.dir)
	for statement, want := range map[string]string{
		`SHOW listen_addresses`: "", `SHOW fsync`: "on", `SHOW server_encoding`: "UTF8", `SELECT lower('ÉЖ')`: "éж",
	} {
		wantResult(t, s.URL(), statement, want)
	}
	if info, err := os.Stat(filepath.Dir(s.address.socket())); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder: %v, %v", info, err)
	}
	writeNote(t, s.URL())
	_, err := query(s.URL(), `SELECT 'a private message'::uuid`)
	wantError(t, err, "a private message")

	_, err = Serve(t.Context(), c.dir, quiet())
	if wantError(t, err, c.dir); !errors.Is(err, ErrServing) {
		t.Errorf("a second server got %v", err)
	}
	wantResult(t, s.URL(), readNotes, "kept")

	check(t, s.Close())
	wantStoppedCleanly(t, c)
	if log := c.logSince(0); !strings.Contains(log, "ready to accept") || strings.Contains(log, "a private message") {
		t.Errorf("the log holds:\n%s", log)
	}
	wantResult(t, open(t, Serve, c.dir).URL(), readNotes, "kept")
}

func TestWhoeverLeavesLastStopsPostgres(t *testing.T) {
	t.Parallel()
	c := newFolder(t)

	// Commands race to create the cluster, and then to start and stop it under each other.
	var commands sync.WaitGroup
	for range 4 {
		commands.Go(func() {
			for range 3 {
				s, err := Attach(t.Context(), c.dir, quiet())
				if err == nil {
					_, err = query(s.URL(), `SELECT 1`)
					err = errors.Join(err, s.Close())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	commands.Wait()
	wantStoppedCleanly(t, c)

	command := open(t, Attach, c.dir)
	pid := postgresID(t, c)
	writeNote(t, command.URL())
	server := open(t, Serve, c.dir)
	check(t, command.Close())
	wantResult(t, server.URL(), readNotes, "kept")
	command = open(t, Attach, c.dir)
	check(t, server.Close())
	wantResult(t, command.URL(), readNotes, "kept")
	if postgresID(t, c) != pid {
		t.Error("Postgres was restarted while in use")
	}
	check(t, command.Close())
	wantStoppedCleanly(t, c)
}

func TestAwkwardPaths(t *testing.T) {
	t.Parallel()
	c := newFolder(t)
	check(t, open(t, Attach, c.dir).Close())
	parent, dir := tempDir(t, 0o755), c.dir
	for _, name := range []string{strings.Repeat("long", 50), "a,b", `it's "é" & 5%+\`} {
		moved := filepath.Join(parent, name)
		check(t, os.Rename(dir, moved))
		dir = moved
		server, command := open(t, Serve, dir), open(t, Attach, dir)
		check(t, command.Close())
		wantResult(t, server.URL(), `SHOW data_directory`, filepath.Join(dir, clusterDir))
		if link := server.address; link.target != "" {
			link.remove()
			eventually(t, "the link is back", func() bool { return exists(link.socket()) })
		}
		check(t, server.Close())
		if link := server.address; link.target != "" && exists(link.dir) {
			t.Errorf("%s was left behind", link.dir)
		}
	}
	check(t, os.Rename(dir, c.dir))
}

func TestOtherPostgresVariablesLeadNowhere(t *testing.T) {
	c := newFolder(t)
	t.Setenv("PGSERVICE", "other")
	_, err := Serve(t.Context(), c.dir, quiet())
	wantError(t, err, "PGSERVICE", "unset it")
	check(t, os.Unsetenv("PGSERVICE"))

	for name, value := range map[string]string{"PGDATA": c.path("other"), "PGHOST": c.path("other"), "PGPORT": "1",
		"PGUSER": "other", "PGDATABASE": "other", "PGSSLMODE": "require", "LC_ALL": "no_SUCH.locale"} {
		t.Setenv(name, value)
	}
	wantResult(t, open(t, Serve, c.dir).URL(), `SELECT current_user`, superuser)
}

// ordinaryUser is who to launch as so as not to be root: the current user, unless that is root.
func ordinaryUser(t *testing.T) account {
	t.Helper()
	if os.Geteuid() != 0 {
		return account{}
	}
	// Not one that root would pick for Postgres.
	as, ok := lookUp("daemon")
	if !ok {
		t.Fatal("there is no user named daemon")
	}
	return as
}

func TestOrdinaryUserServesAndRootCanJoinIn(t *testing.T) {
	t.Parallel()
	c, user := newFolder(t), ordinaryUser(t)
	check(t, user.own(c.dir))
	server := launch(t, "serve", c.dir, user.credential)
	writeNote(t, server.url(t))
	server.pressCtrlC(t)
	wantStoppedCleanly(t, c)

	// When the tests run as root, this is a command under sudo. It must leave the folder fit for its owner.
	command := open(t, Attach, c.dir)
	wantResult(t, command.URL(), readNotes, "kept, last words")
	check(t, command.Close())
	wantResult(t, launch(t, "serve", c.dir, user.credential).url(t), readNotes, "kept, last words")
}

func TestUnreachableFolderIsExplained(t *testing.T) {
	t.Parallel()
	// This shuts out an ordinary user, and root's unprivileged one.
	parent := tempDir(t, 0o600)
	dir := filepath.Join(parent, "data")
	_, err := Serve(t.Context(), dir, quiet())
	wantError(t, err, dir, "GLASSBOX_DATA_DIR")
	if info, err := os.Stat(parent); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the folder above became %v, %v", info, err)
	}
}

func BenchmarkFirstStart(b *testing.B) {
	for b.Loop() {
		s := open(b, Serve, newFolder(b).dir)
		b.StopTimer()
		check(b, s.Close())
		b.StartTimer()
	}
}

func BenchmarkLaterStart(b *testing.B) {
	dir := newFolder(b).dir
	check(b, open(b, Serve, dir).Close())
	for b.Loop() {
		s := open(b, Serve, dir)
		b.StopTimer()
		check(b, s.Close())
		b.StartTimer()
	}
}
