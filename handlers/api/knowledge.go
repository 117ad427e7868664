package api

import (
	"fmt"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/attachment"
	"glassbox/internal/corpus"
	"glassbox/internal/knowledge"
	"glassbox/internal/problem"
)

// Knowledge serves /v1/knowledgebases.
type Knowledge struct{ Service *knowledge.Service }

// Mount adds the routes. Mount them before Handlers, whose group would check the token once more.
func (h Knowledge) Mount(router fiber.Router) {
	const bases = "/v1/knowledgebases"
	tooLarge := fmt.Sprintf("One request can carry up to %d GB of files. Send fewer at once.", corpus.MaxUploadBytes>>30)
	router.Get(bases, web.Bearer, h.list)
	router.Post(bases, web.Bearer, h.create)
	router.Get(bases+"/:id", web.Bearer, h.show)
	router.Delete(bases+"/:id", web.Bearer, h.delete)
	router.Get(bases+"/:id/documents", web.Bearer, h.documents)
	router.Post(bases+"/:id/documents", web.Upload(corpus.MaxUploadBytes, tooLarge), web.Bearer, h.upload)
	router.Delete(bases+"/:id/documents/:document", web.Bearer, h.deleteDocument)
	router.Get(bases+"/:id/search", web.Bearer, h.search)
}

type knowledgeBase struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Shared      bool            `json:"shared"`
	Own         bool            `json:"own"`
	Documents   int             `json:"documents"`
	Passages    int             `json:"passages"`
	Model       *string         `json:"model"`
	Reindex     *corpus.Reindex `json:"reindex"`
}

func knowledgeBaseOf(c *fiber.Ctx, b corpus.Base) knowledgeBase {
	return knowledgeBase{
		ID: b.ID, Name: b.Name, Description: b.Description, Shared: b.Shared, Own: b.OwnerID == web.User(c).ID,
		Documents: b.Documents, Passages: b.Passages, Model: nullIfZero(b.Model), Reindex: b.Reindex,
	}
}

func nullIfZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func (h Knowledge) list(c *fiber.Ctx) error {
	bases, err := h.Service.Bases(c.UserContext(), web.User(c).ID)
	if err != nil {
		return err
	}
	shown := make([]knowledgeBase, len(bases))
	for i, base := range bases {
		shown[i] = knowledgeBaseOf(c, base)
	}
	return c.JSON(fiber.Map{"knowledgebases": shown})
}

func (h Knowledge) create(c *fiber.Ctx) error {
	var body struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Shared      bool   `json:"shared"`
	}
	if err := decode(c, &body); err != nil {
		return err
	}
	base := corpus.Base{Name: body.Name, Description: body.Description, Shared: body.Shared}
	if err := h.Service.SaveBase(c.UserContext(), web.User(c).ID, &base); err != nil {
		return err
	}
	return c.JSON(knowledgeBaseOf(c, base))
}

func (h Knowledge) show(c *fiber.Ctx) error {
	base, err := h.Service.Base(c.UserContext(), web.User(c).ID, c.Params("id"))
	if err != nil {
		return err
	}
	return c.JSON(knowledgeBaseOf(c, base))
}

func (h Knowledge) delete(c *fiber.Ctx) error {
	if err := h.Service.DeleteBase(c.UserContext(), web.User(c).ID, c.Params("id")); err != nil {
		return err
	}
	return c.SendStatus(fiber.StatusNoContent)
}

type knowledgeDocument struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	Status    string       `json:"status"`
	State     corpus.State `json:"state"`
	Detail    *string      `json:"detail"`
	Size      int64        `json:"size"`
	Passages  int          `json:"passages"`
	Embedded  int          `json:"embedded"`
	Replaces  *string      `json:"replaces"`
	CreatedAt time.Time    `json:"created_at"`
	Duplicate bool         `json:"duplicate,omitempty"`
}

func knowledgeDocumentOf(d corpus.Document) knowledgeDocument {
	return knowledgeDocument{
		ID: d.ID, Name: d.Name, Status: d.State.Status(), State: d.State, Detail: nullIfZero(d.Detail()), Size: d.Size,
		Passages: d.Passages, Embedded: d.Embedded, Replaces: nullIfZero(d.Replaces), CreatedAt: d.CreatedAt.UTC(),
	}
}

