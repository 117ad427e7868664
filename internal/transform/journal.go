package transform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/transformdb"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/tools"
	"glassbox/internal/transform/sheettools"
)

const repeatedNotice = "This call was made before the interruption, so it was not applied again. If you do mean to apply it twice, make it once more. It gave: "

// change is a call that may change the workbook. An error says that the step cannot go on.
type change func(ctx context.Context, arguments json.RawMessage, progress func(string)) (tools.Result, error)

// tools are the workbook's. Each change is in the journal before the model hears of it.
func (x *session) tools() (offered []tools.Tool) {
	for _, tool := range sheettools.For(x.book) {
		if tool.Changes {
			tool.Run = x.guarded(tool.Name, x.journaled(tool.Tool))
		}
		offered = append(offered, tool.Tool)
	}
	fill := fillTool()
	fill.Run = x.guarded(fill.Name, x.fill)
	return append(offered, fill)
}

func (x *session) journaled(tool tools.Tool) change {
	return func(ctx context.Context, arguments json.RawMessage, progress func(string)) (tools.Result, error) {
		result := tool.Run(ctx, arguments, progress)
		if result.Failed {
			return result, nil
		}
		return result, x.record(ctx, agent.Call{N: len(x.journal), Tool: tool.Name, Arguments: string(arguments), Finished: true, Result: result.Text}, nil)
	}
}

// guarded keeps a change from being applied twice, and ends the turn if the workbook and the journal may have come apart.
func (x *session) guarded(name string, apply change) func(context.Context, json.RawMessage, func(string)) tools.Result {
	return func(ctx context.Context, arguments json.RawMessage, progress func(string)) (result tools.Result) {
		if ctx.Err() != nil {
			return tools.Result{Failed: true}
		}
		if i := slices.IndexFunc(x.earlier, func(call agent.Call) bool { return call.Tool == name && sameJSON(call.Arguments, string(arguments)) }); i >= 0 {
			result.Text = repeatedNotice + x.earlier[i].Result
			x.earlier = slices.Delete(x.earlier, i, i+1)
			return result
		}
		err := errors.New("a workbook tool panicked")
		defer func() {
			if errors.Is(err, transformdb.ErrFenced) {
				err = chatdb.ErrFenced
			}
			if err != nil {
				x.abandon(err)
				<-ctx.Done()
			}
		}()
		result, err = apply(ctx, arguments, progress)
		return result
	}
}

func sameJSON(a, b string) bool {
	var left, right any
	return json.Unmarshal([]byte(a), &left) == nil && json.Unmarshal([]byte(b), &right) == nil && reflect.DeepEqual(left, right)
}

// record commits a call as the journal's last.
func (x *session) record(ctx context.Context, call agent.Call, progress *agent.Progress) error {
	call.Result, call.Subject, call.Warning = chat.Clean(call.Result), chat.Clean(call.Subject), chat.Clean(call.Warning)
	x.journal = append(x.journal[:call.N], call)
	return db.Persist(ctx, func() error { return x.Store.Record(ctx, x.run.Claim(), call, progress) })
}

// cutOff is the fill that had begun and not ended, if there is one. It has not changed the workbook.
func (x *session) cutOff() *agent.Call {
	if last := len(x.journal) - 1; last >= 0 && !x.journal[last].Finished {
		return new(x.journal[last])
	}
	return nil
}

// replay reads the journal, and applies its finished calls without asking any model.
func (x *session) replay(ctx context.Context) (err error) {
	if x.journal, err = x.Store.Journal(ctx, x.run.ID); err != nil {
		return err
	}
	offered := sheettools.For(x.book)
	for _, call := range x.journal {
		i := slices.IndexFunc(offered, func(tool sheettools.Tool) bool { return tool.Name == call.Tool })
		switch {
		case !call.Finished:
		case call.Tool == fillName:
			if err := x.refill(ctx, call); err != nil {
				return err
			}
		case i < 0 || offered[i].Run(ctx, json.RawMessage(call.Arguments), func(string) {}).Failed:
			return fmt.Errorf("call %d of the journal, of %s, could not be applied again", call.N, call.Tool)
		}
	}
	return nil
}
