package api

import (
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/shopspring/decimal"

	"glassbox/db/gatewaydb"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/ledger"
)

// ledgerRow has null for what is unknown.
type ledgerRow struct {
	ID               string           `json:"id"`
	At               time.Time        `json:"at"`
	User             chat.Optional    `json:"user"`
	SessionID        chat.Optional    `json:"session_id"`
	MessageID        chat.Optional    `json:"message_id"`
	Purpose          string           `json:"purpose"`
	Category         chat.Optional    `json:"task_category"`
	Provider         string           `json:"provider"`
	Model            string           `json:"model"`
	Status           ledger.Status    `json:"status"`
	ErrorCode        chat.Optional    `json:"error_code"`
	InputTokens      *int             `json:"input_tokens"`
	OutputTokens     *int             `json:"output_tokens"`
	CacheReadTokens  *int             `json:"cache_read_tokens"`
	CacheWriteTokens *int             `json:"cache_write_tokens"`
	LatencyMS        *int64           `json:"latency_ms"`
	FirstTokenMS     *int64           `json:"first_token_ms"`
	Cost             *decimal.Decimal `json:"cost"`
	// EstimatedCost is what a request of unknown cost counts as.
	EstimatedCost *decimal.Decimal `json:"estimated_cost"`
	Direct        bool             `json:"direct"`
}

func (h Handlers) ledger(c *fiber.Ctx) error {
	limit, err := count("limit", c.Query("limit"))
	if err != nil {
		return err
	}
	user := web.User(c)
	page, err := h.Ledger.Ledger(c.UserContext(), gatewaydb.LedgerQuery{
		UserID: user.ID, Everyone: user.Role == account.Admin,
		ConversationID: c.Query("session_id"), Cursor: c.Query("cursor"), Limit: int(limit),
	})
	if err != nil {
		return err
	}
	rows := make([]ledgerRow, len(page.Rows))
	for i, row := range page.Rows {
		rows[i] = ledgerRow{
			ID: row.ID, At: row.StartedAt, User: chat.Optional(row.UserEmail),
			SessionID: chat.Optional(row.ConversationID), MessageID: chat.Optional(row.MessageID),
			Purpose: row.Purpose, Category: chat.Optional(row.Category), Provider: row.Model.Provider, Model: row.Model.Model,
			Status: row.Status, ErrorCode: chat.Optional(row.ErrorCode),
			LatencyMS: milliseconds(row.Latency), FirstTokenMS: milliseconds(row.FirstToken), Cost: row.Cost, EstimatedCost: row.Estimate, Direct: row.Direct,
		}
		if t := row.Tokens; t != nil {
			rows[i].InputTokens, rows[i].OutputTokens = &t.Input, &t.Output
			rows[i].CacheReadTokens, rows[i].CacheWriteTokens = &t.CacheRead, &t.CacheWrite
		}
	}
	return c.JSON(fiber.Map{"rows": rows, "next_cursor": chat.Optional(page.NextCursor)})
}

func milliseconds(d *time.Duration) *int64 {
	if d == nil {
		return nil
	}
	return new(d.Milliseconds())
}
