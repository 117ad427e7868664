package logging

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/lib/pq"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
)

func TestAnErrorKeepsItsSenseAndLosesItsValues(t *testing.T) {
	_, unparsed := strconv.Atoi(`a "private" word`)
	refused := &llm.Error{Code: llm.CodeRejected, Message: "It said: private"}
	badValue := &pq.Error{Code: "22P02", Message: `invalid input syntax for type uuid: "a"private"`, Routine: "string_to_uuid"}
	for _, c := range []struct {
		err  error
		want string
	}{
		{fmt.Errorf("embed: %w, twice", refused), "embed: provider_rejected, twice"},
		{errors.Join(io.EOF, refused), "EOF\nprovider_rejected"},
		{Described(fmt.Errorf("job: %w", refused)), "job: provider_rejected"},
		{unparsed, "strconv.Atoi: parsing [hidden]: invalid syntax"},
		{errors.New("cut at \"private\nnext"), "cut at [hidden]\nnext"},
		{&url.Error{Op: "Get", URL: "https://example.com/?key=private", Err: io.EOF}, "Get [hidden]: EOF"},
		{errors.New("dial postgres://app:private@db:5432/private?password=private failed"), "dial postgres://db:5432 failed"},
		{problem.New(problem.BadRequest, "%s is damaged.", "private.pdf"), "bad_request: %s is damaged."},
		{&problem.Error{Code: problem.BadRequest, Message: "private.xlsx", Cause: errors.New("no sheet private")}, "bad_request"},
		{problem.From(io.EOF), "internal: EOF"},
		{&problem.Error{Code: problem.NotFound, Cause: badValue}, "not_found: postgres 22P02: invalid_text_representation in string_to_uuid"},
		{&pq.Error{Code: "42601", Message: "syntax error in tsquery: »private«", Routine: "gettoken"}, "postgres 42601: syntax_error in gettoken"},
		{&pq.Error{Code: "23505", Message: `violates "users_email"`, Detail: "private"}, `postgres 23505: violates "users_email"`},
	} {
		if got := Describe(c.err); got != c.want {
			t.Errorf("%q is described as %q, want %q", c.err, got, c.want)
		}
	}
	if !errors.Is(Described(refused), refused) || Described(nil) != nil {
		t.Error("Described changed what an error is")
	}
}

func TestBothFormatsRewriteErrorsAndLibrariesText(t *testing.T) {
	for _, asJSON := range []bool{false, true} {
		var written strings.Builder
		log := New(&written, asJSON, slog.LevelInfo).With("why", &llm.Error{Code: llm.CodeAuth, Message: "private"})
		log.Warn(`Unsolicited response starting with "private"`, "err", `parsing "private"`, "panic", fmt.Sprintf("no %q", "private"), "model", `kept "whole"`)
		got := written.String()
		if strings.Contains(got, "private") || !strings.Contains(got, llm.CodeAuth) || !strings.Contains(got, "whole") || strings.HasPrefix(got, "{") != asJSON {
			t.Errorf("as JSON %t: %s", asJSON, got)
		}
	}
}
