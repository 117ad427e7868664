package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"glassbox/db"
	"glassbox/internal/agent"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook"
	"glassbox/internal/turn"
)

const (
	batchesAtOnce = 4
	maxBatchRows  = 40
	// A request takes a third of the window, which leaves room for answers longer than their rows.
	maxBatchTokens = 6000
	assumedWindow  = 8192
	maxAnswerBytes = 4 << 20
	// maxFillBytes bounds the memory that one fill's answers take.
	maxFillBytes = 100 << 20
	triesAlone   = 2
	// hopelessAfter is how many rows in a row may fail before the rest are not paid for.
	hopelessAfter = 50
	beatEvery     = 500 * time.Millisecond
)

// filler gets a fill's answers from the model, and commits each batch.
type filler struct {
	*fill
	session *session
	// n is the fill's number in the journal.
	n        int
	system   string
	room     int
	progress func(string)
	// alone is held by a request that must have the budget to itself.
	alone sync.RWMutex

	mu sync.Mutex
	// next is the place of the first row that has not been handed out, and size how many a batch may have.
	next, size int
	failed     map[workbook.RowID]string
	// streak counts the rows that have failed since the last answer, past furthest, which is the last place that has one.
	streak, furthest int
	// halt keeps further requests from going out. Those under way still end, and are kept.
	halt   error
	status string
	// excused is until when silence is expected: a backoff, or a model's slow start.
	excused time.Time
}

func newFiller(x *session, f *fill, n int, progress func(string)) *filler {
	b := &filler{fill: f, session: x, n: n, progress: progress, size: maxBatchRows, failed: map[workbook.RowID]string{}, furthest: -1}
	b.system = withContext(f.instruction(), x.run.Agent) + "\n\nThe task:\n" + f.Prompt
	window := cmp.Or(x.models.Routes[0].Model.ContextWindow, assumedWindow)
	b.room = min(maxBatchTokens, (window-gateway.EstimateText(b.system))/3)
	for place, row := range f.rows {
		if _, answered := f.answers[row]; answered {
			b.furthest = place
		}
	}
	b.count()
	return b
}

// run returns why each row that has no answer failed. After an error the fill can be taken up again.
func (b *filler) run(ctx context.Context) (map[workbook.RowID]string, error) {
	var workers, beats sync.WaitGroup
	for range batchesAtOnce {
		workers.Go(func() {
			// A panic here would take the process with it.
			defer func() {
				if cause := recover(); cause != nil {
					_ = b.stop(fmt.Errorf("a fill panicked: %v", cause))
				}
			}()
			for batch := b.nextBatch(); len(batch) > 0; batch = b.nextBatch() {
				whole, err := b.settle(ctx, batch)
				_ = b.stop(err)
				b.resize(len(batch), whole)
			}
		})
	}
	ended := make(chan struct{})
	beats.Go(func() { b.beat(ended) })
	workers.Wait()
	close(ended)
	beats.Wait()
	return b.failed, b.halt
}

func (b *filler) nextBatch() (batch []question) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.halt == nil && b.answerBytes > maxFillBytes {
		b.halt = problem.New(problem.TooLarge, "The values for %q have passed the limit of 100 MB. Have the step ask for shorter ones, or split the file.", b.column.Label())
	}
	for tokens := 0; b.halt == nil && b.next < len(b.rows) && len(batch) < b.size; b.next++ {
		if _, answered := b.answers[b.rows[b.next]]; answered {
			continue
		}
		q := b.question(b.next)
		if tokens += gateway.EstimateText(q.line); tokens > b.room && len(batch) > 0 {
			break
		}
		batch = append(batch, q)
	}
	return batch
}

// resize finds the size that the model manages, so that not every batch is paid for twice.
func (b *filler) resize(rows int, whole bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if whole {
		b.size = min(maxBatchRows, b.size+1)
	} else {
		b.size = max(1, min(b.size, rows/2))
	}
}

// stop notes the first error, and returns that.
func (b *filler) stop(err error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.halt = cmp.Or(b.halt, err)
	return b.halt
}

// settle gets and stores a batch's answers, in halves where it must. It reports whether the batch went through whole.
func (b *filler) settle(ctx context.Context, batch []question) (whole bool, err error) {
	var miss setback
	for try := 0; try == 0 || len(batch) == 1 && try < triesAlone; try++ {
		var values []string
		if values, miss, err = b.ask(ctx, batch); err != nil {
			return false, err
		} else if values != nil {
			return true, b.keep(ctx, batch, values)
		}
	}
	if len(batch) == 1 && miss.fault != nil {
		return false, miss.fault
	} else if len(batch) == 1 {
		return false, b.giveUp(batch[0], miss.flaw)
	}
	if _, err = b.settle(ctx, batch[:len(batch)/2]); err == nil {
		_, err = b.settle(ctx, batch[len(batch)/2:])
	}
	return false, err
}

