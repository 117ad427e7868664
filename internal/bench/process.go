package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	readyWords = " is serving at "
	startLimit = 2 * time.Minute
	stopLimit  = 45 * time.Second
)

// server is a child process that announces its URL on standard output.
type server struct {
	url string
	cmd *exec.Cmd
	log bytes.Buffer
}

func startServer(cmd *exec.Cmd) (*server, error) {
	s := &server{cmd: cmd}
	cmd.Stderr = &s.log
	// Ctrl-C reaches only the benchmark, which then stops its servers in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(startLimit, func() { _ = cmd.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if _, url, ready := strings.Cut(lines.Text(), readyWords); ready {
			s.url = strings.TrimSuffix(strings.TrimSpace(url), "/")
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return s, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("%s did not start serving", cmd.Path), s.stop())
}

func (s *server) pid() int { return s.cmd.Process.Pid }

// stop ends the process. If that or its run went badly, the error holds the end of its log.
func (s *server) stop() error {
	if s.cmd.ProcessState != nil {
		return nil
	}
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(stopLimit, func() { _ = s.cmd.Process.Kill() }).Stop()
	if err := s.cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w\n%s", s.cmd.Path, err, s.log.Bytes()[max(s.log.Len()-4000, 0):])
	}
	return nil
}
