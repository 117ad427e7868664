package private

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// The lock files of a data folder. They are never removed: two processes could then lock different files.
const (
	// serverLock is held by the server.
	serverLock = "server.lock"
	// usersLock is shared by every process that needs Postgres.
	usersLock = "postgres-users.lock"
	// runningLock is inherited by initdb, Postgres and all their children, so it is free exactly when
	// none of them is left. A process id cannot tell that: it is reused, and a zombie keeps its own.
	runningLock = "postgres-running.lock"
	// controlLock is held to start or stop Postgres, and to take or inspect the two locks above.
	controlLock = "postgres-control.lock"
)

const (
	shared    = syscall.LOCK_SH
	exclusive = syscall.LOCK_EX

	pollInterval = 10 * time.Millisecond
)

type lock struct{ file *os.File }

// tryLock returns nil if the lock is taken.
func tryLock(path string, mode int) (*lock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, folderError(err)
	}
	if err = syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB); err == nil {
		return &lock{file}, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, fmt.Errorf("lock %s: %w", path, err)
}

func waitForLock(ctx context.Context, path string, mode int) (*lock, error) {
	for {
		if l, err := tryLock(path, mode); l != nil || err != nil {
			return l, err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}

func isHeld(path string) (bool, error) {
	l, err := tryLock(path, exclusive)
	if err != nil {
		return false, err
	}
	l.release()
	return l == nil, nil
}

// release does nothing to a nil or released lock.
func (l *lock) release() {
	if l == nil || l.file == nil {
		return
	}
	// Closing alone would leave it held by any child that is between fork and exec.
	_ = syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN)
	l.leaveToChildren()
}

// leaveToChildren keeps the lock held for as long as a process that inherited it lives.
func (l *lock) leaveToChildren() {
	_ = l.file.Close()
	l.file = nil
}
