package provider

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"glassbox/internal/problem"
)

// MaxDirect bounds the list of direct providers, all of which go into one header.
const MaxDirect = 20

// sourceHost is a host that a Content Security Policy can name, and that adds nothing else to one.
var sourceHost = regexp.MustCompile(`^[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){0,7}(:\d{1,5})?$`)

// Direct is a provider that browsers may call with a person's own key.
type Direct struct {
	Name    string
	BaseURL string
}

// NewDirect checks what an admin has entered. Its problems name the field "name" or "base_url".
func NewDirect(name, baseURL string) (direct Direct, err error) {
	direct.Name = strings.TrimSpace(name)
	if err := CheckName(direct.Name); err != nil {
		return Direct{}, err
	}
	if direct.BaseURL, err = CleanBaseURL(baseURL); err != nil {
		return Direct{}, err
	}
	address, err := url.Parse(direct.BaseURL)
	if err != nil {
		return Direct{}, err
	}
	address.Host = strings.ToLower(address.Host)
	ip, _ := netip.ParseAddr(address.Hostname()) // A name gives the zero address, which is not loopback.
	switch {
	case !sourceHost.MatchString(address.Host):
		return Direct{}, problem.Invalid("base_url", "The host must be an IPv4 address, or a name of ASCII letters, digits, dots and dashes.")
	case address.Scheme != "https" && address.Hostname() != "localhost" && !ip.IsLoopback():
		return Direct{}, problem.Invalid("base_url", "People's keys are sent to this address, so it must start with https://, unless it is on localhost.")
	}
	direct.BaseURL = address.String()
	return direct, nil
}

// Origin is the scheme and host of the base URL.
func (d Direct) Origin() string {
	scheme, rest, _ := strings.Cut(d.BaseURL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}
