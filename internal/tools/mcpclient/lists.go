package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glassbox/internal/chat"
)

const (
	maxListed        = 1000
	maxNameBytes     = 256
	descriptionRunes = 4000

	errTooMany failure = "It lists more than 1,000 tools or prompts."
)

// Tool is a tool as its server describes it, with a schema that providers take.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Prompt is a prompt as its server describes it.
type Prompt struct {
	Name, Description string
	Arguments         []Argument
}

// Argument is something that a prompt asks for.
type Argument struct {
	Name, Description string
	Required          bool
}

// read makes a request that changes nothing. If a kept session has gone stale, it tries a new one.
func read[T any](ctx context.Context, p *Pool, target Target, request func(context.Context, *mcp.ClientSession) (T, error)) (answer T, err error) {
	attempt := func() (stale bool) {
		s := p.acquire(target)
		defer p.release(s)
		kept := s.connected()
		if err = s.await(ctx); err != nil {
			return false
		}
		limited, cancel := context.WithTimeout(ctx, p.limits.Answer)
		defer cancel()
		if answer, err = send(limited, s, request); err == nil || ctx.Err() != nil || refusal(err) != nil {
			return false
		}
		p.discard(s)
		return kept && !errors.Is(err, context.DeadlineExceeded)
	}
	if attempt() {
		attempt()
	}
	return answer, target.explain(err)
}

func capabilities(client *mcp.ClientSession) *mcp.ServerCapabilities {
	return cmp.Or(client.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
}

func usable(name string) bool {
	return name != "" && len(name) <= maxNameBytes && clip(name, maxNameBytes) == name
}

// Tools lists a server's tools.
func (p *Pool) Tools(ctx context.Context, target Target) ([]Tool, error) {
	return read(ctx, p, target, func(ctx context.Context, client *mcp.ClientSession) (tools []Tool, _ error) {
		if capabilities(client).Tools == nil {
			return nil, nil
		}
		for tool, err := range client.Tools(ctx, nil) {
			if err != nil || len(tools) == maxListed {
				return nil, cmp.Or[error](err, errTooMany)
			}
			if usable(tool.Name) && !slices.ContainsFunc(tools, func(other Tool) bool { return other.Name == tool.Name }) {
				tools = append(tools, Tool{Name: tool.Name, Description: clip(tool.Description, descriptionRunes), Schema: objectSchema(tool.InputSchema)})
			}
		}
		return tools, nil
	})
}

// Prompts lists a server's prompts.
func (p *Pool) Prompts(ctx context.Context, target Target) ([]Prompt, error) {
	return read(ctx, p, target, func(ctx context.Context, client *mcp.ClientSession) (prompts []Prompt, _ error) {
		if capabilities(client).Prompts == nil {
			return nil, nil
		}
		for listed, err := range client.Prompts(ctx, nil) {
			if err != nil || len(prompts) == maxListed {
				return nil, cmp.Or[error](err, errTooMany)
			}
			prompt := Prompt{Name: listed.Name, Description: clip(listed.Description, descriptionRunes)}
			for _, asked := range listed.Arguments {
				prompt.Arguments = append(prompt.Arguments, Argument{clip(asked.Name, maxNameBytes), clip(asked.Description, descriptionRunes), asked.Required})
			}
			if usable(prompt.Name) {
				prompts = append(prompts, prompt)
			}
		}
		return prompts, nil
	})
}

// Prompt is the text of a prompt's messages, each a paragraph.
func (p *Pool) Prompt(ctx context.Context, target Target, name string, arguments map[string]string) (string, error) {
	return read(ctx, p, target, func(ctx context.Context, client *mcp.ClientSession) (string, error) {
		prompt, err := client.GetPrompt(ctx, &mcp.GetPromptParams{Name: name, Arguments: arguments})
		if err != nil {
			return "", err
		} else if prompt.NeedsInput() {
			return "", errAsks
		}
		var paragraphs []string
		for _, message := range prompt.Messages {
			paragraphs = append(paragraphs, textOf(message.Content))
		}
		return chat.Clean(strings.Join(paragraphs, "\n\n")), nil
	})
}
