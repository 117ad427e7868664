package usage

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/csvcell"
	"glassbox/internal/ledger"
	"glassbox/views/usageview"
)

// daysAtOnce bounds what an export holds in memory. Between reads it holds no connection.
const daysAtOnce = 7

const heading = "day,user,token_id,token_name,provider,model,category,source,requests,errors," +
	"known_cost_usd,unknown_cost_requests,estimated_cost_usd,estimated_requests," +
	"input_tokens,output_tokens,cached_tokens,unknown_token_requests,mean_first_token_ms,first_token_requests\n"

var errBrokeOff = errors.New("the export broke off")

func (h Handlers) export(c *fiber.Ctx) error {
	page, err := h.read(c)
	if err != nil {
		return err
	}
	of := page.Selection
	file := &exportFile{Handlers: h, rest: of}
	file.ready.WriteString(heading)
	if err := file.fill(c.UserContext()); err != nil {
		return err
	}
	c.Attachment("usage-" + of.From.Format(time.DateOnly) + "-to-" + of.To.Format(time.DateOnly) + ".csv")
	c.Set(fiber.HeaderContentType, "text/csv; charset=utf-8")
	return c.SendStream(file)
}

// exportFile reads a selection as CSV. An error breaks the connection, so that half a file never looks whole.
type exportFile struct {
	Handlers
	rest  ledger.Selection
	ready bytes.Buffer
}

func (f *exportFile) Read(p []byte) (int, error) {
	for f.ready.Len() == 0 {
		if f.rest.From.After(f.rest.To) {
			return 0, io.EOF
		}
		if err := f.fill(context.Background()); err != nil {
			f.Log.Error("a usage export failed", "error", err)
			return 0, errBrokeOff
		}
	}
	return f.ready.Read(p)
}

func (f *exportFile) fill(ctx context.Context) error {
	next := f.rest
	if next.Days() > daysAtOnce {
		next.To = next.From.AddDate(0, 0, daysAtOnce-1)
	}
	f.rest.From = next.To.AddDate(0, 0, 1)
	details, err := f.Store.UsageDetails(ctx, next)
	if err != nil {
		return err
	}
	records := make([][]string, len(details))
	for i, detail := range details {
		records[i] = record(detail)
	}
	return csv.NewWriter(&f.ready).WriteAll(records)
}

// record leaves a figure empty where it is unknown.
func record(d ledger.Detail) []string {
	whole := func(n int64) string { return strconv.FormatInt(n, 10) }
	unless := func(unknown bool, figure string) string {
		if unknown {
			return ""
		}
		return figure
	}
	source := "gateway"
	if d.Direct {
		source = usageview.DirectLabel
	}
	return []string{
		d.Day, asText(d.Email), d.TokenID, asText(d.TokenName), asText(d.Provider), asText(d.Model), asText(d.Category), source, whole(d.Requests), whole(d.Errors),
		unless(d.CostUnknown(), d.Cost.String()), whole(d.Unknown), unless(d.Estimated == 0, d.Estimate.String()), whole(d.Estimated),
		unless(d.TokensUnknown(), whole(d.Input)), unless(d.TokensUnknown(), whole(d.Output)), unless(d.TokensUnknown(), whole(d.Cached)), whole(d.Uncounted),
		unless(d.FirstTokens == 0, whole(d.FirstToken().Milliseconds())), whole(d.FirstTokens),
	}
}

func asText(cell string) string {
	return csvcell.Disarm(cell, ',', func(string) bool { return false })
}
