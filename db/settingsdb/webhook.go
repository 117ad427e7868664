package settingsdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/settings"
)

// Webhook reads the webhook, which is zero if none is set.
func (s *Store) Webhook(ctx context.Context) (hook settings.Webhook, err error) {
	var last []byte
	err = s.db.QueryRowContext(ctx, `SELECT id, host, sealed_url, sealed_secret, coalesce(last_delivery, '{}') FROM webhook`).
		Scan(&hook.ID, &hook.Host, &hook.SealedURL, &hook.SealedSecret, &last)
	if errors.Is(err, sql.ErrNoRows) {
		return hook, nil
	} else if err != nil {
		return hook, db.Translate(err)
	}
	err = json.Unmarshal(last, &hook.Last)
	return hook, err
}

// SetWebhook replaces the address and the secret together, and forgets the last delivery.
func (s *Store) SetWebhook(ctx context.Context, hook settings.Webhook) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO webhook (host, sealed_url, sealed_secret) VALUES ($1, $2, nullif($3, ''::bytea))
		ON CONFLICT (only_row) DO UPDATE
		SET id = excluded.id, host = $1, sealed_url = $2, sealed_secret = excluded.sealed_secret, last_delivery = NULL`,
		hook.Host, hook.SealedURL, hook.SealedSecret)
	return db.Translate(err)
}

// RemoveWebhook erases the webhook, if there is one.
func (s *Store) RemoveWebhook(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM webhook`)
	return db.Translate(err)
}

// RecordDelivery keeps an outcome as the last, unless that webhook has been replaced.
func (s *Store) RecordDelivery(ctx context.Context, webhookID string, delivery settings.Delivery) error {
	last, err := json.Marshal(delivery)
	if err != nil {
		return err
	}
	_, err = s.db.ExecContext(ctx, `UPDATE webhook SET last_delivery = $2 WHERE id = $1`, webhookID, string(last))
	return db.Translate(err)
}

// EmailForWebhook is a user's email if there is a webhook to post it to, and else empty.
// It asks both at once because the transaction holds a conversation's lock.
func EmailForWebhook(ctx context.Context, tx *sqlx.Tx, userID string) (email string, err error) {
	err = tx.GetContext(ctx, &email, `
		SELECT coalesce((SELECT email FROM users WHERE id = $1 AND EXISTS (SELECT FROM webhook WHERE sealed_url IS NOT NULL)), '')`, userID)
	return email, db.Translate(err)
}
