package private

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// account is the system user that Postgres runs as.
type account struct {
	name string
	// credential is nil for the current user.
	credential *syscall.Credential
}

// accountFor picks the current user, or for root, whom Postgres refuses, an unprivileged one.
func accountFor(clusterPath string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	info, err := os.Stat(clusterPath)
	if err != nil {
		return unprivileged()
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
		name := strconv.Itoa(int(stat.Uid))
		if owner, err := user.LookupId(name); err == nil {
			name = owner.Username
		}
		return account{name, &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}}, nil
	}
	a, err := unprivileged()
	if entries, _ := os.ReadDir(clusterPath); err == nil && len(entries) > 0 {
		err = fmt.Errorf("%s belongs to root, and Postgres will not run as root; run: chown -R %s %s", clusterPath, a.name, shellQuote(clusterPath))
	}
	return a, err
}

func unprivileged() (account, error) {
	for _, name := range []string{"glassbox", "postgres", "nobody"} {
		if a, ok := lookUp(name); ok {
			return a, nil
		}
	}
	return account{}, errors.New("there is no unprivileged user for Postgres, which will not run as root; run: useradd --system glassbox")
}

func lookUp(name string) (account, bool) {
	found, err := user.Lookup(name)
	if err != nil {
		return account{}, false
	}
	// macOS numbers nobody -2.
	uid, uidErr := strconv.ParseInt(found.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(found.Gid, 10, 64)
	return account{name, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, uidErr == nil && gidErr == nil && uid != 0
}

// command prepares a program to run as the account.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	// Neither our keys nor the PG variables meant for some other Postgres are passed on.
	cmd.Env = []string{"LC_ALL=C"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	// A session of its own keeps the terminal's Ctrl-C and hang-up away from it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.credential}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func (a account) own(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
}

// admitTo lets the account pass through the data folder. The folders above it, and root's home,
// are not ours to open.
func (a account) admitTo(ctx context.Context, dir string) error {
	if a.canEnter(ctx, dir) {
		return nil
	}
	info, err := os.Stat(dir)
	if err != nil {
		return folderError(err)
	}
	if home, err := os.Stat(os.Getenv("HOME")); err != nil || !os.SameFile(home, info) {
		if err := os.Chmod(dir, info.Mode()|0o011); err != nil {
			return folderError(err)
		}
		if a.canEnter(ctx, dir) {
			return nil
		}
		_ = os.Chmod(dir, info.Mode())
	}
	return fmt.Errorf("the user %s, who runs Postgres because root may not, cannot reach %s: set GLASSBOX_DATA_DIR to a folder outside any private one, such as /var/lib/glassbox", a.name, dir)
}

// canEnter tries it, since mode bits alone do not decide.
func (a account) canEnter(ctx context.Context, dir string) bool {
	if a.credential == nil {
		return true
	}
	cmd := a.command(ctx, "/bin/sh", "-c", ":")
	cmd.Dir = dir
	return !errors.Is(cmd.Run(), fs.ErrPermission)
}
