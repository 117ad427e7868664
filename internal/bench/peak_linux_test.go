package main

import (
	"bytes"
	"os/exec"
	"runtime"
	"testing"
)

func TestAChildsPeakLeavesOutItsParents(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 100e6)
	peak, err := runForPeak(exec.Command("sleep", "0.5"))
	runtime.KeepAlive(ballast)
	if err != nil || peak <= 0 || peak > 50 {
		t.Errorf("sleep's peak = %.1f MB, %v; want a few, whatever its parent holds", peak, err)
	}
}
