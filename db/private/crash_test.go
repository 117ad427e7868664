package private

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestKilledServer(t *testing.T) {
	t.Parallel()
	c := newFolder(t)
	server := launch(t, "serve", c.dir, nil)
	writeNote(t, server.url(t))
	pid := postgresID(t, c)
	server.kill()

	server = launch(t, "serve", c.dir, nil)
	wantResult(t, server.url(t), readNotes, "kept")
	if postgresID(t, c) != pid {
		t.Error("the Postgres that was left over was not used again")
	}
	server.pressCtrlC(t)
	wantStoppedCleanly(t, c)
	wantResult(t, open(t, Attach, c.dir).URL(), readNotes, "kept, last words")
}

func TestPowerCut(t *testing.T) {
	t.Parallel()
	c := newFolder(t)
	as, _, err := installedPostgres()
	check(t, err)
	bystander := as.command(t.Context(), "sleep", "600")
	check(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })

	server := launch(t, "serve", c.dir, nil)
	writeNote(t, server.url(t))
	for _, damage := range []func(old string) string{
		func(old string) string { return old },
		func(string) string { return "" },
		// After a reboot the old id can be anyone's.
		func(old string) string { return strconv.Itoa(bystander.Process.Pid) + old[strings.Index(old, "\n"):] },
	} {
		server.kill()
		check(t, syscall.Kill(postgresID(t, c), syscall.SIGKILL))
		for _, path := range []string{c.path(clusterDir, pidFile), c.path(clusterDir, socketName+".lock")} {
			old, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, []byte(damage(string(old))), 0o600))
		}
		server = launch(t, "serve", c.dir, nil)
		wantResult(t, server.url(t), readNotes, "kept")
	}
	server.pressCtrlC(t)
	wantStoppedCleanly(t, c)
}

func TestInterruptedFirstStart(t *testing.T) {
	t.Parallel()
	c := newFolder(t)
	begun := func() bool { return exists(c.path(unfinishedDir, versionFile)) || exists(c.path(clusterDir)) }

	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		_, err := Serve(ctx, c.dir, quiet())
		result <- err
	}()
	eventually(t, "initdb is at work", begun)
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled start gave %v", err)
	}
	wantStoppedCleanly(t, c)

	// This time initdb outlives its parent.
	marker := c.path(unfinishedDir, "from the first attempt")
	check(t, os.WriteFile(marker, nil, 0o600))
	server := launch(t, "serve", c.dir, nil)
	eventually(t, "initdb is at work again", func() bool { return !exists(marker) && begun() })
	server.kill()

	writeNote(t, open(t, Serve, c.dir).URL())
	if exists(c.path(unfinishedDir)) {
		t.Error("the unfinished cluster is still there")
	}
}

func TestDeadPostgresIsRestarted(t *testing.T) {
	t.Parallel()
	c := newFolder(t)
	var log logBook
	s, err := Serve(t.Context(), c.dir, log.logger())
	check(t, err)
	defer func() { check(t, s.Close()) }()
	writeNote(t, s.URL())
	killPostgres := func(meanwhile func()) {
		t.Helper()
		old := postgresID(t, c)
		check(t, s.underControl(t.Context(), func() error {
			defer meanwhile()
			return syscall.Kill(old, syscall.SIGKILL)
		}))
	}
	awaitNotes := func() {
		t.Helper()
		eventually(t, "the notes are back", func() bool {
			notes, _ := query(s.URL(), readNotes)
			return notes == "kept" && log.has("starting it again")
		})
	}
	killPostgres(func() {})
	awaitNotes()

	killPostgres(func() { check(t, os.Rename(c.path(clusterDir), c.path("away"))) })
	eventually(t, "the loss is reported", func() bool { return log.has("its data is gone") })
	check(t, os.Rename(c.path("away"), c.path(clusterDir)))
	awaitNotes()
}

func TestPostgresStartedByHandIsLeftAlone(t *testing.T) {
	t.Parallel()
	c := newFolder(t)
	check(t, open(t, Attach, c.dir).Close())
	as, bin, err := installedPostgres()
	check(t, err)
	elsewhere := tempDir(t, 0o700)
	check(t, as.own(elsewhere))
	for socketDir, refusal := range map[string]string{c.path(clusterDir): "Glassbox did not start", elsewhere: "still in use"} {
		byHand := as.command(t.Context(), filepath.Join(bin, "postgres"), "-D", c.path(clusterDir), "-h", "", "-k", socketDir, "-p", port)
		check(t, byHand.Start())
		url := address{dir: socketDir}.url()
		eventually(t, "it is up", func() bool {
			_, err := query(url, `SELECT 1`)
			return err == nil
		})

		_, err = Serve(t.Context(), c.dir, quiet())
		wantError(t, err, refusal)
		wantResult(t, url, `SELECT 1`, "1")
		if postgresID(t, c) != byHand.Process.Pid {
			t.Error("its pid file was replaced")
		}
		check(t, byHand.Process.Signal(syscall.SIGINT))
		check(t, byHand.Wait())
	}
}

func TestDamagedClusterIsNotReplaced(t *testing.T) {
	t.Parallel()
	c := newFolder(t)
	check(t, os.MkdirAll(c.path(clusterDir, "base"), 0o700))
	_, err := Serve(t.Context(), c.dir, quiet())
	wantError(t, err, c.path(clusterDir), "restore it")
	if !exists(c.path(clusterDir, "base")) {
		t.Error("its files were removed")
	}
}

func TestThrowawayLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, end := range []func(*process){(*process).kill, func(p *process) { p.pressCtrlC(t) }} {
		owner := launch(t, "throwaway", "", nil)
		url := owner.url(t)
		writeNote(t, url)
		wantResult(t, url, `SHOW fsync`, "off")
		dir, err := query(url, `SHOW data_directory`)
		check(t, err)
		running, err := os.Open(filepath.Join(filepath.Dir(dir), runningLock))
		check(t, err)
		end(owner)
		eventually(t, "Postgres and its folder are gone", func() bool {
			return !exists(filepath.Dir(dir)) && syscall.Flock(int(running.Fd()), exclusive|syscall.LOCK_NB) == nil
		})
		check(t, running.Close())
	}
}
