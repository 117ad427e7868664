// Package webhook posts an event to an admin's address whenever a conversation comes to need a person.
package webhook

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"glassbox/db/settingsdb"
	"glassbox/internal/chat"
	"glassbox/internal/jobs"
	"glassbox/internal/paths"
	"glassbox/internal/problem"
	"glassbox/internal/secret"
	"glassbox/internal/settings"
)

const (
	maxURLBytes     = 2000
	maxSecretLength = 500
)

// Service keeps the webhook, queues its events, and is the worker that delivers them.
type Service struct {
	river.WorkerDefaults[Event]

	store  *settingsdb.Store
	box    *secret.Box
	queue  *jobs.Runner
	site   paths.Paths
	client *http.Client
	log    *slog.Logger
}

// New makes the service. Register it with the queue, and give Announce to the store of conversations.
func New(store *settingsdb.Store, box *secret.Box, queue *jobs.Runner, site paths.Paths, log *slog.Logger) *Service {
	return &Service{store: store, box: box, queue: queue, site: site, client: newClient(), log: log}
}

// Set replaces the webhook. With no secret, posts are not signed. Its problems name the field
// "url" or "secret", and quote neither.
func (s *Service) Set(ctx context.Context, address, signingSecret string) error {
	address = strings.TrimSpace(address)
	host, ok := hostOf(address)
	if !ok {
		return problem.Invalid("url", "Give a full address that starts with https:// or http://, with no spaces and up to %d characters.", maxURLBytes)
	}
	if utf8.RuneCountInString(signingSecret) > maxSecretLength || !plain(signingSecret) {
		return problem.Invalid("secret", "Give the secret as one line of up to %d characters.", maxSecretLength)
	}
	hook := settings.Webhook{Host: host, SealedURL: s.box.Seal(address)}
	if signingSecret != "" {
		hook.SealedSecret = s.box.Seal(signingSecret)
	}
	return s.store.SetWebhook(ctx, hook)
}

func hostOf(address string) (host string, ok bool) {
	parsed, err := url.Parse(address)
	if err != nil || len(address) > maxURLBytes || !plain(address) || strings.ContainsFunc(address, unicode.IsSpace) {
		return "", false
	}
	if _, err := strconv.ParseUint(parsed.Port(), 10, 16); err != nil && parsed.Port() != "" {
		return "", false
	}
	return parsed.Host, parsed.Hostname() != "" && plain(parsed.Host) && (parsed.Scheme == "https" || parsed.Scheme == "http")
}

func plain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Announce queues the event of a conversation's new need, in the transaction that gave it that need.
func (s *Service) Announce(ctx context.Context, tx *sqlx.Tx, conversation chat.Conversation) error {
	email, err := settingsdb.EmailForWebhook(ctx, tx, conversation.OwnerID)
	if err != nil || email == "" {
		return err
	}
	return s.queue.Insert(ctx, tx, needEvent(s.site, conversation, email))
}

// Work makes one attempt, at the webhook as it is now: mending the address rescues what is queued,
// and removing it drops that.
func (s *Service) Work(ctx context.Context, job *river.Job[Event]) error {
	hook, err := s.store.Webhook(ctx)
	if err != nil || !hook.IsSet() || hook.Lost() {
		return err
	}
	delivery, err := s.deliver(ctx, hook, job.Args, settings.Delivery{Attempt: job.Attempt, Attempts: job.MaxAttempts})
	if err == nil && !delivery.OK {
		return errors.New(delivery.Outcome)
	}
	return err
}

// NextRetry doubles the pause after each attempt.
func (s *Service) NextRetry(job *river.Job[Event]) time.Time {
	return time.Now().Add(time.Second << (job.Attempt - 1))
}

// Test posts a test event, once and at once.
func (s *Service) Test(ctx context.Context) (settings.Delivery, error) {
	hook, err := s.store.Webhook(ctx)
	if err != nil {
		return settings.Delivery{}, err
	} else if !hook.IsSet() || hook.Lost() {
		return settings.Delivery{}, problem.Invalid("url", "There is no webhook to test. Give its address first.")
	}
	return s.deliver(ctx, hook, testEvent(s.site), settings.Delivery{Test: true, Attempt: 1, Attempts: 1})
}

// deliver posts the event, and completes and records the delivery. It fails only if ctx ends first.
func (s *Service) deliver(ctx context.Context, hook settings.Webhook, event Event, delivery settings.Delivery) (settings.Delivery, error) {
	delivery.OK, delivery.Outcome = s.post(ctx, hook, event)
	if !delivery.OK && ctx.Err() != nil {
		return delivery, ctx.Err()
	}
	delivery.At = chat.Now()
	// Failing here would post an event again that has arrived.
	if err := s.store.RecordDelivery(ctx, hook.ID, delivery); err != nil {
		s.log.Warn("could not record the webhook's last delivery", "error", err)
	}
	return delivery, nil
}
