// Package usageview renders spending and the budgets that limit it.
package usageview

import (
	"cmp"
	"slices"
	"time"

	"glassbox/internal/ledger"
	"glassbox/views/ui"
)

// The routes.
const (
	Route        = "/usage"
	ExportRoute  = "/usage/export"
	BudgetsRoute = "/admin/budgets"
)

// DirectLabel marks what a browser did with its own key.
const DirectLabel = "direct, self-reported"

// Filter is what the URL asks for, as it was written.
type Filter struct{ From, To, User, Model, Category, Token, Measure string }

func (f Filter) url(p ui.Page, route string) string {
	return p.To(route, "from", f.From, "to", f.To, "user", f.User, "model", f.Model, "category", f.Category, "token", f.Token, "measure", f.Measure)
}

// Usage is the usage page. With a Fault it has no figures.
type Usage struct {
	ledger.Usage
	Filter    Filter
	Fault     ui.Fault
	Selection ledger.Selection
	Choices   ledger.Choices
	// Everyone says that the viewer may see everyone's spending.
	Everyone bool
	Today    time.Time
	// Budgets are those that the viewer and their tokens are under.
	Budgets []ledger.Budget
}

// dated is the filter with the days that were left to their defaults spelt out.
func (u Usage) dated() Filter {
	f := u.Filter
	if !u.Selection.From.IsZero() {
		f.From, f.To = cmp.Or(f.From, u.Selection.From.Format(time.DateOnly)), cmp.Or(f.To, u.Selection.To.Format(time.DateOnly))
	}
	return f
}

func (u Usage) narrowed() bool {
	return cmp.Or(u.Filter.User, u.Filter.Model, u.Filter.Category, u.Filter.Token) != ""
}

type link struct {
	label, url string
	current    bool
}

func (u Usage) ranges(p ui.Page) (links []link) {
	for _, preset := range []struct {
		label string
		days  int
	}{{"Today", 1}, {"7 days", 7}, {"30 days", 30}, {"This month", u.Today.Day()}, {"365 days", 365}} {
		f := u.Filter
		f.From, f.To = u.Today.AddDate(0, 0, 1-preset.days).Format(time.DateOnly), ""
		current := u.Selection.To.Equal(u.Today) && u.Selection.Days() == preset.days
		links = append(links, link{preset.label, f.url(p, Route), current && !slices.ContainsFunc(links, func(l link) bool { return l.current })})
	}
	return links
}

func (u Usage) measure() measure {
	all := measures()
	return all[max(0, slices.IndexFunc(all, func(m measure) bool { return m.key == u.Filter.Measure }))]
}

func (u Usage) measureLinks(p ui.Page) (links []link) {
	for _, m := range measures() {
		f := u.Filter
		f.Measure = m.key
		links = append(links, link{m.title, f.url(p, Route) + "#compare", m.key == u.measure().key})
	}
	return links
}

func plainOptions(all string, values []string) []ui.Option {
	options := []ui.Option{{Label: all}}
	for _, value := range values {
		options = append(options, ui.Option{Value: value, Label: value})
	}
	return options
}

func (u Usage) userOptions() []ui.Option {
	options := []ui.Option{{Label: "Everyone"}}
	for _, user := range u.Choices.Users {
		options = append(options, ui.Option{Value: user.ID, Label: spenderName(user)})
	}
	return options
}

func spenderName(user ledger.Spender) string {
	if user.Deleted {
		return cmp.Or(user.Email, "A user") + " (deleted)"
	}
	return cmp.Or(user.Email, "No user")
}

func tokenName(token ledger.NamedToken, withOwner bool) string {
	name := token.Name + " (…" + token.Ending + ")"
	if withOwner {
		return name + " of " + token.Email
	}
	return name
}

func (u Usage) tokenOptions() []ui.Option {
	options := []ui.Option{{Label: "Any or none"}}
	for _, token := range u.Choices.Tokens {
		options = append(options, ui.Option{Value: token.ID, Label: tokenName(token, u.Everyone)})
	}
	if u.Selection.TokenID != "" && !slices.ContainsFunc(options, func(o ui.Option) bool { return o.Value == u.Filter.Token }) {
		options = append(options, ui.Option{Value: u.Filter.Token, Label: "A revoked or unknown token"})
	}
	return options
}

// row is a line with its name, and the address that narrows the page to it if one does.
type row struct {
	ledger.Line
	name, url string
}

// split is a selection by user, model or category, largest first.
type split struct {
	noun string
	rows []row
}

func (u Usage) splits(p ui.Page) (splits []split) {
	m := u.measure()
	add := func(noun string, lines []ledger.Line, name func(ledger.Line) string, field func(*Filter) *string) {
		rows := make([]row, len(lines))
		for i, line := range lines {
			rows[i] = row{Line: line, name: name(line)}
			if f := u.Filter; *field(&f) != line.Key && line.Key != "" {
				*field(&f) = line.Key
				rows[i].url = f.url(p, Route)
			}
		}
		slices.SortStableFunc(rows, func(a, b row) int {
			return cmp.Or(cmp.Compare(m.size(b.Figures), m.size(a.Figures)), cmp.Compare(b.Requests, a.Requests))
		})
		splits = append(splits, split{noun, rows})
	}
	if u.Everyone {
		deleted := map[string]bool{}
		for _, user := range u.Choices.Users {
			deleted[user.ID] = user.Deleted
		}
		name := func(l ledger.Line) string {
			return spenderName(ledger.Spender{Email: l.Email, Deleted: deleted[l.Key]})
		}
		add("user", u.Users, name, func(f *Filter) *string { return &f.User })
	}
	add("model", u.Models, func(l ledger.Line) string { return l.Key }, func(f *Filter) *string { return &f.Model })
	add("category", u.Categories, func(l ledger.Line) string { return cmp.Or(l.Key, "No category") }, func(f *Filter) *string { return &f.Category })
	return splits
}

// dayRows has the newest first.
func (u Usage) dayRows() (rows []row) {
	for _, line := range u.Days {
		rows = append(rows, row{Line: line, name: line.Key})
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.Key, a.Key) })
	return rows
}
