// Package process runs a server as a child of a test, and keeps what it prints.
package process

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is generous because it costs time only on failure.
const patience = time.Minute

// Process is a child that has started.
type Process struct {
	t           testing.TB
	cmd         *exec.Cmd
	stdout, log buffer
	exited      chan struct{}
}

// Start runs cmd until the test ends, and shows its output if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&p.stdout, &p.log), &p.log
	cmd.SysProcAttr = dieWithParent()
	cmd.WaitDelay = time.Second // A killed process's own children may hold its pipes open.
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting %s: %v", cmd, err)
	}
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			t.Logf("%s (%s) printed:\n%s", cmd, cmd.ProcessState, p.Log())
		}
	})
	return p
}

// Log returns all that the process has printed, on either stream.
func (p *Process) Log() string { return p.log.String() }

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// WaitStdout waits for standard output to match a pattern, and returns the match.
func (p *Process) WaitStdout(pattern *regexp.Regexp) string {
	p.t.Helper()
	p.WaitUntil(fmt.Sprintf("printed %q", pattern), func() bool { return pattern.MatchString(p.stdout.String()) })
	return pattern.FindString(p.stdout.String())
}

// WaitLog waits for the process to print a text, on either stream.
func (p *Process) WaitLog(text string) {
	p.t.Helper()
	p.WaitUntil(fmt.Sprintf("printed %q", text), func() bool { return strings.Contains(p.Log(), text) })
}

// WaitExit waits for the process to end by itself, and returns its exit code.
func (p *Process) WaitExit() int {
	p.t.Helper()
	p.WaitUntil("exited", func() bool { return !p.Running() })
	return p.cmd.ProcessState.ExitCode()
}

// WaitUntil polls a condition, and fails at once if the process exits first.
func (p *Process) WaitUntil(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		running := p.Running()
		switch {
		case holds():
			return
		case !running:
			p.t.Fatalf("%s ended (%s) before it %s", p.cmd, p.cmd.ProcessState, what)
		case time.Now().After(deadline):
			p.t.Fatalf("after %s, %s has not %s", patience, p.cmd, what)
		}
	}
}

// Signal sends a signal, such as SIGSTOP to freeze the process and SIGCONT to thaw it.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("sending %s to %s: %v", signal, p.cmd, err)
	}
}

// Kill ends the process as kill -9 does, and waits until it has gone.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop asks the process to end, if it is running, and returns its exit code.
// One that ignores the request is killed, and fails the test.
func (p *Process) Stop() int {
	p.t.Helper()
	// These fail only when the process has already gone.
	_ = p.cmd.Process.Signal(syscall.SIGCONT)
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Errorf("%s was still running %s after SIGTERM", p.cmd, patience)
		p.Kill()
	}
	return p.cmd.ProcessState.ExitCode()
}

type buffer struct {
	mu    sync.Mutex
	bytes bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes.String()
}
