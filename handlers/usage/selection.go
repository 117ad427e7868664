package usage

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/usageview"
)

const (
	usualDays = 30
	mostDays  = 731
)

// selection checks the filters against what they can be. Its error names the one at fault.
func selection(f usageview.Filter, choices ledger.Choices, today time.Time) (s ledger.Selection, err error) {
	if s.To, err = day("to", f.To, today); err != nil {
		return s, err
	}
	if s.From, err = day("from", f.From, s.To.AddDate(0, 0, 1-usualDays)); err != nil {
		return s, err
	}
	if s.From.After(s.To) {
		return s, problem.Invalid("from", "The first day is after the last. Choose an earlier one.")
	} else if s.Days() > mostDays {
		return s, problem.Invalid("from", "The range can be at most %d days. Choose a later first day.", mostDays)
	}
	if f.User != "" {
		// Where an email has had several accounts, the one that exists comes first.
		i := slices.IndexFunc(choices.Users, func(u ledger.Spender) bool { return u.ID == f.User || strings.EqualFold(u.Email, f.User) })
		if i < 0 {
			return s, problem.Invalid("user", "The address names a user that there has never been. Choose one from this list.")
		}
		s.UserID = choices.Users[i].ID
	}
	if f.Model != "" {
		var named bool
		if s.Model, named = provider.ParseRef(f.Model); !named || !slices.Contains(choices.Models, f.Model) {
			return s, problem.Invalid("model", "The address names a model that has no requests. Choose one from this list.")
		}
	}
	if s.Category = f.Category; f.Category != "" && !slices.Contains(choices.Categories, f.Category) {
		return s, problem.Invalid("category", "The address names a category that has no requests. Choose one from this list.")
	}
	if f.Token != "" {
		// A revoked token is in no list, but its spending is kept.
		id, err := uuid.Parse(f.Token)
		if err != nil {
			return s, problem.Invalid("token", "The address does not name a token. Choose one from this list.")
		}
		s.TokenID = id.String()
	}
	if !usageview.IsMeasure(f.Measure) {
		return s, problem.New(problem.BadRequest, "The measure in the address must be spend, tokens, errors or first-token. Press Show to compare by spend.")
	}
	return s, nil
}

func day(field, text string, usual time.Time) (time.Time, error) {
	if text == "" {
		return usual, nil
	}
	parsed, err := time.Parse(time.DateOnly, text)
	if err != nil || parsed.Year() < 2000 {
		return parsed, problem.Invalid(field, "Give a day in 2000 or later, in the form YYYY-MM-DD.")
	}
	return parsed, nil
}
