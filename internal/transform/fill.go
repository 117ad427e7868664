package transform

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"glassbox/db"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
	"glassbox/internal/transform/workbook"
)

const (
	fillName        = "fill_column"
	fillDescription = "Fill a column for every data row of a sheet, however many, by having a model answer a prompt for each row. " +
		"It sees only the prompt and the row's input cells. The column is added if it is new. " +
		"Rows whose cell has a value are left alone unless overwrite is true, so calling again tries only the rows that are still empty."
	fillSchema = `{"type":"object","required":["column","prompt"],"additionalProperties":false,"properties":{` +
		`"sheet":{"type":"string","description":"By default the first."},` +
		`"column":{"type":"string","description":"The header of the column to fill."},` +
		`"prompt":{"type":"string","description":"What to work out for one row. {{Header}} stands for that row's cell in a column."},` +
		`"inputs":{"type":"array","items":{"type":"string"},"description":"Headers of columns to show, besides those in the prompt."},` +
		`"type":{"type":"string","enum":["text","number"],"description":"By default text."},` +
		`"choices":{"type":"array","items":{"type":"string"},"description":"The only values allowed, for sorting rows into classes."},` +
		`"overwrite":{"type":"boolean"}}}`

	// maxNamedRows is how many of the rows that failed are named.
	maxNamedRows = 20
)

var placeholder = regexp.MustCompile(`\{\{([^{}]+)\}\}`)

func fillTool() tools.Tool {
	return tools.Tool{Key: "workbook/" + fillName, Name: fillName, Label: "Fill a column", Description: fillDescription, Schema: json.RawMessage(fillSchema), Harmless: true}
}

// fillOrder is a call's arguments.
type fillOrder struct {
	Sheet, Column, Prompt, Type string
	Inputs, Choices             []string
	Overwrite                   bool
}

// fill is an order that has been checked against the workbook.
type fill struct {
	fillOrder
	sheet  *workbook.Sheet
	column workbook.Column
	// inputs are under the names that the order gave them.
	inputs map[string]workbook.ColumnID
	// rows are those to fill. The others have a value that is kept, or no input.
	rows        []workbook.RowID
	kept, blank int
	answers     map[workbook.RowID]string
	answerBytes int
}

// prepareFill adds the column if it is new. If it fails it has changed nothing.
func prepareFill(book *workbook.Workbook, arguments []byte) (_ *fill, err error) {
	f := &fill{inputs: map[string]workbook.ColumnID{}, answers: map[workbook.RowID]string{}}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&f.fillOrder); {
	case err != nil:
		return nil, problem.New(problem.BadRequest, "The arguments do not fit the schema: %v.", err)
	case strings.TrimSpace(f.Column) == "" || strings.TrimSpace(f.Prompt) == "":
		return nil, problem.New(problem.BadRequest, "Give both column and prompt.")
	case f.Type != "" && f.Type != "text" && f.Type != "number":
		return nil, problem.New(problem.BadRequest, "The type must be text or number.")
	}
	if f.sheet, err = book.Sheet(f.Sheet); err != nil {
		return nil, err
	} else if err := f.findInputs(); err != nil {
		return nil, err
	} else if err := f.findColumn(); err != nil {
		return nil, err
	}
	if f.findRows(); f.Overwrite {
		err = f.rehearse(book)
	}
	return f, err
}

func (f *fill) findInputs() error {
	names := slices.Clone(f.Inputs)
	for _, match := range placeholder.FindAllStringSubmatch(f.Prompt, -1) {
		names = append(names, strings.TrimSpace(match[1]))
	}
	if len(names) == 0 {
		return problem.New(problem.BadRequest, "Name the columns that the answer depends on: as {{Header}} in the prompt, or in inputs.")
	}
	for _, name := range names {
		column, err := f.sheet.Column(name)
		if err != nil {
			return err
		} else if err := f.sheet.CheckCalculated(column); err != nil {
			return err
		}
		f.inputs[name] = column.ID
	}
	return nil
}

func (f *fill) findColumn() (err error) {
	named := func(c workbook.Column) bool { return strings.EqualFold(c.Name, strings.TrimSpace(f.Column)) }
	if f.column, err = f.sheet.Column(f.Column); err != nil && !slices.ContainsFunc(f.sheet.Columns(), named) {
		f.column, err = f.sheet.AddColumn(f.Column, "")
	}
	return err
}

// rehearse finds cells that cannot be overwritten, before their answers are paid for.
func (f *fill) rehearse(book *workbook.Workbook) error {
	sheet, err := book.Clone().Sheet(f.sheet.Name())
	if err != nil {
		return err
	}
	edits := make([]workbook.Edit, len(f.rows))
	for i, row := range f.rows {
		edits[i] = workbook.Edit{Row: row, Column: f.column.ID}
	}
	return sheet.Write(edits)
}

