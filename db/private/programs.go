package private

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

const (
	oldestMajor = 14
	// anyMajor asks for any version that is new enough.
	anyMajor = 0
)

// sources says where Postgres's programs may come from.
type sources struct {
	// path and packages are folders that may hold them: those of PATH, and those that packages use.
	path, packages []string
	download       bool
	// mirror replaces the download's usual host.
	mirror string
}

func systemSources() sources {
	s := sources{path: filepath.SplitList(os.Getenv("PATH")), download: true}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
		"/usr/pgsql-*/bin",                                   // RHEL, Fedora
		"/usr/libexec/postgresql*",                           // Alpine
		"/usr/lib/postgresql*/bin",                           // SUSE
		"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew on Apple silicon
		"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
		"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
	} {
		matches, _ := filepath.Glob(pattern)
		s.packages = append(s.packages, matches...)
	}
	return s
}

// findPrograms returns the folder that holds postgres and initdb of the wanted major version.
func (c *cluster) findPrograms(ctx context.Context, as account, want int) (string, error) {
	if bin := c.sources.installed(ctx, as, want); bin != "" {
		return bin, nil
	}
	missing := fmt.Sprintf("no Postgres %d or newer is installed", oldestMajor)
	if want != anyMajor {
		missing = fmt.Sprintf("the data in %s needs Postgres %d, which made it and is not installed", c.dir, want)
	}
	if as.credential != nil {
		missing += " where the user " + as.name + " can run it"
	}
	if c.sources.download && ctx.Err() == nil {
		bin, err := c.download(ctx, as, want)
		if err == nil {
			return bin, nil
		}
		missing += fmt.Sprintf(", and a download did not help (%v)", err)
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", fmt.Errorf("%s. To fix it, run: %s", missing, installCommand(packageManager(), want, os.Geteuid() == 0))
}

// installed prefers the first fit on PATH, then the newest among the packages. It returns "" for none.
func (s sources) installed(ctx context.Context, as account, want int) string {
	fit := func(bin string) int {
		major, err := majorOf(ctx, as, bin)
		if err != nil || major < oldestMajor || (want != anyMajor && major != want) {
			return 0
		}
		return major
	}
	for _, bin := range s.path {
		if filepath.IsAbs(bin) && fit(bin) > 0 {
			return bin
		}
	}
	best, newest := "", 0
	for _, bin := range s.packages {
		if major := fit(bin); major > newest {
			best, newest = bin, major
		}
	}
	return best
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// majorOf also proves that the account can run the programs in bin.
func majorOf(ctx context.Context, as account, bin string) (int, error) {
	if _, err := os.Stat(filepath.Join(bin, "initdb")); err != nil {
		return 0, err
	}
	output, err := as.command(ctx, filepath.Join(bin, "postgres"), "--version").CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	match := versionLine.FindSubmatch(output)
	if match == nil {
		return 0, errors.New("it reports no version")
	}
	return strconv.Atoi(string(match[1]))
}

func packageManager() string {
	if runtime.GOOS == "linux" {
		for _, name := range []string{"apt-get", "dnf", "apk", "zypper", "pacman"} {
			if _, err := exec.LookPath(name); err == nil {
				return name
			}
		}
	}
	return "brew"
}

func installCommand(manager string, major int, root bool) string {
	version := func(separator string) string {
		if major == anyMajor {
			return ""
		}
		return separator + strconv.Itoa(major)
	}
	var command string
	switch manager {
	case "apt-get":
		command = "apt-get install postgresql" + version("-")
	case "dnf", "zypper":
		command = manager + " install postgresql" + version("") + "-server"
	case "apk":
		command = "apk add postgresql" + version("")
	case "pacman":
		command = "pacman -S postgresql" + version("")
	default:
		return "brew install postgresql" + version("@")
	}
	if root {
		return command
	}
	return "sudo " + command
}

func shellQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
