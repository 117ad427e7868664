// Package adminview renders the instance's settings and its audit log.
package adminview

import (
	"fmt"
	"strconv"

	"glassbox/internal/chat"
	"glassbox/internal/settings"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// The routes of the pages.
const (
	SettingsRoute = "/admin/settings"
	AuditRoute    = "/admin/audit"
	webhookRoute  = SettingsRoute + "/webhook"
)

// WebhookForm is the webhook's part of the settings page.
type WebhookForm struct {
	Stored settings.Webhook
	// URL and Secret are what was just typed into a form that was refused. Stored ones are never shown.
	URL, Secret string
	Fault       ui.Fault
	// Tested is the outcome of the test that this request sent.
	Tested *settings.Delivery
}

func (f WebhookForm) working() bool { return f.Stored.IsSet() && !f.Stored.Lost() }

func (f WebhookForm) signing() string {
	if f.Stored.SealedSecret == nil {
		return "Not signed"
	}
	return "Signed with your secret"
}

// occasion says what a delivery was of, and what follows from it.
func occasion(d settings.Delivery) string {
	switch {
	case d.Test:
		return "It was a test."
	case d.OK && d.Attempt == 1:
		return ""
	case d.OK:
		return fmt.Sprintf("It took %d attempts.", d.Attempt)
	case d.Attempt < d.Attempts:
		return fmt.Sprintf("That was attempt %d of %d.", d.Attempt, d.Attempts)
	}
	return fmt.Sprintf("The event was given up after %d attempts.", d.Attempt)
}

// Audit is one page of the audit log, with its filters as the address gives them.
type Audit struct {
	Kind, Conversation, Before string
	Fault                      ui.Fault
	Acts                       []chat.Act
	// More is true if older acts follow.
	More bool
}

func kindOptions() []ui.Option {
	options := []ui.Option{{Label: "Any"}}
	for _, deed := range chat.Deeds() {
		options = append(options, ui.Option{Value: string(deed), Label: chatview.DeedWords(chat.Act{Deed: deed, Detail: "any model"})})
	}
	return options
}

func (a Audit) filtered() bool { return a.Kind != "" || a.Conversation != "" }

func (a Audit) newestURL(p ui.Page) string {
	return p.To(AuditRoute, "kind", a.Kind, "c", a.Conversation)
}

func (a Audit) olderURL(p ui.Page) string {
	return p.To(AuditRoute, "kind", a.Kind, "c", a.Conversation, "before", strconv.FormatInt(a.Acts[len(a.Acts)-1].ID, 10))
}

// shortID is the end of an id. Its start is a time, which neighbouring conversations share.
func shortID(id string) string { return id[max(0, len(id)-8):] }
