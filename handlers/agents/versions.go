package agents

import (
	"context"
	"math"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/agent"
	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook"
	"glassbox/views/agentview"
)

func (h Handlers) withVersion(next func(*fiber.Ctx, agent.Run, agent.Version) error) fiber.Handler {
	return h.withRun(func(c *fiber.Ctx, run agent.Run) error {
		number, err := c.ParamsInt("number")
		if err != nil || number < 0 || number >= len(run.Versions) {
			return problem.New(problem.NotFound, "This run has no such version.")
		}
		return next(c, run, run.Versions[number])
	})
}

func (h Handlers) showVersion(c *fiber.Ctx, run agent.Run, version agent.Version) error {
	v := agentview.Version{Run: run, Version: version}
	err := h.Runs.With(c.UserContext(), run, version.Number, func(book *workbook.Workbook) (err error) {
		v.Window, err = window(book, c.Query("sheet"), c.QueryInt("page"), c.QueryInt("columns"))
		return err
	})
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, agentview.VersionPage(web.Page(c, v.Title()), v))
}

func window(book *workbook.Workbook, sheetName string, rowPage, columnPage int) (*agentview.Window, error) {
	sheet, err := book.Sheet(sheetName)
	if err != nil {
		return nil, err
	}
	rows, columns := sheet.Rows(), sheet.Columns()
	w := &agentview.Window{
		RowSpan: agentview.SpanOf(rowPage, agentview.RowsPerPage, len(rows)), ColumnSpan: agentview.SpanOf(columnPage, agentview.ColumnsPerPage, len(columns)),
	}
	w.Sheet, w.Columns = sheet.Name(), columns[w.ColumnSpan.From():w.ColumnSpan.To()]
	for _, row := range rows[w.RowSpan.From():w.RowSpan.To()] {
		shown := workbook.PreviewRow{Number: sheet.RowNumber(row)}
		for _, column := range w.Columns {
			shown.Cells = append(shown.Cells, sheet.Text(row, column.ID))
		}
		w.Rows = append(w.Rows, shown)
	}
	for _, other := range book.Sheets() {
		w.Sheets = append(w.Sheets, other.Name())
	}
	return w, nil
}

func (h Handlers) showChanges(c *fiber.Ctx, run agent.Run, version agent.Version) (err error) {
	v := agentview.Version{Run: run, Version: version}
	if version.Step == 0 {
		return problem.New(problem.NotFound, "No step made the input, so it has no changes.")
	}
	if v.Changes, err = h.changes(c.UserContext(), run, version.Number, c.QueryInt("page")); err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, agentview.VersionPage(web.Page(c, "Changes: "+v.Title()), v))
}

// changes gives the last page for one that lies past it.
func (h Handlers) changes(ctx context.Context, run agent.Run, number, page int) (agentview.Changes, error) {
	asked := agentview.SpanOf(page, agentview.RowsPerPage, math.MaxInt32/2)
	diff, err := h.Runs.Diff(ctx, run, number, asked.From(), asked.Size)
	span := agentview.SpanOf(page, asked.Size, diff.Total)
	if err == nil && span.Page != asked.Page {
		diff, err = h.Runs.Diff(ctx, run, number, span.From(), span.Size)
	}
	return agentview.Changes{Diff: diff, Span: span}, err
}
