package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of times in /proc, which Linux fixes at a hundredth of a second.
const clockTick = 10 * time.Millisecond

// processCPU is the user and system time of all of a process's threads.
// It reads the clock that clock_getcpuclockid(3) names, as whole ticks would lose much of a short-lived backend.
func processCPU(pid int) (time.Duration, error) {
	var used unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|2), &used); err != nil {
		return 0, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
	}
	return time.Duration(used.Nano()), nil
}

// familyCPU is the time of a process and its children, those that have exited included.
func familyCPU(pid int) (time.Duration, error) {
	for {
		before, err := readStat(pid)
		if err != nil {
			return 0, err
		}
		total, err := processCPU(pid)
		if err != nil {
			return 0, err
		}
		folders, _ := filepath.Glob("/proc/[0-9]*") // The pattern is valid.
		for _, folder := range folders {
			other, _ := strconv.Atoi(filepath.Base(folder))
			if stat, err := readStat(other); err == nil && stat.parent == pid {
				used, _ := processCPU(other) // One that is gone by now shows in the parent's total.
				total += used
			}
		}
		// A child reaped during the walk may have been counted twice or not at all.
		if after, err := readStat(pid); err != nil || after == before {
			return total + before.reaped, err
		}
	}
}

type processStat struct {
	parent int
	// reaped is the CPU time of the children that it has waited for.
	reaped time.Duration
}

func readStat(pid int) (processStat, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return processStat{}, err
	}
	// The second field is the program's name in brackets, and may hold anything.
	rest := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	if len(rest) < 15 {
		return processStat{}, fmt.Errorf("process %d has no readable status", pid)
	}
	field := func(number int) int { // as numbered in proc_pid_stat(5)
		value, _ := strconv.Atoi(rest[number-3])
		return value
	}
	return processStat{parent: field(4), reaped: time.Duration(field(16)+field(17)) * clockTick}, nil
}
