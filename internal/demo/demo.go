// Package demo fills a throwaway Glassbox with a simulated provider and simulated users. They reach
// the real engine as any provider and any person would.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"glassbox/db/chatdb"
	"glassbox/db/demodb"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/gateway"
	"glassbox/internal/provider"
	"glassbox/internal/turn"
)

// Parts are those of Glassbox that the demo drives.
type Parts struct {
	Auth    *auth.Service
	Setup   *gateway.Setup
	Runner  *turn.Runner
	Chats   *chatdb.Store
	History *demodb.Store
	Log     *slog.Logger
}

// Demo is a simulated provider that serves, and simulated users who wait for Run.
type Demo struct {
	// AdminID is the account that the reader signs in to.
	AdminID string
	*crowd
	provider *http.Server
}

// Open adds the accounts and the provider to an empty database.
func Open(ctx context.Context, parts Parts) (*Demo, error) {
	admin, err := addAccount(ctx, parts.Auth, "Demo admin", "admin", account.Admin)
	if err != nil {
		return nil, err
	}
	people, err := newCrowd(ctx, parts)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve the simulated provider: %w", err)
	}
	d := &Demo{AdminID: admin.ID, crowd: people, provider: &http.Server{Handler: &simulator{topics: people.topics}}}
	go func() {
		if err := d.provider.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			parts.Log.Error("the simulated provider stopped", "error", err)
		}
	}()
	if err := addProvider(ctx, parts.Setup, admin.ID, "http://"+listener.Addr().String()+"/v1"); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close stops the simulated provider.
func (d *Demo) Close() error { return d.provider.Close() }

// addAccount makes an account whose password nobody knows.
func addAccount(ctx context.Context, people *auth.Service, name, mailbox string, role account.Role) (account.User, error) {
	return people.AddUser(ctx, auth.NewUser{Name: name, Email: mailbox + "@demo.invalid", Role: role, Password: rand.Text()})
}

func addProvider(ctx context.Context, setup *gateway.Setup, adminID, baseURL string) error {
	all := models()
	simulated := provider.Provider{Name: providerName, Preset: provider.OtherPreset, BaseURL: baseURL}
	if err := setup.AddProvider(ctx, adminID, simulated, all[0].record(), true); err != nil {
		return err
	}
	for _, m := range all[1:] {
		if err := setup.SaveModel(ctx, m.record(), false); err != nil {
			return err
		}
	}
	return nil
}
