// Package app builds the glassbox program and runs it for tests: its server, its commands and its API.
// Every method fails its test when it can't do its job.
package app

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// Program is a built glassbox.
type Program struct{ path string }

// Build compiles the program into a temporary folder, with the race detector if this test binary has it.
func Build() (*Program, error) {
	folder, err := os.MkdirTemp("", "glassbox-e2e-")
	if err != nil {
		return nil, err
	}
	p := &Program{path: filepath.Join(folder, "glassbox")}
	build := exec.Command("go", "build", fmt.Sprintf("-race=%t", raceEnabled()), "-buildvcs=false", "-o", p.path, "glassbox")
	if output, err := build.CombinedOutput(); err != nil {
		p.Remove()
		return nil, fmt.Errorf("%s: %w\n%s", build, err, output)
	}
	return p, nil
}

// Remove deletes the built program.
func (p *Program) Remove() { _ = os.RemoveAll(filepath.Dir(p.path)) }

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
