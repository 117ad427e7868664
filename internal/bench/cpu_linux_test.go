package main

import (
	"os"
	"os/exec"
	"testing"
)

func TestFamilyCPUCountsChildrenAliveAndExited(t *testing.T) {
	child := exec.Command("sh", "-c", `i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; echo busy; read line`)
	input, _ := child.StdinPipe()
	output, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = output.Read(make([]byte, 1))
	check := func(when string, childCPU int64) {
		own, ownErr := processCPU(os.Getpid())
		family, familyErr := familyCPU(os.Getpid())
		if ownErr != nil || familyErr != nil || childCPU == 0 || int64(family-own+2*clockTick) < childCPU {
			t.Errorf("%s: the family took %v, the parent %v and the child %d ns (%v, %v)", when, family, own, childCPU, ownErr, familyErr)
		}
	}
	used, _ := processCPU(child.Process.Pid)
	check("alive", int64(used))
	_ = input.Close()
	_ = child.Wait() // It fails to read its line.
	check("exited", int64(used))
}
