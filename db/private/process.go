package private

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/lib/pq"
)

const (
	slowStart = 5 * time.Second
	// silenceLimit is how long Postgres's processes may exist with nothing listening on the socket.
	silenceLimit = time.Minute
	stopLimit    = 30 * time.Second
)

func (c *cluster) running() (bool, error) {
	return isHeld(c.path(runningLock))
}

// ensureReady returns once Postgres takes connections, starting it if none of its processes is left.
// It waits out one that is recovering or shutting down, and an initdb whose parent was killed.
func (c *cluster) ensureReady(ctx context.Context, at address) error {
	connector, err := at.connector()
	if err != nil {
		return err
	}
	defer c.announceIfSlow()()
	var started bool
	var logStart int64
	for heard := time.Now(); time.Since(heard) < silenceLimit; {
		running, err := c.running()
		switch {
		case err != nil:
			return err
		case !running && started:
			return fmt.Errorf("the private Postgres did not start; %s says:\n%s", c.path(logFile), c.logSince(logStart))
		case !running:
			if foreign, _ := accepts(ctx, connector); foreign {
				return fmt.Errorf("a Postgres that Glassbox did not start is running on %s: stop it, or set DATABASE_URL to use it", c.path(clusterDir))
			}
			if logStart, err = c.start(ctx); err != nil {
				return err
			}
			started, heard = true, time.Now()
		case at.listening(ctx):
			if ready, err := accepts(ctx, connector); ready || err != nil {
				return err
			}
			heard = time.Now()
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	return fmt.Errorf("a Postgres process is running on %s but does not answer: end it and try again", c.path(clusterDir))
}

// revive starts Postgres again if it is gone, but never on an empty cluster in place of the one it had.
func (c *cluster) revive(ctx context.Context, at address) error {
	if running, err := c.running(); running || err != nil {
		return err
	}
	if _, err := os.Stat(c.path(clusterDir, versionFile)); err != nil {
		return fmt.Errorf("its data is gone: %w", err)
	}
	c.logger.Warn("Postgres has stopped; starting it again", "log", c.path(logFile))
	return c.ensureReady(ctx, at)
}

func (c *cluster) announceIfSlow() (cancel func() bool) {
	return time.AfterFunc(slowStart, func() {
		c.logger.Info("Waiting for Postgres to start", "log", c.path(logFile))
	}).Stop
}

// accepts reports an error only for a refusal that waiting will not cure.
func accepts(ctx context.Context, connector *pq.Connector) (bool, error) {
	conn, err := connector.Connect(ctx)
	if err == nil {
		_ = conn.Close()
		return true, nil
	}
	// Class 57 is starting up, recovering or shutting down.
	if refusal, ok := errors.AsType[*pq.Error](err); ok && refusal.Code.Class() != "57" {
		return false, fmt.Errorf("connect to the private Postgres: %w", err)
	}
	return false, nil
}

// start launches Postgres, creating the cluster first if need be. It returns where this run's log begins.
func (c *cluster) start(ctx context.Context) (logStart int64, err error) {
	major, err := c.major()
	if err != nil {
		return 0, err
	}
	as, err := accountFor(c.path(clusterDir))
	if err != nil {
		return 0, err
	}
	if err := as.admitTo(ctx, c.dir); err != nil {
		return 0, err
	}
	bin, err := c.findPrograms(ctx, as, major)
	if err != nil {
		return 0, err
	}
	running, err := waitForLock(ctx, c.path(runningLock), exclusive)
	if err != nil {
		return 0, err
	}
	defer running.leaveToChildren()
	if major == anyMajor {
		if err := c.create(ctx, as, bin, running); err != nil {
			return 0, err
		}
	}

	log, err := os.OpenFile(c.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return 0, folderError(err)
	}
	defer func() { _ = log.Close() }()
	if logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return 0, err
	}
	postgres := as.command(context.WithoutCancel(ctx), filepath.Join(bin, "postgres"), c.arguments()...)
	postgres.Env = append(postgres.Env, c.dismissStaleFiles()...)
	postgres.Stdout, postgres.Stderr = log, log
	postgres.ExtraFiles = []*os.File{running.file}
	if err := postgres.Start(); err != nil {
		return 0, fmt.Errorf("start Postgres: %w", err)
	}
	go func() { _ = postgres.Wait() }()
	return logStart, nil
}

func (c *cluster) arguments() []string {
	settings := []string{
		"listen_addresses=", "port=" + port,
		// Relative to the cluster's folder, however long its path is.
		"unix_socket_directories=.", "unix_socket_permissions=0700",
		// A failed statement's error can quote people's text, so only the server's own troubles are logged.
		"log_min_messages=log", "log_min_error_statement=panic", "log_checkpoints=off",
		// Postgres's usual sizes. initdb shrinks them with the segments, which would force a checkpoint every few seconds under load.
		"min_wal_size=80MB", "max_wal_size=1GB",
	}
	if c.disposable {
		settings = append(settings, "fsync=off", "full_page_writes=off", "max_connections=300")
	}
	args := []string{"-D", c.path(clusterDir)}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return args
}

// dismissStaleFiles gets Postgres past the files of one that crashed, and returns the environment for it.
// Postgres takes any live process with the old id for its predecessor, unless it is told, as pg_ctl tells
// it, that the id is an ancestor's. Unlike removing the file, that keeps its check of shared memory,
// which protects a Postgres that somebody started on this folder by hand.
func (c *cluster) dismissStaleFiles() (env []string) {
	_ = os.Remove(c.path(clusterDir, socketName+".lock"))
	pid, ok := c.pid()
	if !ok {
		_ = os.Remove(c.path(clusterDir, pidFile))
		return nil
	}
	return []string{"PG_GRANDPARENT_PID=" + strconv.Itoa(pid)}
}

func (c *cluster) pid() (int, bool) {
	text, _ := os.ReadFile(c.path(clusterDir, pidFile))
	firstLine, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(firstLine)
	// Single-user mode writes its id as a negative number.
	return max(pid, -pid), err == nil && pid != 0
}

func (c *cluster) logSince(offset int64) string {
	text, err := os.ReadFile(c.path(logFile))
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(text[min(offset, int64(len(text))):]))
}

// stop shuts Postgres down, without waiting for clients, and returns when all of it is gone.
func (c *cluster) stop(at address, how Shutdown) error {
	signalled := false
	for began := time.Now(); time.Since(began) < stopLimit; time.Sleep(pollInterval) {
		if running, err := c.running(); !running || err != nil {
			return err
		}
		// Until it listens, the pid file may be a predecessor's.
		if signalled || !at.listening(context.Background()) {
			continue
		}
		if pid, ok := c.pid(); ok {
			if err := syscall.Kill(pid, syscall.Signal(how)); err != nil && !errors.Is(err, syscall.ESRCH) {
				return fmt.Errorf("stop Postgres: %w", err)
			}
			signalled = true
		}
	}
	return fmt.Errorf("the private Postgres has not stopped after %s; see %s", stopLimit, c.path(logFile))
}
