package knowledge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"glassbox/db/knowledgedb"
	"glassbox/internal/corpus"
	"glassbox/internal/document"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/knowledge/chunk"
	"glassbox/internal/problem"
)

// chunksAtOnce is how many chunks one statement stores.
const chunksAtOnce = 500

// read turns a document's file into its text, or fails it.
func (x *indexing) read(ctx context.Context, task knowledgedb.Task) error {
	if err := x.store.StartReading(ctx, task); err != nil {
		return err
	}
	file, err := x.store.File(ctx, task.OwnerID, task.DocumentID)
	if err != nil {
		return err
	}
	read, err := x.reader.ReadWith(ctx, file.Name, file.Data, document.Options{MaxText: 3 * corpus.MaxFileBytes, Whole: true, Prose: true})
	switch {
	case problem.Is(err, problem.BadRequest), problem.Is(err, problem.TooLarge):
		return x.store.Fail(ctx, task, problem.From(err).Message)
	case err != nil:
		return err
	case read.Kind == document.Image:
		return x.store.Fail(ctx, task, file.Name+" is an image, and a knowledge base holds only text. Turn it into text with OCR first.")
	case !slices.ContainsFunc(read.Sections, func(s document.Section) bool { return strings.TrimSpace(s.Text) != "" }):
		return x.store.Fail(ctx, task, file.Name+" holds no text.")
	}
	reading := knowledgedb.Reading{MediaType: read.MediaType, Note: read.Note}
	for _, s := range read.Sections {
		reading.Sections = append(reading.Sections, knowledgedb.Section{Page: s.Page, Heading: s.Heading, Format: string(s.Format), Text: s.Text})
	}
	return x.store.SaveReading(ctx, task, reading)
}

// pieces are a document's chunks under one limit.
type pieces struct {
	maxTokens int
	chunks    []chunk.Chunk
}

// chunks are always made of the stored text, which their offsets refer to.
func (x *indexing) chunks(ctx context.Context, task knowledgedb.Task, maxTokens int) ([]chunk.Chunk, error) {
	if x.text == nil {
		sections, err := x.store.Sections(ctx, task)
		if err != nil {
			return nil, err
		}
		x.text = &document.Document{Kind: document.Text}
		for _, s := range sections {
			x.text.Sections = append(x.text.Sections, document.Section{Page: s.Page, Heading: s.Heading, Format: document.Format(s.Format), Text: s.Text})
		}
	}
	if x.pieces.maxTokens != maxTokens {
		x.pieces = pieces{maxTokens, chunk.Split(*x.text, maxTokens)}
	}
	return x.pieces.chunks, nil
}

// start gives the document an empty entry in an index, in place of any that it had.
func (x *indexing) start(ctx context.Context, task knowledgedb.Task, in knowledgedb.Placement, maxTokens int) error {
	chunks, err := x.chunks(ctx, task, maxTokens)
	if err != nil {
		return err
	}
	return x.store.StartEntry(ctx, task, in, maxTokens, len(chunks))
}

// split stores the document's next chunks in an index.
func (x *indexing) split(ctx context.Context, task knowledgedb.Task, in knowledgedb.Placement) error {
	entry := in.Entry
	if entry.ID == 0 {
		return x.start(ctx, task, in, in.Index.MaxTokens)
	}
	chunks, err := x.chunks(ctx, task, entry.MaxTokens)
	if err != nil {
		return err
	} else if len(chunks) != entry.Chunks {
		// Another version of Glassbox began it.
		return x.start(ctx, task, in, entry.MaxTokens)
	}
	var next []knowledgedb.Chunk
	for _, c := range chunks[entry.Stored:min(entry.Stored+chunksAtOnce, len(chunks))] {
		next = append(next, knowledgedb.Chunk{
			Section: c.Section, From: c.From, To: c.To, Page: c.Page, Heading: c.Heading, Lead: c.Context, Lexemes: lexemes(c.Input(*x.text)),
		})
	}
	if err := x.store.AddChunks(ctx, in, next); err != nil || entry.Stored+len(next) < entry.Chunks {
		return err
	}
	return x.store.MergeWords(ctx)
}

