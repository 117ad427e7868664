package files

import (
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/attachment"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// Listed are the ids of the stored files that a message's form names.
func Listed(c *fiber.Ctx) (ids []string) {
	for _, id := range c.Request().PostArgs().PeekMulti("attachment") {
		ids = append(ids, string(id))
	}
	return ids
}

// Collect stores the files that came with a message's form, and returns their ids after those that it lists.
// If any is refused the error names each such file, and the ids are those of the rest.
func (h Handlers) Collect(c *fiber.Ctx) ([]string, error) {
	var (
		added    []string
		refusals []string
		code     problem.Code
		failure  error
	)
	for file, err := range web.Files(c) {
		if err != nil {
			return append(Listed(c), added...), err
		}
		var stored chat.Attachment
		if len(Listed(c))+len(added) >= chat.MaxAttachments {
			err = problem.New(problem.BadRequest, "%s was left out: a message can have up to ten files.", attachment.CleanName(file.Name))
		} else if data, readErr := read(file); readErr != nil {
			err = readErr
		} else {
			stored, err = h.store(c, file.Name, data)
		}
		if err == nil {
			added = append(added, stored.ID)
		} else if fault, _, ofFile := web.Fault(err); ofFile {
			refusals, code = append(refusals, fault.Message), problem.From(err).Code
		} else {
			// Reading goes on, since the fields that say where the draft belongs come after the files.
			failure = err
		}
	}
	ids := append(Listed(c), added...)
	if failure == nil && len(refusals) > 0 {
		return ids, problem.New(code, "The message was not sent. %s", strings.Join(slices.Compact(refusals), " "))
	}
	return ids, failure
}
