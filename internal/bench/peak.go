package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// peakMegabytes is the most memory that a process has had resident.
func peakMegabytes(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, figures, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(figures, &kibibytes)
	return kibibytes * 1024 / 1e6, err
}

// runForPeak runs a command and gives its peak memory. The figure that wait reports won't do: it starts from this process's own.
func runForPeak(cmd *exec.Cmd) (megabytes float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for looks := time.Tick(20 * time.Millisecond); ; {
		select {
		case err := <-exited:
			if err == nil && megabytes == 0 {
				err = fmt.Errorf("%s ended before its memory was read", cmd.Path)
			}
			return megabytes, err
		case <-looks:
			if peak, err := peakMegabytes(cmd.Process.Pid); err == nil {
				megabytes = peak
			}
		}
	}
}
