package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"glassbox/internal/paths"
	"glassbox/internal/provider"
)

// No error here quotes a URL or a key: either can hold a password.

func verbatim(text string) (string, error) {
	return text, nil
}

// trimmed forgives the space and line ending that come with a value pasted or read from a file.
func trimmed(check func(string) error) func(string) (string, error) {
	return func(text string) (string, error) {
		text = strings.TrimSpace(text)
		return text, check(text)
	}
}

func listenAddress(text string) (string, error) {
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf("%q is not HOST:PORT, like 127.0.0.1:8080", text)
	}
	return text, nil
}

func host(text string) (string, error) {
	if _, err := netip.ParseAddr(text); err != nil && strings.ContainsAny(text, ":/@?#[] ") {
		return "", errors.New("must be a host's name or IP address alone, like host.docker.internal")
	}
	return text, nil
}

func folder(text string) (string, error) {
	if text == "~" || strings.HasPrefix(text, "~/") {
		return "", fmt.Errorf("the shell did not expand the ~ in %q: write the whole path", text)
	}
	return filepath.Abs(text)
}

func defaultDataDir(goos string, root bool, getenv func(string) string) (string, error) {
	home, xdg := getenv("HOME"), getenv("XDG_DATA_HOME")
	switch {
	case root:
		// Root's Postgres runs as another user, who cannot enter root's home.
		return "/var/lib/glassbox", nil
	case filepath.IsAbs(xdg):
		return filepath.Join(xdg, "glassbox"), nil
	case !filepath.IsAbs(home):
		return "", errors.New("GLASSBOX_DATA_DIR: needed, because HOME does not name a folder")
	case goos == "darwin":
		return filepath.Join(home, "Library", "Application Support", "glassbox"), nil
	}
	return filepath.Join(home, ".local", "share", "glassbox"), nil
}

func databaseURL(text string) (string, error) {
	_, err := url.Parse(text)
	if err != nil || (!strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://")) {
		return "", errors.New("must look like postgres://USER:PASSWORD@HOST/DATABASE?sslmode=MODE, with any / ? # % in the password percent-encoded")
	}
	return text, nil
}

func baseURL(text string) (string, error) {
	_, err := paths.New(text, "")
	return strings.TrimRight(text, "/"), err
}

func remoteURL(text string) (string, error) {
	address, err := provider.CleanBaseURL(text)
	return strings.TrimSuffix(address, "/v1"), err
}

func duration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not a time above zero with its unit, like 30s or 2m", text)
	}
	return d, nil
}

func isJSON(format string) (bool, error) {
	if format != "text" && format != "json" {
		return false, fmt.Errorf("%q is not text or json", format)
	}
	return format == "json", nil
}

// ranges reads addresses and CIDR ranges, separated by commas or spaces.
func ranges(text string) ([]string, error) {
	var all []string
	for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		prefix, err := netip.ParsePrefix(item)
		if addr, addrErr := netip.ParseAddr(item); addrErr == nil {
			addr = addr.Unmap()
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an IP address or a CIDR range, like 10.0.0.0/8", item)
		}
		all = append(all, prefix.Masked().String())
	}
	return all, nil
}
