package openai

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/gofiber/fiber/v2"
	"github.com/tidwall/gjson"

	"glassbox/handlers/web"
	"glassbox/internal/completion"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// maxInputs is OpenAI's own limit.
const maxInputs = 2048

var errInput = problem.Invalid("input", "The field input must be a text, a list of tokens, or a list of up to %d of either, and none may be empty.", maxInputs)

// embedding is a request for vectors.
type embedding struct {
	model, format string
	inputs        int
	llm.EmbedRequest
}

func parseEmbedding(body []byte) (e embedding, err error) {
	fields, err := completion.ReadFields(body)
	if err != nil {
		return e, err
	}
	switch err := fields.Read(map[string]any{"model": &e.model, "encoding_format": &e.format}); {
	case err != nil:
		return e, err
	case e.model == "":
		return e, problem.Invalid("model", "Name a model, or the category %s, in the field model.", provider.EmbeddingCategory)
	case e.format != "" && e.format != "float" && e.format != "base64":
		return e, problem.Invalid("encoding_format", "encoding_format must be float or base64.")
	}
	// Not every provider knows base64, which OpenAI's clients ask for unbidden.
	delete(fields, "encoding_format")
	e.Verbatim = fields
	e.Texts, e.inputs, err = readInput(fields["input"])
	return e, err
}

// readInput counts the inputs, and gives their texts unless they are tokens.
func readInput(raw json.RawMessage) (texts []string, count int, err error) {
	input := gjson.ParseBytes(raw)
	inputs := []gjson.Result{input}
	if first := input.Get("0"); input.IsArray() && first.Type != gjson.Number {
		if input.Get("#").Int() > maxInputs {
			return nil, 0, errInput
		}
		inputs = input.Array()
	}
	for _, one := range inputs {
		if one.Str != "" {
			texts = append(texts, one.Str)
		}
	}
	if len(inputs) == 0 || len(texts) < len(inputs) && slices.ContainsFunc(inputs, notTokens) {
		return nil, 0, errInput
	}
	return texts, len(inputs), nil
}

func notTokens(input gjson.Result) bool {
	var tokens []uint32
	return json.Unmarshal([]byte(input.Raw), &tokens) != nil || len(tokens) == 0
}

func (h Handlers) embed(c *fiber.Ctx) error {
	request, err := parseEmbedding(c.Request().Body())
	if err != nil {
		return err
	}
	ctx, user := c.UserContext(), web.User(c)
	plan, category, err := h.Catalog.PlanNamed(ctx, user.ID, request.model)
	if err != nil {
		return err
	} else if category != "" && category != provider.EmbeddingCategory {
		return problem.Invalid("model", "%s is a category for chats. Name a model, or the category %s.", category, provider.EmbeddingCategory)
	}
	if err := h.Limits.Admit(ctx, user.ID); err != nil {
		return err
	}
	answer, err := h.Gateway.Embed(ctx, plan, gateway.Call{UserID: user.ID, TokenID: web.Credential(c).TokenID, Category: category}, request.EmbedRequest)
	if err == nil && len(answer.Embeddings) != request.inputs {
		err = providerFailure(llm.CodeProviderError, "The provider did not give one vector for each input.", false)
	}
	if err != nil {
		f := failureOf(err)
		c.Set(retryHeader, strconv.FormatBool(f.retryable))
		return c.Status(f.status).JSON(f.body())
	}
	data := make([]fiber.Map, len(answer.Embeddings))
	for i, vector := range answer.Embeddings {
		if data[i] = (fiber.Map{"object": "embedding", "index": i, "embedding": vector}); request.format == "base64" {
			data[i]["embedding"] = packed(vector)
		}
	}
	list := fiber.Map{"object": "list", "data": data, "model": answer.Model.Model}
	if used := answer.Usage; used != nil {
		list["usage"] = fiber.Map{"prompt_tokens": used.Input, "total_tokens": used.Input}
	}
	return c.JSON(list)
}

// packed is a vector as little-endian floats in base64.
func packed(vector []float32) string {
	bits := make([]byte, 0, 4*len(vector))
	for _, value := range vector {
		bits = binary.LittleEndian.AppendUint32(bits, math.Float32bits(value))
	}
	return base64.StdEncoding.EncodeToString(bits)
}