func (h Knowledge) documents(c *fiber.Ctx) error {
	documents, err := h.Service.Documents(c.UserContext(), web.User(c).ID, c.Params("id"), corpus.Pick{})
	if err != nil {
		return err
	}
	shown := make([]knowledgeDocument, len(documents))
	for i, d := range documents {
		shown[i] = knowledgeDocumentOf(d)
	}
	return c.JSON(fiber.Map{"documents": shown})
}

// upload adds each file as it arrives. One that is too big keeps no other out.
func (h Knowledge) upload(c *fiber.Ctx) error {
	ctx, userID, baseID := c.UserContext(), web.User(c).ID, c.Params("id")
	if err := h.Service.CheckOwner(ctx, userID, baseID); err != nil {
		return err
	}
	var shown []knowledgeDocument
	var tooBig []string
	for file, err := range web.Files(c) {
		if err != nil {
			return withAdded(err, len(shown))
		}
		data, err := file.Bytes(corpus.MaxFileBytes)
		if problem.Is(err, problem.TooLarge) && problem.From(err).Field == file.Field {
			tooBig = append(tooBig, attachment.CleanName(file.Name))
			continue
		} else if err != nil {
			return withAdded(err, len(shown))
		}
		added, err := h.Service.Add(ctx, userID, corpus.Upload{BaseID: baseID, Name: file.Name, Data: data, TokenID: web.Credential(c).TokenID})
		if err != nil {
			return withAdded(err, len(shown))
		}
		shown = append(shown, knowledgeDocumentOf(added.Document))
		shown[len(shown)-1].Duplicate = added.Duplicate
	}
	if len(tooBig) > 0 {
		return withAdded(problem.New(problem.TooLarge, "A file can be up to %d MB. Too big: %s.", corpus.MaxFileBytes>>20, strings.Join(tooBig, ", ")), len(shown))
	} else if len(shown) == 0 {
		return problem.Invalid("file", "Send one or more files as multipart parts named file.")
	}
	return c.JSON(fiber.Map{"documents": shown})
}

// withAdded has an upload's error say how many of its files are in the base all the same.
func withAdded(err error, added int) error {
	told := *problem.From(err)
	if added == 1 {
		told.Message += " 1 other file was added."
	} else if added > 1 {
		told.Message += fmt.Sprintf(" %d other files were added.", added)
	}
	return &told
}

func (h Knowledge) deleteDocument(c *fiber.Ctx) error {
	ctx, userID := c.UserContext(), web.User(c).ID
	d, err := h.Service.Document(ctx, userID, c.Params("document"))
	if err != nil {
		return err
	} else if d.BaseID != c.Params("id") {
		return problem.New(problem.NotFound, "The knowledge base has no such document.")
	}
	if err := h.Service.DeleteDocument(ctx, userID, d.ID); err != nil {
		return err
	}
	return c.SendStatus(fiber.StatusNoContent)
}

type knowledgeHit struct {
	Document string  `json:"document"`
	Page     *int    `json:"page"`
	Heading  *string `json:"heading"`
	Text     string  `json:"text"`
	corpus.Place
}

func (h Knowledge) search(c *fiber.Ctx) error {
	limit, err := count("limit", c.Query("limit"))
	if err != nil {
		return err
	}
	result, err := h.Service.Search(c.UserContext(), corpus.Query{
		UserID: web.User(c).ID, TokenID: web.Credential(c).TokenID, BaseIDs: []string{c.Params("id")}, Text: c.Query("q"), Limit: int(min(limit, corpus.MaxHits)),
	})
	if err != nil {
		return err
	}
	hits := make([]knowledgeHit, len(result.Hits))
	for i, hit := range result.Hits {
		hits[i] = knowledgeHit{Document: hit.Document, Page: nullIfZero(hit.Page), Heading: nullIfZero(hit.Heading), Text: hit.Text, Place: hit.Place}
	}
	return c.JSON(fiber.Map{"hits": hits, "text_only": result.TextOnly, "note": nullIfZero(result.Note)})
}
