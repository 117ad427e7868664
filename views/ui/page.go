// Package ui holds what every page shares: the layouts, form fields, notices, tables and icons.
package ui

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"glassbox/internal/account"
	"glassbox/internal/paths"
)

// Page is what a layout needs to know about the request.
type Page struct {
	// Title names the page in the tab, and is the h1 of every layout but Bare.
	Title string
	Paths paths.Paths
	// User is zero when nobody is signed in.
	User account.User
	// CSRF is the token for forms and for the X-CSRF-Token header.
	CSRF string
	// URL is this page's path and query, sub-path included.
	URL string
	// Flash confirms what the last request did.
	Flash string
	// Demo labels the page as simulated.
	Demo bool
	// Entry marks a page on which someone signs in. It removes the keys that others left in the browser.
	Entry bool
}

// product ends the title of every tab.
func (p Page) product() string {
	if p.Demo {
		return "Glassbox (simulated)"
	}
	return "Glassbox"
}

// To is the URL of a route, as Paths.To builds it.
func (p Page) To(route string, query ...string) string { return p.Paths.To(route, query...) }

// path is the page's URL without its query, ending in one slash.
func (p Page) path() string {
	path, _, _ := strings.Cut(p.URL, "?")
	return strings.TrimSuffix(path, "/") + "/"
}

// within reports whether the page is one of the routes or lies beneath one.
func (p Page) within(routes ...string) bool {
	return slices.ContainsFunc(routes, func(route string) bool { return strings.HasPrefix(p.path(), p.To(route)+"/") })
}

type navLink struct {
	label, route, icon string
	current            bool
}

func (p Page) mainLinks() []navLink {
	links := []navLink{
		{"Chat", "/", "message-square", p.path() == p.To("/") || p.within("/c", "/start", "/prompts", "/archive", "/search", "/transfer")},
		{"Workspace", "/workspace/projects", "folder", p.within("/workspace", "/knowledge", "/documents", "/agents", "/runs")},
		{"Dashboard", "/dashboard", "activity", p.within("/dashboard")},
		{"Usage", "/usage", "chart-column", p.within("/usage")},
		{"Direct", "/direct", "key-round", p.within("/direct")},
		{"About", "/about", "info", p.within("/about")},
		{"Settings", "/settings", "settings", p.within("/settings")},
	}
	if p.User.Role == account.Admin {
		links = append(links, navLink{"Admin", "/admin/people", "users", p.within("/admin")})
	}
	return links
}

func (p Page) workspaceLinks() []navLink {
	return []navLink{
		{label: "Projects", route: "/workspace/projects", current: p.within("/workspace/projects")},
		{label: "Assistants", route: "/workspace/assistants", current: p.within("/workspace/assistants")},
		{label: "Prompts", route: "/workspace/prompts", current: p.within("/workspace/prompts")},
		{label: "Tools", route: "/workspace/tools", current: p.within("/workspace/tools")},
		{label: "Knowledge", route: "/knowledge", current: p.within("/knowledge", "/documents")},
		{label: "Agents", route: "/agents", current: p.within("/agents", "/runs")},
	}
}

func (p Page) adminLinks() []navLink {
	return []navLink{
		{label: "People", route: "/admin/people", current: p.within("/admin/people")},
		{label: "Providers", route: "/admin/providers", current: p.within("/admin/providers")},
		{label: "Routes", route: "/admin/routes", current: p.within("/admin/routes")},
		{label: "Direct providers", route: "/admin/direct", current: p.within("/admin/direct")},
		{label: "Budgets", route: "/admin/budgets", current: p.within("/admin/budgets")},
		{label: "Instance", route: "/admin/settings", current: p.within("/admin/settings")},
		{label: "Audit log", route: "/admin/audit", current: p.within("/admin/audit")},
	}
}

// Current marks a link as the current one of its kind, like "page" or "true", if it is.
func Current(is bool, kind string) templ.Attributes {
	if !is {
		return nil
	}
	return templ.Attributes{"aria-current": kind}
}
