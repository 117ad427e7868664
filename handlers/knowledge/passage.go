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
func (h Handlers) passage(c *fiber.Ctx, documentID string) (corpus.Passage, error) {
	switch {
	case c.Query("from") != "" || c.Query("to") != "":
		return h.read(c, documentID, c.Query("from"), c.Query("to"))
	case c.Query("before") != "":
		return h.readBefore(c, documentID, c.Query("before"))
	}
	offset := c.Query("after", "0")
	passage, err := h.read(c, documentID, offset, offset)
	passage.Before = ""
	return passage, err
}

func (h Handlers) readBefore(c *fiber.Ctx, documentID, offset string) (corpus.Passage, error) {
	if offset == knowledgeview.SectionEnd {
		first, err := h.read(c, documentID, "0", "0")
		if err != nil {
			return first, err
		}
		offset = strconv.Itoa(first.SectionBytes)
	}
	passage, err := h.read(c, documentID, offset, offset)
	if err != nil {
		return passage, err
	}
	// The heading at the offset may be that of what follows, so take the one where the text starts.
	offset = strconv.Itoa(passage.From - len(passage.Before))
	start, err := h.read(c, documentID, offset, offset)
	passage.After, passage.Heading = "", start.Heading
	return passage, err
}

func (h Handlers) read(c *fiber.Ctx, documentID, from, to string) (corpus.Passage, error) {
	place, err := placeOf(documentID, c.Query("section", "0"), from, to)
	if err != nil {
		return corpus.Passage{}, err
	}
	return h.Knowledge.Passage(c.UserContext(), web.User(c).ID, place)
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
