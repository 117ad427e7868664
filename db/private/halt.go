package private

import (
	"context"
	"syscall"
)

// Shutdown is one of Postgres's ways to stop.
type Shutdown syscall.Signal

// The ways to stop. After Immediate, Postgres starts as it does after a crash.
const (
	Fast      = Shutdown(syscall.SIGINT)
	Immediate = Shutdown(syscall.SIGQUIT)
)

// Halt stops Postgres to rehearse an outage, and keeps it down. Resume starts it, and returns once it takes connections.
func (s *Server) Halt(ctx context.Context, how Shutdown) (resume func() error, err error) {
	control, err := waitForLock(ctx, s.cluster.path(controlLock), exclusive)
	if err != nil {
		return nil, err
	}
	if err := s.cluster.stop(s.address, how); err != nil {
		control.release()
		return nil, err
	}
	return func() error {
		defer control.release()
		return s.cluster.ensureReady(context.WithoutCancel(ctx), s.address)
	}, nil
}