// embed stores the vectors of the document's next chunks, or has it wait.
func (x *indexing) embed(ctx context.Context, task knowledgedb.Task) error {
	if task.Trouble != "" {
		return x.wait(ctx, task, knowledgedb.Holdup{Reason: task.Trouble})
	}
	inputs, err := x.store.Inputs(ctx, task, min(x.batch, x.pace.batch(task.Working.Index.Model)))
	if err != nil || len(inputs) == 0 {
		return err
	}
	vectors, err := x.ask(ctx, task, inputs...)
	if refusal(err) {
		err = x.relent(ctx, task, len(inputs), failedWith(err, llm.CodeOverflow))
	} else if err == nil {
		err = x.keep(ctx, task, vectors, 0)
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		// A server's error may be this text's doing, and a budget this token's.
		general := !failedWith(err, llm.CodeProviderError, llm.CodeBudget)
		return x.wait(ctx, task, knowledgedb.Holdup{Reason: failure.Message, General: general, AtLeast: failure.RetryAfter})
	}
	entry := task.Working.Entry
	if err == nil && vectors != nil && entry.Embedded+len(vectors) < entry.Chunks && time.Since(x.began) > turnLength {
		return river.JobSnooze(0)
	}
	return err
}

// ask gives up on a model that stays silent. The gateway would wait for many minutes, with the document said to be indexing.
func (x *indexing) ask(ctx context.Context, task knowledgedb.Task, texts ...string) ([][]float32, error) {
	model := task.Working.Index.Model
	plan, err := x.embedder.plan(ctx, task.OwnerID, model)
	if err != nil {
		return nil, err
	}
	patience, began := max(plan.Routes[0].Model.StuckAfter, x.pace.leastPatience), time.Now()
	impatient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	vectors, err := x.embedder.embed(impatient, plan, gateway.Call{UserID: task.OwnerID, TokenID: task.TokenID}, texts...)
	switch {
	case err == nil && time.Since(began) < patience/4:
		x.pace.spared(model, len(texts))
	case err != nil && impatient.Err() != nil && ctx.Err() == nil:
		x.pace.missed(model, len(texts))
		// The rest is as long as the wait, which leaves the workers time to read other documents.
		err = &llm.Error{Code: llm.CodeTimeout, RetryAfter: patience, Message: fmt.Sprintf("%s gave no embeddings within %.0f s.", model, patience.Seconds())}
	}
	return vectors, err
}

// relent answers a refusal by asking for less: fewer chunks at once, then shorter chunks, and at last nothing for this one.
func (x *indexing) relent(ctx context.Context, task knowledgedb.Task, asked int, tooLong bool) error {
	if asked > 1 {
		x.batch = asked / 2
		return nil
	}
	// A model that refuses this too is at fault itself.
	probe, err := x.ask(ctx, task, "Hello")
	if err != nil {
		return err
	}
	x.batch = batchSize
	half := task.Working.Entry.MaxTokens / 2
	if half < narrowestChunk {
		clear(probe[0])
		return x.keep(ctx, task, probe, 1)
	}
	// The server takes less than the model's window, as llama.cpp does by default. Later documents need not find that out again.
	if tooLong {
		if err := x.store.Narrow(ctx, task.Working.Index.ID, half); err != nil {
			return err
		}
	}
	return x.start(ctx, task, task.Working, half)
}

// keep stores vectors even if the job has just been ended, since they are paid for.
func (x *indexing) keep(ctx context.Context, task knowledgedb.Task, vectors [][]float32, refused int) error {
	packed := make([][]byte, len(vectors))
	for i, vector := range vectors {
		packed[i] = pack(vector)
	}
	err := x.store.AddVectors(context.WithoutCancel(ctx), task, len(vectors[0]), packed, refused)
	switch index := task.Working.Index; {
	case !errors.Is(err, knowledgedb.ErrDimensions):
		return err
	case index.Serving && task.Working.Entry.Embedded == 0:
		return x.store.Outdate(ctx, task.BaseID, index.ID)
	}
	// To start again here could go on for ever, at a price.
	return &llm.Error{Code: llm.CodeUnable, Message: "The model " + task.Working.Index.Model + " gives vectors of more than one size."}
}

func (x *indexing) wait(ctx context.Context, task knowledgedb.Task, holdup knowledgedb.Holdup) error {
	pause, err := x.store.Wait(ctx, task, holdup)
	if err != nil {
		return err
	}
	return river.JobSnooze(pause)
}
