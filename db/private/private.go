// Package private runs a Postgres for one data folder, reachable only through a socket inside it.
//
// Postgres belongs to no single process. Whoever needs it starts it, whoever leaves last stops it,
// and one that outlived a killed Glassbox is simply used again. File locks keep the tally, because
// the kernel releases them however a process ends.
package private

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// A server that was killed a moment ago may not have lost its lock yet.
	serverLockPatience = time.Second
	watchInterval      = 250 * time.Millisecond
	longestRetryPause  = 10 * time.Second
)

// ErrServing is in the error of Serve when another server has the data folder.
var ErrServing = errors.New("another Glassbox server is already running")

// Server is one process's hold on the private Postgres. Until Close, it restarts Postgres if that dies.
type Server struct {
	cluster *cluster
	address address
	serving *lock // nil for a command
	using   *lock

	stopWatching func()
	// discard is set for a throwaway folder.
	discard func() error
	closing sync.Once
	closed  error
}

// Serve provides the data folder's Postgres to the one server that may run on it.
// ctx bounds only the start: Postgres stays up until Close.
func Serve(ctx context.Context, dataDir string, logger *slog.Logger) (*Server, error) {
	c, err := newCluster(dataDir, systemSources(), logger)
	if err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeout(ctx, serverLockPatience)
	defer cancel()
	serving, err := waitForLock(patience, c.path(serverLock), exclusive)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, fmt.Errorf("%w on the data folder %s: stop it, or give this one its own GLASSBOX_DATA_DIR", ErrServing, c.dir)
	}
	if err != nil {
		return nil, err
	}
	s, err := join(ctx, c)
	if err != nil {
		serving.release()
		return nil, err
	}
	s.serving = serving
	return s, nil
}

// Attach provides the data folder's Postgres to a command, beside any server and other commands.
// ctx bounds only the start: Postgres stays up until Close.
func Attach(ctx context.Context, dataDir string, logger *slog.Logger) (*Server, error) {
	c, err := newCluster(dataDir, systemSources(), logger)
	if err != nil {
		return nil, err
	}
	return join(ctx, c)
}

func join(ctx context.Context, c *cluster) (*Server, error) {
	control, err := waitForLock(ctx, c.path(controlLock), exclusive)
	if err != nil {
		return nil, err
	}
	defer control.release()

	s := &Server{cluster: c}
	if s.address, err = newAddress(c.path(clusterDir)); err != nil {
		return nil, err
	}
	if s.using, err = waitForLock(ctx, c.path(usersLock), shared); err == nil {
		err = c.ensureReady(ctx, s.address)
	}
	if err != nil {
		return nil, errors.Join(err, s.leave())
	}

	watching, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(watching) })
	s.stopWatching = func() {
		cancel()
		watcher.Wait()
	}
	return s, nil
}

// URL connects to the database as its superuser. It holds until Close, across restarts of Postgres.
func (s *Server) URL() string {
	return s.address.url()
}

// Close lets go of Postgres, and stops it unless another process still uses it.
func (s *Server) Close() error {
	s.closing.Do(func() {
		s.stopWatching()
		s.closed = s.underControl(context.Background(), s.leave)
		s.using.release()
		s.serving.release()
		if s.discard != nil {
			s.closed = errors.Join(s.closed, s.discard())
		}
	})
	return s.closed
}

// leave needs the control lock.
func (s *Server) leave() error {
	defer s.address.remove()
	s.using.release()
	if others, err := isHeld(s.cluster.path(usersLock)); others || err != nil {
		return err
	}
	return s.cluster.stop(s.address, Fast)
}

func (s *Server) watch(ctx context.Context) {
	for pause := watchInterval; sleep(ctx, pause) == nil; {
		s.address.keepFresh()
		err := s.underControl(ctx, func() error { return s.cluster.revive(ctx, s.address) })
		if err == nil || ctx.Err() != nil {
			pause = watchInterval
			continue
		}
		pause = min(2*pause, longestRetryPause)
		s.cluster.logger.Error("Postgres could not be restarted", "error", err, "retry_in", pause)
	}
}

func (s *Server) underControl(ctx context.Context, fn func() error) error {
	control, err := waitForLock(ctx, s.cluster.path(controlLock), exclusive)
	if err != nil {
		return err
	}
	defer control.release()
	return fn()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
