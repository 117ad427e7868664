package document

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// pdfMemoryPages is 512 MB, in WebAssembly's pages of 64 KB.
const pdfMemoryPages = 8192

// pdfEngine runs PDFium as WebAssembly for one file at a time. Each file gets a sandbox of its own,
// with no file system. Only the compiled code is shared, and it is let go when no PDF has come for a while.
type pdfEngine struct {
	idleAfter time.Duration
	// turn holds a token while the engine is in use, and guards the fields below.
	turn     chan struct{}
	compiled wazero.CompilationCache
	idle     *time.Timer
}

func newPDFEngine() *pdfEngine {
	return &pdfEngine{idleAfter: 30 * time.Second, turn: make(chan struct{}, 1)}
}

// run waits for its turn and calls read, which is stopped when ctx ends or limit passes.
func (e *pdfEngine) run(ctx context.Context, limit time.Duration, read func(pdfium.Pdfium) (Document, error)) (Document, error) {
	select {
	case e.turn <- struct{}{}:
	case <-ctx.Done():
		return Document{}, ctx.Err()
	}
	var doc Document
	done := make(chan error, 1)
	// Compiling can't be interrupted, so the caller may leave while it goes on.
	go func() {
		var err error
		doc, err = e.inSandbox(ctx, limit, read)
		e.unloadWhenIdle()
		<-e.turn
		done <- err
	}()
	select {
	case err := <-done:
		return doc, err
	case <-ctx.Done():
		return Document{}, ctx.Err()
	}
}

func (e *pdfEngine) inSandbox(ctx context.Context, limit time.Duration, read func(pdfium.Pdfium) (Document, error)) (Document, error) {
	if e.compiled == nil {
		e.compiled = wazero.NewCompilationCache()
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	pool, err := webassembly.Init(webassembly.Config{
		Context:  ctx,
		MaxTotal: 1,
		// The default would mount the host's whole file system.
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(e.compiled).
			WithMemoryLimitPages(pdfMemoryPages).
			WithCloseOnContextDone(true),
	})
	if err != nil {
		return Document{}, fmt.Errorf("load PDFium: %w", err)
	}
	defer func() { _ = pool.Close() }()
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return Document{}, fmt.Errorf("start PDFium: %w", err)
	}

	defer time.AfterFunc(limit, func() { stop(errTooSlow) }).Stop()
	doc, err := read(instance)
	if ctx.Err() != nil {
		return Document{}, context.Cause(ctx)
	}
	return doc, err
}

func (e *pdfEngine) unloadWhenIdle() {
	var timer *time.Timer
	timer = time.AfterFunc(e.idleAfter, func() {
		e.turn <- struct{}{}
		defer func() { <-e.turn }()
		if e.idle != timer {
			return // Another PDF has come since.
		}
		_ = e.compiled.Close(context.Background())
		e.compiled = nil
		// An idle process collects rarely, and would keep the compiler's garbage for minutes.
		debug.FreeOSMemory()
	})
	e.idle = timer
}
