package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"glassbox/db"
	"glassbox/handlers/web"
	"glassbox/internal/scripted"
	"glassbox/views/ui"
)

const (
	transformAbout = "an XLSX file of eight columns through an agent's pages: upload, fill, gate, sort, download"

	fewRows, manyRows = 10_000, 100_000
	// runMemoryTarget is in MB of 1,000,000 bytes.
	runMemoryTarget = 500
	// growthTarget is how much longer a row may take in the large run than in the small one.
	growthTarget = 1.3
	runPatience  = 5 * time.Minute
)

func transformScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := httptest.NewServer(scripted.New(orderClerk))
	defer provider.Close()
	var times, cpus []float64
	for _, size := range []int{fewRows, manyRows} {
		// An instance for each, since a process's peak memory never falls.
		err := withInstance(ctx, opts, provider.URL, func(g *instance) error {
			took, cpu, err := g.timeRun(ctx, size)
			if err != nil {
				return err
			}
			peak, err := peakMegabytes(g.pid())
			name := fmt.Sprint(size/1000, ",000 rows, ")
			times, cpus = append(times, took.Seconds()/float64(size)), append(cpus, cpu.Seconds()/float64(size))
			rows = append(rows, figure(name+"time", took.Seconds(), "s"), figure(name+"Glassbox's CPU", cpu.Seconds(), "s"),
				figure(name+"peak memory", peak, "MB").atMost(runMemoryTarget))
			return err
		})
		if err != nil {
			return rows, err
		}
	}
	// The small run's time is partly the wait for its jobs, which would hide growth. Its CPU is not.
	return append(rows,
		figure("Time for a row, large run to small", times[1]/times[0], "times").atMost(growthTarget),
		figure("CPU for a row, large run to small", cpus[1]/cpus[0], "times").atMost(growthTarget)), nil
}

// orderClerk answers at once, so that the time is Glassbox's.
func orderClerk(r scripted.Request) scripted.Reply {
	switch rows := r.FillRows(); {
	case rows != nil:
		return scripted.Fill(rows, func(row scripted.FillRow) string { return labelOf(row.Cells["Order"]) })
	case len(r.Messages) > 2:
		return scripted.Say("Done.")
	case strings.HasPrefix(r.Last(), "Step 1"):
		return scripted.Stream(scripted.ToolCall("a", "fill_column", `{"column":"Label","prompt":"Label {{Order}} by {{Remark}}"}`))
	}
	return scripted.Stream(scripted.ToolCall("b", "sort_rows", `{"by":[{"column":"Order","descending":true}]}`))
}

func labelOf(order string) string { return "The label of order " + order }

func orderNumber(n int) string { return fmt.Sprintf("%08d", n) }

// timeRun measures from the start of the upload to the end of the download, and then checks every row of that.
func (g *instance) timeRun(ctx context.Context, size int) (took, cpu time.Duration, err error) {
	file, err := madeUpOrders(size)
	if err != nil {
		return 0, 0, err
	}
	person, err := g.agentOwner(ctx)
	if err != nil {
		return 0, 0, err
	}
	var result []byte
	err = g.withDatabase(ctx, func(pool *db.DB) error {
		before, beforeErr := processCPU(g.pid())
		start := time.Now()
		result, err = person.run(ctx, pool, file)
		after, afterErr := processCPU(g.pid())
		took, cpu = time.Since(start), after-before
		return errors.Join(err, beforeErr, afterErr)
	})
	if err != nil {
		return 0, 0, err
	}
	return took, cpu, checkOrders(result, size)
}

// agentOwner is someone who is signed in, at the page of their agent.
type agentOwner struct {
	client           *http.Client
	site, csrf, page string
}

func (g *instance) agentOwner(ctx context.Context) (_ agentOwner, err error) {
	person := agentOwner{site: g.url}
	if person.client, err = g.signIn(ctx, email); err != nil {
		return person, err
	}
	form, err := download(ctx, person.client, g.url+"/agents/new", "identity")
	if err != nil {
		return person, err
	}
	for input := range elements(form.text) {
		if attribute(input, "name") == ui.CSRFField {
			person.csrf = attribute(input, "value")
		}
	}
	id, err := person.submit(ctx, "/agents/new", url.Values{"name": {"Clerk"}, "prompt_1": {"Label the orders."}, "gate_1": {"on"}, "prompt_2": {"Sort them."}})
	person.page = "/agents/" + id
	return person, err
}

