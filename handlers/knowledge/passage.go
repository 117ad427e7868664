package knowledge

import (
	"strconv"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/corpus"
	"glassbox/internal/problem"
	"glassbox/views/knowledgeview"
)

var errBadPlace = problem.New(problem.BadRequest,
	"This link does not name a passage. Its section, from and to must be whole numbers, and from cannot come after to.")

func (h Handlers) showPassage(c *fiber.Ctx, document corpus.Document) error {
	passage, err := h.passage(c, document.ID)
	if err == nil {
		return web.Render(c, fiber.StatusOK, knowledgeview.Passage(web.Page(c, document.Name), passage))
	}
	refusal := problem.From(err)
	reason := refusal.Message
	switch {
	case refusal.Code == problem.BadRequest:
	case refusal.Code != problem.NotFound:
		return err
	case document.Passages > 0:
		reason = "This document has no such passage. The link may have been cut short or changed."
	case document.State.Busy():
		reason = "This document has not been read yet."
	default:
		reason = "This document has no text to show. " + document.Detail()
	}
	return web.Render(c, refusal.Code.Status(), knowledgeview.NoPassage(web.Page(c, document.Name), document, reason))
}

// passage reads what the query names in a section: a passage between from and to, the text before an
// offset, or the text after one, by default after the start.
func (h Handlers) passage(c *fiber.Ctx, documentID string) (passage corpus.Passage, err error) {
	read := func(from, to string) (corpus.Passage, error) {
		place, err := placeOf(documentID, c.Query("section", "0"), from, to)
		if err != nil {
			return corpus.Passage{}, err
		}
		return h.Knowledge.Passage(c.UserContext(), web.User(c).ID, place)
	}
	switch before := c.Query("before"); {
	case c.Query("from") != "" || c.Query("to") != "":
		return read(c.Query("from"), c.Query("to"))
	case before != "":
		if before == knowledgeview.SectionEnd {
			if passage, err = read("0", "0"); err != nil {
				return passage, err
			}
			before = strconv.Itoa(passage.SectionBytes)
		}
		passage, err = read(before, before)
		passage.After = ""
	default:
		passage, err = read(c.Query("after", "0"), c.Query("after", "0"))
		passage.Before = ""
	}
	return passage, err
}

func placeOf(documentID, section, from, to string) (corpus.Place, error) {
	var numbers [3]int
	for i, text := range []string{section, from, to} {
		number, err := strconv.ParseUint(text, 10, 30)
		if err != nil {
			return corpus.Place{}, errBadPlace
		}
		numbers[i] = int(number)
	}
	place := corpus.Place{DocumentID: documentID, Section: numbers[0], From: numbers[1], To: numbers[2]}
	if place.From > place.To {
		return place, errBadPlace
	}
	return place, nil
}