// setback is why a request gave no values, though a smaller one might: a flaw that may be a row's own, or a provider's fault.
type setback struct {
	flaw  string
	fault error
}

// ask makes one request. Its error is one that asking again would not mend.
func (b *filler) ask(ctx context.Context, batch []question) ([]string, setback, error) {
	var halt error
	if b.session.Runner.Draining() {
		halt = turn.ErrShutdown
	}
	if err := b.stop(halt); err != nil {
		return nil, setback{}, err
	}
	text, answer, err := b.request(ctx, batch, b.alone.RLocker())
	failure, failed := errors.AsType[*llm.Error](err)
	if failed && failure.Code == llm.CodeBudget {
		// The other batches' reservations may be all that stood in the way.
		text, answer, err = b.request(ctx, batch, &b.alone)
		failure, failed = errors.AsType[*llm.Error](err)
	}
	switch {
	case failed && (failure.Code == llm.CodeOverflow || failure.Code == llm.CodeRejected):
		return nil, setback{flaw: failure.Message}, nil
	case failed && answer.Started:
		return nil, setback{fault: err}, nil
	case err != nil:
		return nil, setback{}, err
	case answer.Incomplete != "":
		return nil, setback{flaw: answer.Incomplete}, nil
	}
	values, flaw := b.read(text, batch)
	return values, setback{flaw: flaw}, nil
}

func (b *filler) request(ctx context.Context, batch []question, turns sync.Locker) (string, gateway.Answer, error) {
	turns.Lock()
	defer turns.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var lines, text strings.Builder
	for _, q := range batch {
		lines.WriteString(q.line)
	}
	run, model, received := b.session.run, b.session.models.Routes[0].Model, 0
	answer, err := b.session.Gateway.Ask(ctx, b.session.models, gateway.Call{
		UserID: run.OwnerID, ConversationID: run.ConversationID, Purpose: ledger.PurposeFill, Category: categoryOf(run.Agent),
		Messages: []llm.Message{{Role: "system", Text: b.system}, {Role: "user", Text: lines.String()}},
	}, gateway.Observer{
		Sending:  func() { b.excuse(model.FirstTokenAfter - model.StuckAfter) },
		Retry:    func(retry gateway.Retry) { b.excuse(retry.Backoff) },
		Failover: func(f gateway.Failover) { model = f.To.Model },
		Delta: func(delta llm.Delta) {
			b.excuse(0)
			if received += len(delta.Text) + len(delta.Reasoning); received > maxAnswerBytes {
				cancel()
			} else {
				text.WriteString(delta.Text)
			}
		},
	})
	if received > maxAnswerBytes {
		answer.Incomplete, err = "The model's answer reached the limit of 4 MB.", nil
	}
	return text.String(), answer, err
}

func (b *filler) keep(ctx context.Context, batch []question, values []string) error {
	answers := agent.Answers{Values: values}
	for _, q := range batch {
		answers.Rows = append(answers.Rows, int(q.row))
	}
	x := b.session
	if err := db.Persist(ctx, func() error {
		b.excuse(beatEvery)
		return x.Store.SaveAnswers(ctx, x.run.Claim(), b.n, answers)
	}); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accept(answers)
	b.streak, b.furthest = 0, max(b.furthest, batch[len(batch)-1].place)
	b.count()
	return nil
}

// giveUp does not count a row that earlier goes have passed: on resuming, all those that failed before come together.
func (b *filler) giveUp(q question, flaw string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failed[q.row] = flaw; q.place > b.furthest {
		b.streak++
	}
	if b.count(); b.streak < hopelessAfter {
		return nil
	}
	return &llm.Error{Code: llm.CodeProviderError, Retryable: true, Message: fmt.Sprintf(
		"The fill of %q was halted, since the model gave no usable answer for %d rows in a row. %s", b.column.Label(), hopelessAfter, flaw)}
}

func (b *filler) count() {
	b.status = fmt.Sprintf("%s of %s filled", grouped(len(b.answers)), counted(len(b.rows), "row"))
	if len(b.failed) > 0 {
		b.status += fmt.Sprintf(", %s failed", grouped(len(b.failed)))
	}
}

// excuse notes progress now, and for some time to come.
func (b *filler) excuse(wait time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if until := time.Now().Add(wait); until.After(b.excused) {
		b.excused = until
	}
}

// beat reports progress only while there is some, so that a fill whose model hangs is called stuck.
func (b *filler) beat(ended <-chan struct{}) {
	for last := (time.Time{}); ; {
		b.mu.Lock()
		status, alive := b.status, !b.excused.Before(last)
		b.mu.Unlock()
		if last = time.Now(); alive {
			b.progress(status)
		}
		select {
		case <-ended:
			return
		case <-time.After(beatEvery):
		}
	}
}