func (p agentOwner) submit(ctx context.Context, route string, fields url.Values) (string, error) {
	return p.post(ctx, route, "application/x-www-form-urlencoded", fields.Encode())
}

// post returns the id of the page that the answer leads to.
func (p agentOwner) post(ctx context.Context, route, mediaType, body string) (string, error) {
	header := http.Header{"Content-Type": {mediaType}}
	header.Set(web.CSRFHeader, p.csrf)
	response, err := fetch(ctx, p.client, http.MethodPost, p.site+route, header, body)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return path.Base(response.Request.URL.Path), errors.Join(err, response.Body.Close())
}

// run opens each page that a person would, and returns the download.
func (p agentOwner) run(ctx context.Context, pool *db.DB, workbook []byte) ([]byte, error) {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", "orders.xlsx") // A strings.Builder takes everything.
	_, _ = part.Write(workbook)
	_ = form.Close()
	id, err := p.post(ctx, p.page+"/runs", form.FormDataContentType(), body.String())
	if err != nil {
		return nil, err
	}
	route := "/runs/" + id
	for _, stage := range []struct {
		action, until string
		fields        url.Values
	}{{"/start", "review", nil}, {"", "done", url.Values{"version": {"1"}, "verdict": {"approved"}}}} {
		if _, err := p.submit(ctx, route+stage.action, stage.fields); err != nil {
			return nil, err
		} else if err := awaitRun(ctx, pool, id, stage.until); err != nil {
			return nil, err
		} else if _, err := download(ctx, p.client, p.site+route, "identity"); err != nil {
			return nil, err
		}
	}
	result, err := download(ctx, p.client, p.site+route+"/versions/2/download?format=xlsx", "identity")
	return []byte(result.text), err
}

func awaitRun(ctx context.Context, pool *db.DB, id, want string) error {
	ctx, cancel := context.WithTimeout(ctx, runPatience)
	defer cancel()
	for ; ; time.Sleep(50 * time.Millisecond) {
		var state, reason string
		if err := pool.QueryRowContext(ctx, `SELECT state, reason FROM runs WHERE id = $1`, id).Scan(&state, &reason); err != nil || state == want {
			return err
		} else if state != "queued" && state != "running" {
			return fmt.Errorf("the run is %s, not %s: %s", state, want, reason)
		}
	}
}

// madeUpOrders has ids with leading zeros, dates, numbers, a formula and text that never repeats.
func madeUpOrders(size int) (_ []byte, err error) {
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	sheet, err := book.NewStreamWriter("Sheet1")
	if err != nil {
		return nil, err
	}
	err = sheet.SetRow("A1", []any{"Order", "Customer", "City", "Date", "Count", "Price", "Total", "Remark"})
	for n := 1; n <= size && err == nil; n++ {
		count, price := 1+n%7, float64(100+n*37%9900)/100
		err = sheet.SetRow(fmt.Sprint("A", n+1), []any{
			orderNumber(n), fmt.Sprint("Customer ", n*7919%20_000), fmt.Sprint("City ", n%300), time.Date(2024, 1, 1+n%700, 0, 0, 0, 0, time.UTC), count, price,
			excelize.Cell{Formula: fmt.Sprintf("E%d*F%[1]d", n+1), Value: float64(count) * price},
			fmt.Sprintf("Parcel %x should be left with the neighbour at number %d, if nobody is in.", n*2654435761, n%200),
		})
	}
	if err = errors.Join(err, sheet.Flush()); err != nil {
		return nil, err
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

func checkOrders(file []byte, size int) (err error) {
	book, err := excelize.OpenReader(bytes.NewReader(file))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	rows, err := book.GetRows("Sheet1", excelize.Options{RawCellValue: true})
	if err != nil {
		return err
	} else if len(rows) != size+1 {
		return fmt.Errorf("the download has %d rows, not %d", len(rows), size+1)
	}
	for i, cells := range rows[1:] {
		if order := orderNumber(size - i); len(cells) != 9 || cells[0] != order || cells[8] != labelOf(order) {
			return fmt.Errorf("row %d of the download is %q", i+2, cells)
		}
	}
	return nil
}
