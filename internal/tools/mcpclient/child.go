package mcpclient

import (
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glassbox/internal/toolserver"
)

const (
	// exitGrace is how long a child gets after its input closes, and again after SIGTERM.
	exitGrace = time.Second
	tailBytes = 2000

	errNoStart failure = "Its program could not be started. Glassbox's log says why."
	errExited  failure = "Its program ended. Glassbox's log says how."
)

// startChild returns a transport to a new process, and what ends it and all that it started.
// The SDK's own transport would signal the one process only. If it ends by itself, abort is called.
// Its standard error is logged only if it never connected: after that it can quote a conversation.
func startChild(command *toolserver.Command, connected func() bool, abort func(error), log *slog.Logger) (mcp.Transport, func(), error) {
	// Unlike StdoutPipe, this one stays readable after Wait, so a last answer is not lost.
	output, childOutput, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	var said tail
	cmd := exec.Command(command.Program, command.Args...)
	// A nil Env would inherit everything.
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append([]string{}, command.Env...), command.Dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childOutput, &said, exitGrace
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if _ = childOutput.Close(); err != nil {
		log.Error("an MCP server could not be started", "server", command.Name, "error", errors.Join(err, output.Close()))
		return nil, nil, errNoStart
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() > 0 && connected() {
			log.Warn("an MCP server ended", "server", command.Name, "error", err)
		} else if cmd.ProcessState.ExitCode() > 0 {
			log.Warn("an MCP server ended as it started", "server", command.Name, "error", err,
				"stderr", hide(string(said), append(values(command.Env), command.Args...)))
		}
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		time.AfterFunc(exitGrace, func() { abort(errExited) })
	}()
	stop := func() {
		defer func() { _ = output.Close() }()
		_ = input.Close()
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			select {
			case <-exited:
				return
			case <-time.After(exitGrace):
				_ = syscall.Kill(-cmd.Process.Pid, signal)
			}
		}
		<-exited
	}
	return &mcp.IOTransport{Reader: output, Writer: input, MaxLineLength: maxResponseBytes}, stop, nil
}

func values(env []string) (all []string) {
	for _, variable := range env {
		_, value, _ := strings.Cut(variable, "=")
		all = append(all, value)
	}
	return all
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	*t = append(*t, more...)
	*t = (*t)[max(0, len(*t)-tailBytes):]
	return len(more), nil
}
