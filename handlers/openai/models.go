package openai

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// listed is a name that a request can give as its model. Glassbox does not know when a model was created.
type listed struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int    `json:"created"`
	OwnedBy string `json:"owned_by"`
	// fullName is provider/model, where ID is a model's own id.
	fullName string
}

func (h Handlers) models(c *fiber.Ctx) error {
	names, err := h.names(c.UserContext(), web.User(c))
	if err != nil {
		return err
	}
	return c.JSON(fiber.Map{"object": "list", "data": names})
}

func (h Handlers) model(c *fiber.Ctx) error {
	id, err := url.PathUnescape(c.Params("*"))
	if err != nil {
		return problem.Invalid("model", "The model's id is not encoded as part of an address.")
	}
	names, err := h.names(c.UserContext(), web.User(c))
	if err != nil {
		return err
	}
	for _, name := range names {
		if id == name.ID || id != "" && id == name.fullName {
			name.ID = id
			return c.JSON(name)
		}
	}
	return &problem.Error{Code: problem.NotFound, Field: "model", Message: fmt.Sprintf("There is no model or category named %.100q that you can use.", id)}
}

// names lists the categories that have a model, and the user's models with their aliases. A model goes by
// its own id, as applications know it, unless something else has that name too.
func (h Handlers) names(ctx context.Context, user account.User) ([]listed, error) {
	categories, err := h.Catalog.Categories(ctx)
	if err != nil {
		return nil, err
	}
	names, uses := []listed{}, map[string]int{}
	for _, category := range append(categories, provider.EmbeddingCategory) {
		uses[category]++
		if _, _, err := h.Catalog.PlanNamed(ctx, user.ID, category); err == nil {
			names = append(names, listed{ID: category, Object: "model", OwnedBy: "glassbox"})
		} else if !problem.Is(err, problem.Unavailable) {
			return nil, err
		}
	}
	// Models that are closed to the user take up their names too.
	models, err := h.Catalog.Usable(ctx, "")
	for _, model := range models {
		for _, name := range append([]string{model.Model, model.String()}, model.Aliases...) {
			uses[name]++
		}
	}
	for _, model := range models {
		if slices.Contains(model.ClosedTo, string(user.Role)) {
			continue
		}
		own := listed{ID: model.Model, Object: "model", OwnedBy: model.Provider, fullName: model.String()}
		if uses[own.ID] > 1 {
			own.ID = own.fullName
		}
		names = append(names, own)
		for _, alias := range model.Aliases {
			names = append(names, listed{ID: alias, Object: "model", OwnedBy: model.Provider})
		}
	}
	return names, err
}
