package turn

import (
	"context"
	"errors"
	"slices"
	"strings"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
)

const (
	// maxFileTokens is tried where the window is unknown. Few models take more.
	maxFileTokens = 800_000
	// The shares of a window, in per cent, that compaction frees for the latest message's files, and for earlier ones.
	newFilesShare = 45
	oldFilesShare = 20
)

// firstAllowance is what to try a model with. Until another file is attached, what its provider refused
// for the reply before is not sent again.
func firstAllowance(model provider.Model, p past) chat.Allowance {
	allowance := chat.Allowance{Tokens: maxFileTokens}
	for _, message := range slices.Backward(p.messages) {
		if len(filesOf(message)) > 0 {
			break
		}
		if message.Outcome == chat.Complete && message.Provider == model.Provider && message.Model == model.Model &&
			message.Sent != nil && message.Sent.Files != nil {
			if model.ContextWindow == 0 {
				allowance.Tokens = message.Sent.Files.Tokens
			}
			if message.Sent.Files.NoImages == chat.ImagesRefused && model.TakesImages == provider.Unknown {
				allowance.NoImages = chat.ImagesRefused
			}
			break
		}
	}
	if model.TakesImages == provider.No {
		allowance.NoImages = chat.TextOnlyModel
	}
	return allowance
}

// reserve is how much of a window to keep free of words, for the files.
func (a *asker) reserve(p past, window int) int {
	wanted := func(p past, percent int) int {
		return divide(p.messages, chat.Allowance{Tokens: window * percent / 100, NoImages: a.allowance.NoImages}).tokens()
	}
	return max(wanted(p.latest(), newFilesShare), wanted(p, oldFilesShare))
}

// furnish gives the files the room that the words leave.
func (a *asker) furnish(ctx context.Context, p past) (past, error) {
	if len(filesOf(p.messages...)) == 0 {
		return p, nil
	}
	allowance := a.allowance
	if window := a.route.Model.ContextWindow; window > 0 {
		allowance.Tokens = min(allowance.Tokens, max(0, a.room(window)-p.words()))
	}
	return a.withFiles(ctx, p, allowance)
}

func (a *asker) withFiles(ctx context.Context, p past, allowance chat.Allowance) (furnished past, err error) {
	err = db.Persist(ctx, func() (err error) {
		furnished, err = a.runner.readFiles(ctx, a.job.lease.OwnerID, p, allowance, true)
		return err
	})
	return furnished, err
}

// readFiles reads as much of a past's files as the allowance gives it. A receipt does without the images' bytes.
func (r *Runner) readFiles(ctx context.Context, ownerID string, p past, allowance chat.Allowance, images bool) (past, error) {
	if p.allowance, p.files = &allowance, divide(p.messages, allowance); len(p.files) == 0 {
		return p, nil
	}
	characters := map[string]int{}
	for file, share := range p.files {
		characters[file.ID] = max(characters[file.ID], share.characters)
	}
	contents, err := r.store.Excerpts(ctx, ownerID, characters, images)
	for file, share := range p.files {
		if content, stored := contents[file.ID]; stored {
			share.content = &content
			p.files[file] = share
		}
	}
	return p, err
}

// refusesImages reports a failure that may be for the images. Providers word a rejection in too many ways to
// tell, so the request is tried without them. Some answer with a server error, but then they say so.
func (a *asker) refusesImages(err error) bool {
	failure, failed := errors.AsType[*llm.Error](err)
	return failed && (failure.Code == llm.CodeRejected ||
		failure.Code == llm.CodeProviderError && a.route.Model.TakesImages == provider.Unknown && strings.Contains(strings.ToLower(failure.Message), "image"))
}

// cutFiles lowers the allowance after an overflow: to the window that the provider named, or else to a third.
func (a *asker) cutFiles(p past, overflow error) {
	a.allowance.Tokens = p.files.tokens() / 3
	if failure, failed := errors.AsType[*llm.Error](overflow); failed {
		if room := failure.StatedWindow()*compactAt/100 - p.words(); room > 0 && room < p.files.tokens()*9/10 {
			a.allowance.Tokens = room
		}
	}
}

// fileNotes say what the model did not see of the files that were in its past before this reply compacted it.
func fileNotes(before, sent past) []string {
	var notes []string
	if sent.allowance != nil {
		notes = sent.files.notes(sent.messages, sent.allowance.NoImages)
	}
	summarised := filesOf(before.messages[:len(before.messages)-len(sent.messages)]...)
	return noted(notes, "From here on the model has the summary in place of %s. Attach a file again for it to read.", summarised)
}
