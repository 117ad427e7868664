// Package paths builds every URL and cookie path, so that Glassbox works under a sub-path.
package paths

import (
	"net"
	"net/url"
	"path"
	"regexp"
	"strings"

	"glassbox/internal/problem"
)

// The router gives other characters a meaning, and cookie paths cannot hold them all.
var plainPath = regexp.MustCompile(`^(/[\w.~-]+)*$`)

// Paths knows where Glassbox is served. The zero value serves from the root.
type Paths struct {
	origin     string
	prefix     string
	version    string
	configured bool
}

// New reads the base URL, which may be empty: links that leave the browser then name the listen address.
func New(baseURL, listenAddr string) (Paths, error) {
	if baseURL == "" {
		host, port, err := net.SplitHostPort(listenAddr)
		if err != nil {
			return Paths{}, problem.New(problem.BadRequest, "The listen address %q is not valid. Its form is HOST:PORT, like 127.0.0.1:8080.", listenAddr)
		}
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "localhost"
		}
		return Paths{origin: "http://" + net.JoinHostPort(host, port)}, nil
	}
	base, err := url.Parse(baseURL)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Hostname() == "" ||
		base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return Paths{}, problem.New(problem.BadRequest, "The base URL is not valid. Its form is https://HOST or https://HOST/SUB-PATH.")
	}
	prefix := strings.TrimRight(base.EscapedPath(), "/")
	if !plainPath.MatchString(prefix) || (prefix != "" && path.Clean(prefix) != prefix) {
		return Paths{}, problem.New(problem.BadRequest, "The base URL's sub-path may hold only letters, digits and - _ . ~ between single slashes.")
	}
	return Paths{origin: base.Scheme + "://" + base.Host, prefix: prefix, configured: true}, nil
}

// WithAssets returns paths whose asset URLs carry the given version.
func (p Paths) WithAssets(version string) Paths {
	p.version = version
	return p
}

// Prefix is the sub-path under which every route is mounted: empty, or like "/chat".
func (p Paths) Prefix() string { return p.prefix }

// To is the URL of a route, from the host's root. The route starts with a slash and is already
// escaped. The query is pairs of name and value; pairs with an empty value are left out.
func (p Paths) To(route string, query ...string) string {
	target, separator := p.prefix+route, "?"
	for i := 0; i+1 < len(query); i += 2 {
		if query[i+1] != "" {
			target += separator + url.QueryEscape(query[i]) + "=" + url.QueryEscape(query[i+1])
			separator = "&"
		}
	}
	return target
}

// Absolute is To with scheme and host, for a link that is printed or passed on.
func (p Paths) Absolute(route string, query ...string) string {
	return p.origin + p.To(route, query...)
}

// Configured reports whether a base URL was given. If not, Absolute's host is a guess.
func (p Paths) Configured() bool { return p.configured }

// Asset is the URL of an embedded file, named like "css/app.css".
func (p Paths) Asset(name string) string {
	return p.prefix + "/static/" + p.version + "/" + name
}

// CookiePath scopes a cookie to Glassbox.
func (p Paths) CookiePath() string {
	if p.prefix == "" {
		return "/"
	}
	return p.prefix
}

// HTTPS reports whether the base URL says that browsers come over TLS.
func (p Paths) HTTPS() bool { return strings.HasPrefix(p.origin, "https:") }

// Local returns target if it is a URL like those of To, and else the home page. It makes a
// destination that came from outside safe to redirect to.
func (p Paths) Local(target string) string {
	parsed, err := url.Parse(target)
	// Browsers read a backslash as a slash, and two slashes as the start of another host.
	if err != nil || !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") ||
		strings.Contains(parsed.Path, `\`) || strings.Contains(parsed.Path+"/", "/../") ||
		!strings.HasPrefix(parsed.Path+"/", p.prefix+"/") {
		return p.To("/")
	}
	return parsed.String()
}
