package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const errArguments failure = "The arguments must be one JSON object."

// Call runs a tool, and never twice. An error's text is the tool's own, or says what went wrong.
func (p *Pool) Call(ctx context.Context, target Target, name string, arguments json.RawMessage, progress func(string)) (string, error) {
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	} else if arguments[0] != '{' || !json.Valid(arguments) {
		return "", errArguments
	}
	s := p.acquire(target)
	defer p.release(s)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	giveUp := func(after time.Duration, format string) *time.Timer {
		return time.AfterFunc(after, func() {
			cancel(failure(fmt.Sprintf(format, after.Seconds()) + ", so the call was cancelled. It may have taken effect."))
		})
	}
	silence := giveUp(p.limits.Silence, "The tool timed out after %g seconds without progress")
	defer silence.Stop()
	defer giveUp(p.limits.Call, "The tool timed out after %g seconds in all").Stop()
	token, stopListening := s.listen(func(report string) {
		silence.Reset(p.limits.Silence)
		progress(report)
	})
	defer stopListening()

	if err := s.await(ctx); err != nil {
		return "", failure("The server was not called. " + target.explain(err).Error())
	}
	params := &mcp.CallToolParams{Name: name, Arguments: arguments}
	params.SetProgressToken(token)
	result, err := send(ctx, s, func(ctx context.Context, client *mcp.ClientSession) (*mcp.CallToolResult, error) {
		return client.CallTool(ctx, params)
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return "", target.explain(err)
	case err != nil:
		if refusal(err) == nil {
			p.discard(s)
		}
		return "", failure("The server gave no result. " + target.explain(err).Error())
	case result.NeedsInput():
		return "", errAsks
	case result.IsError:
		return "", failure(cmp.Or(resultText(result), "The tool failed, and did not say why."))
	}
	return cmp.Or(resultText(result), "[The tool returned nothing.]"), nil
}

// listen makes a progress token. Once stop has returned, report is not called again.
func (s *session) listen(report func(string)) (token string, stop func()) {
	var mu sync.Mutex
	token, stopped := rand.Text(), false
	s.listeners.Store(token, func(text string) {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			report(text)
		}
	})
	return token, func() {
		s.listeners.Delete(token)
		mu.Lock()
		defer mu.Unlock()
		stopped = true
	}
}

func (s *session) progressed(_ context.Context, notice *mcp.ProgressNotificationClientRequest) {
	if notice.Params == nil {
		return
	}
	token, _ := notice.Params.ProgressToken.(string)
	listener, _ := s.listeners.Load(token)
	if report, ok := listener.(func(string)); ok {
		report(progressText(notice.Params))
	}
}

func progressText(p *mcp.ProgressNotificationParams) string {
	share := fmt.Sprintf("%.10g of %.10g", p.Progress, p.Total)
	switch {
	case p.Total <= 0:
		return cmp.Or(p.Message, fmt.Sprintf("%.10g done", p.Progress))
	case p.Message == "":
		return share
	}
	return p.Message + " (" + share + ")"
}

// resultText adds the structured content, unless the text already is JSON, as the protocol asks that it be.
func resultText(result *mcp.CallToolResult) string {
	var lines []string
	structured := result.StructuredContent != nil
	for _, content := range result.Content {
		text := textOf(content)
		lines, structured = append(lines, text), structured && !isJSON(text)
	}
	if encoded, err := json.Marshal(result.StructuredContent); structured && err == nil {
		lines = append(lines, string(encoded))
	}
	return strings.Join(lines, "\n")
}

func isJSON(text string) bool { return strings.ContainsAny(text, "{[") && json.Valid([]byte(text)) }

func textOf(content mcp.Content) string {
	leftOut := func(what, kind string, data []byte) string {
		return fmt.Sprintf("[Left out by Glassbox: %s, %s, %d bytes.]", what, cmp.Or(kind, "of no stated type"), len(data))
	}
	switch content := content.(type) {
	case *mcp.TextContent:
		return content.Text
	case *mcp.ImageContent:
		return leftOut("an image", content.MIMEType, content.Data)
	case *mcp.AudioContent:
		return leftOut("audio", content.MIMEType, content.Data)
	case *mcp.ResourceLink:
		return fmt.Sprintf("[A link to the resource %s: %s]", content.Name, content.URI)
	case *mcp.EmbeddedResource:
		if resource := content.Resource; resource != nil && len(resource.Blob) > 0 {
			return leftOut("the resource "+resource.URI, resource.MIMEType, resource.Blob)
		} else if resource != nil {
			return fmt.Sprintf("[The resource %s:]\n%s", resource.URI, resource.Text)
		}
	}
	return "[Left out by Glassbox: content of an unknown kind.]"
}