func (f *fill) findRows() {
	inputs := slices.Collect(maps.Values(f.inputs))
	for _, row := range f.sheet.Rows() {
		holds := func(column workbook.ColumnID) bool { return strings.TrimSpace(f.sheet.Text(row, column)) != "" }
		switch {
		case !f.Overwrite && holds(f.column.ID):
			f.kept++
		case !slices.ContainsFunc(inputs, holds):
			f.blank++
		default:
			f.rows = append(f.rows, row)
		}
	}
}

func (f *fill) accept(batch agent.Answers) {
	for i, row := range batch.Rows {
		f.answers[workbook.RowID(row)] = batch.Values[i]
		f.answerBytes += len(batch.Values[i])
	}
}

// valueOf is the cell for an answer.
func (f *fill) valueOf(answer string) (workbook.Value, error) {
	if answer == "" {
		return workbook.Value{}, nil
	} else if f.Type == "number" {
		return workbook.ParseValue(json.RawMessage(answer))
	}
	return workbook.Text(answer), nil
}

// write puts the answers in the sheet. Until then every row is read as it was, also where the column is its own input.
func (f *fill) write() error {
	edits := make([]workbook.Edit, 0, len(f.answers))
	for _, row := range f.rows {
		if answer, answered := f.answers[row]; answered {
			value, err := f.valueOf(answer)
			if err != nil {
				return err
			}
			edits = append(edits, workbook.Edit{Row: row, Column: f.column.ID, Value: value})
		}
	}
	return f.sheet.Write(edits)
}

// fill is the tool. It takes up the fill that was cut off, if there is one.
func (x *session) fill(ctx context.Context, arguments json.RawMessage, progress func(string)) (tools.Result, error) {
	f, err := prepareFill(x.book, arguments)
	if err != nil {
		return tools.Result{Text: problem.From(err).Message, Failed: true}, nil
	}
	call := agent.Call{N: len(x.journal), Tool: fillName, Arguments: string(arguments), Subject: fmt.Sprint(f.sheet.Name(), "/", f.column.ID)}
	if cut := x.cutOff(); cut != nil {
		call.N = cut.N
		if err := db.Persist(ctx, func() error { return x.Store.Answers(ctx, x.run.ID, call.N, f.accept) }); err != nil {
			return tools.Result{}, err
		}
	}
	if err := x.record(ctx, call, &agent.Progress{Column: chat.Clean(f.column.Label()), Done: len(f.answers), Total: len(f.rows)}); err != nil {
		return tools.Result{}, err
	}
	failed, err := newFiller(x, f, call.N, progress).run(ctx)
	if err != nil {
		return tools.Result{}, err
	} else if err := x.apply(f); err != nil {
		return tools.Result{}, err
	}
	call.Finished, call.Warning = true, f.warning(failed)
	call.Result = strings.TrimSpace(f.summary() + " " + call.Warning)
	return tools.Result{Text: call.Result, Failed: len(failed) > 0 && len(f.answers) == 0}, x.record(ctx, call, nil)
}

// refill applies a finished fill from its stored answers.
func (x *session) refill(ctx context.Context, call agent.Call) error {
	f, err := prepareFill(x.book, []byte(call.Arguments))
	if err != nil {
		return err
	} else if err := x.Store.Answers(ctx, x.run.ID, call.N, f.accept); err != nil {
		return err
	}
	return x.apply(f)
}

// apply writes a finished fill, and counts its rows for a trial's estimate.
func (x *session) apply(f *fill) error {
	rows := float64(len(f.rows))
	x.filled += rows
	x.filledWhole += rows * max(1, x.run.SheetScales[f.sheet.Name()])
	return f.write()
}

func (f *fill) summary() string {
	text := fmt.Sprintf("Filled %s of %q in the sheet %q.", counted(len(f.answers), "row"), f.column.Label(), f.sheet.Name())
	empty := 0
	for _, answer := range f.answers {
		if answer == "" {
			empty++
		}
	}
	if empty > 0 {
		text += fmt.Sprintf(" For %s the answer was that there is no value.", counted(empty, "row"))
	}
	if f.kept > 0 {
		text += fmt.Sprintf(" Left %s that had a value; overwrite would replace it.", counted(f.kept, "row"))
	}
	if f.blank > 0 {
		text += fmt.Sprintf(" Left %s with no input.", counted(f.blank, "row"))
	}
	return text
}

// warning names the first rows that failed, given why each did.
func (f *fill) warning(failed map[workbook.RowID]string) string {
	var numbers []string
	var reason string
	for _, row := range f.rows {
		if why, found := failed[row]; found && len(numbers) < maxNamedRows {
			if numbers = append(numbers, fmt.Sprint(f.sheet.RowNumber(row))); reason == "" {
				reason = why
			}
		}
	}
	if len(numbers) == 0 {
		return ""
	} else if len(failed) > len(numbers) {
		numbers = append(numbers, "…")
	}
	return fmt.Sprintf("In the sheet %q, %q could not be filled for %s, left unchanged (numbered as at the time: %s). The first failed so: %s",
		f.sheet.Name(), f.column.Label(), counted(len(failed), "row"), strings.Join(numbers, ", "), reason)
}
