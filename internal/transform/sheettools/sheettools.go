// Package sheettools is the built-in tools with which a model reads and changes a workbook.
package sheettools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"

	"glassbox/internal/problem"
	"glassbox/internal/tools"
	"glassbox/internal/transform/workbook"
)

// Tool is a tool over one workbook.
type Tool struct {
	tools.Tool
	// Changes says that a call that succeeds may change the workbook. One that fails never does.
	Changes bool
}

// definition is a tool before it has a workbook.
type definition struct {
	name, label, description string
	schema                   schema
	readsOnly                bool
	run                      runner
}

type runner func(book *workbook.Workbook, arguments json.RawMessage) (string, error)

// For makes the tools, which change book in place, one call at a time.
// The same calls in the same order on the same version give the same workbook and the same results.
func For(book *workbook.Workbook) []Tool {
	var turn sync.Mutex
	var made []Tool
	for _, d := range []definition{
		readRange(), writeCells(), appendRows(), addColumn(), dropColumns(), renameColumn(), filterRows(), sortRows(), removeDuplicates(), addSheet(),
	} {
		// It is maps, lists and strings, so it encodes.
		encoded, _ := json.Marshal(d.schema)
		made = append(made, Tool{Changes: !d.readsOnly, Tool: tools.Tool{
			Key: "workbook/" + d.name, Name: d.name, Label: d.label, Description: d.description, Schema: encoded, Harmless: true,
			Run: func(_ context.Context, arguments json.RawMessage, _ func(string)) tools.Result {
				turn.Lock()
				defer turn.Unlock()
				return d.call(book, arguments)
			},
		}})
	}
	return made
}

func (d definition) call(book *workbook.Workbook, arguments json.RawMessage) tools.Result {
	uncalculated := book.Uncalculated()
	text, err := d.run(book, arguments)
	switch {
	case err != nil && d.readsOnly:
		return tools.Result{Text: problem.From(err).Message, Failed: true}
	case err != nil:
		return tools.Result{Text: problem.From(err).Message + " Nothing was changed.", Failed: true}
	}
	if more := book.Uncalculated() - uncalculated; more > 0 {
		text += " The results of " + workbook.Count(more, "formula") + " are now unknown, until the download is opened."
	}
	return tools.Result{Text: text}
}

// sheetArgument is part of every tool's arguments that works on one sheet.
type sheetArgument struct {
	Sheet string `json:"sheet"`
}

func (a sheetArgument) sheetName() string { return a.Sheet }

// onSheet makes a runner of a function that takes a sheet and typed arguments.
func onSheet[A interface{ sheetName() string }](run func(*workbook.Sheet, A) (string, error)) runner {
	return func(book *workbook.Workbook, data json.RawMessage) (string, error) {
		var arguments A
		if err := decode(data, &arguments); err != nil {
			return "", err
		}
		sheet, err := book.Sheet(arguments.sheetName())
		if err != nil {
			return "", err
		}
		return run(sheet, arguments)
	}
}

// decode refuses an argument that it doesn't know: a misspelt one would change what the call does.
func decode(data json.RawMessage, arguments any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if !json.Valid(data) {
		return invalid("The arguments are not valid JSON.")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(arguments)
	if err == nil || problem.Is(err, problem.BadRequest) {
		return err
	}
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !isMismatch:
		return invalid("The tool has no argument %.60s. Use the names in its schema.", strings.TrimPrefix(err.Error(), "json: unknown field "))
	case mismatch.Field == "":
		return invalid("The arguments must be a JSON object.")
	}
	wanted := map[reflect.Kind]string{reflect.String: "a string", reflect.Int: "a whole number", reflect.Bool: "true or false", reflect.Slice: "an array", reflect.Struct: "an object"}
	return invalid("In %s, give %s in place of the %.30s.", mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:], wanted[mismatch.Type.Kind()], mismatch.Value)
}

func invalid(format string, args ...any) error {
	return problem.New(problem.BadRequest, format, args...)
}
