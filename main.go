// Glassbox is a self-hosted AI chat workspace. This file reads the command line, wires the parts and runs them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/db/chatdb"
	"glassbox/db/gatewaydb"
	"glassbox/handlers"
	"glassbox/handlers/accounts"
	"glassbox/handlers/api"
	"glassbox/handlers/chats"
	"glassbox/handlers/dashboard"
	"glassbox/handlers/providers"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/auth"
	"glassbox/internal/command"
	"glassbox/internal/config"
	"glassbox/internal/gateway"
	"glassbox/internal/instance"
	"glassbox/internal/live"
	"glassbox/internal/paths"
	"glassbox/internal/secret"
	"glassbox/internal/turn"
	"glassbox/static"
	"glassbox/views/markdown"
)

const usage = `Usage: glassbox COMMAND [flags]

  serve                         Migrate the database and serve
  user add EMAIL --role ROLE    Add an admin, operator or member; the password comes on standard input
  user reset EMAIL              Print a one-time link that sets a new password
  token create EMAIL            Print a new API token

Add --help to a command for its flags.
`

// shutdownGrace is how long running replies get to finish once the server is told to stop.
const shutdownGrace = 30 * time.Second

func main() {
	// The heap is small, so at the default the collector would run many times a second under load.
	debug.SetGCPercent(200)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	err := run(ctx, os.Args[1:], slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "glassbox:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, log *slog.Logger) error {
	words := min(1, len(args))
	if len(args) > 1 && slices.Contains([]string{"user", "token"}, args[0]) {
		words = 2
	}
	name := strings.Join(args[:words], " ")
	flags := flag.NewFlagSet("glassbox "+name, flag.ContinueOnError)
	// parse reads the flags, and the one operand of a command that names one.
	parse := func(operand string) (config.Config, string, error) {
		settings, operands, err := config.Parse(flags, args[words:], os.Getenv)
		if err == nil && len(operands) != len(strings.Fields(operand)) {
			err = fmt.Errorf("usage: glassbox %s [flags]", strings.TrimSpace(name+" "+operand))
		}
		return settings, strings.Join(operands, ""), err
	}
	withAccounts := func(do func(a command.Accounts, email string) error) error {
		settings, email, err := parse("EMAIL")
		if err != nil {
			return err
		}
		return runAccounts(ctx, settings, log, func(a command.Accounts) error { return do(a, email) })
	}

	switch name {
	case "serve":
		forgetKeys := flags.Bool("forget-keys", false, "erase the stored credentials that another secret key encrypted, and use this one")
		profile := flags.String("cpu-profile", "", "write a CPU profile of the whole run to `FILE`")
		settings, _, err := parse("")
		if err != nil {
			return err
		}
		return command.Profiled(*profile, func() error { return serve(ctx, settings, *forgetKeys, log) })
	case "user add":
		role := flags.String("role", "member", "admin, operator or member")
		return withAccounts(func(a command.Accounts, email string) error { return a.AddUser(ctx, email, *role) })
	case "user reset":
		return withAccounts(func(a command.Accounts, email string) error { return a.ResetUser(ctx, email) })
	case "token create":
		label := flags.String("name", "Command line", "what the token is for")
		return withAccounts(func(a command.Accounts, email string) error { return a.CreateToken(ctx, email, *label) })
	case "help", "-h", "--help":
		fmt.Print(usage)
		return nil
	}
	return fmt.Errorf("%q is not a command\n\n%s", name, usage)
}

func runAccounts(ctx context.Context, settings config.Config, log *slog.Logger, do func(command.Accounts) error) (err error) {
	site, err := paths.New(settings.BaseURL, settings.Addr)
	if err != nil {
		return err
	}
	database, err := instance.ForCommand(ctx, settings, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	return do(command.Accounts{Auth: auth.New(accountdb.New(database.DB), site), In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
}

func serve(ctx context.Context, settings config.Config, forgetKeys bool, log *slog.Logger) (err error) {
	database, err := instance.ForServer(ctx, settings, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	// Frames and leases never queue behind requests.
	reserved, err := database.Reserve(3)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reserved.Close()) }()
	contact := db.NewContact(reserved)
	listener, err := net.Listen("tcp", settings.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with GLASSBOX_ADDR", err)
	}
	assets := static.New()
	site, err := paths.New(settings.BaseURL, listener.Addr().String())
	if err != nil {
		return err
	}
	site = site.WithAssets(assets.Version())

	key, err := secret.LoadKey(settings.DataDir, settings.SecretKey)
	if err != nil {
		return err
	}
	box, gatewayStore := secret.NewBox(key), gatewaydb.New(database.DB)
	if forgetKeys {
		keyless, err := gateway.ForgetKeys(ctx, gatewayStore, box)
		if err != nil {
			return err
		}
		log.Warn("the database now uses this secret key", "providers_that_need_their_key_again", keyless)
	}
	instanceID, err := gateway.CheckSecretKey(ctx, gatewayStore, box)
	if err != nil {
		return err
	}
	catalog, err := gateway.NewCatalog(gatewayStore, box, gateway.Environment{
		ProviderURL: settings.ProviderURL, ProviderKey: settings.ProviderKey, Model: settings.Model, StuckAfter: settings.StuckAfter,
	})
	if err != nil {
		return err
	}
	models := gateway.New(gatewayStore, instanceID, log)
	hasProvider := func(ctx context.Context) (bool, error) {
		all, err := catalog.Models(ctx)
		return len(all) > 0, err
	}

	chatStore := chatdb.New(database.DB)
	hub := live.NewHub(chatStore)
	writer := live.NewWriter(chatStore.Using(reserved), hub)
	runner := turn.NewRunner(chatStore, hub, writer, catalog, models, log)
	presence := live.NewPresence(chatStore, hub)
	source := live.NewSource(chatStore, hub, presence)
	streams, renders := stream.NewServer(contact, log), stream.NewRenders(markdown.New())
	rooms := stream.NewRooms(source, renders)
	people := auth.New(accountdb.New(database.DB), site)

	app, err := handlers.NewApp(
		handlers.Site{
			Config: web.Config{Paths: site, Auth: people, Log: log, TrustedProxies: settings.TrustedProxies},
			Assets: assets, InstanceID: instanceID, Contact: contact,
		},
		handlers.Areas{
			Accounts:  accounts.New(people, hasProvider, chats.ModelOptions(catalog)),
			Providers: providers.New(gateway.NewSetup(catalog, models)),
			Chats: chats.Handlers{
				Source: source, Rooms: rooms, Renders: renders, Streams: streams, Runner: runner, Catalog: catalog,
				Store: chatStore, Ledger: gatewayStore, SupervisedByDefault: func(context.Context) (bool, error) { return false, nil },
			},
			Dashboard: dashboard.Handlers{
				Sources: []dashboard.Source{{Label: "This Glassbox", ConversationSource: source, Rooms: rooms}},
				Renders: renders, Streams: streams, Runner: runner, Models: chats.ModelOptions(catalog), MarkOnline: chatStore.MarkOnline,
			},
			API: api.Handlers{Source: source, Streams: streams, Runner: runner, Catalog: catalog, Ledger: gatewayStore},
		},
	)
	if err != nil {
		return err
	}
	setupLink, err := people.SetupLink(ctx)
	if err != nil {
		return err
	}

	// These outlast the signal, since replies that are finishing need them.
	running, stopRunning := context.WithCancel(context.Background())
	var background sync.WaitGroup
	defer background.Wait()
	defer stopRunning()
	background.Go(func() { writer.Run(running) })
	background.Go(func() { runner.RenewLeases(running, chatStore.Using(reserved)) })
	background.Go(func() { runner.Sweep(running, contact) })
	background.Go(func() { presence.Run(running) })
	background.Go(func() { contact.Run(running) })
	background.Go(func() {
		database.Listen(running, func(notice db.Notice) {
			hub.Notice(notice)
			streams.Notice(notice)
		})
	})

	failed := make(chan error, 1)
	go func() { failed <- app.Listener(listener) }()
	fmt.Println("Glassbox is serving at", site.Absolute("/"))
	if setupLink != "" {
		fmt.Printf("Open this one-time link to make the admin account:\n%s\n", setupLink)
	}
	select {
	case err = <-failed:
	case <-ctx.Done():
		log.Info("stopping once running replies have finished", "at_most", shutdownGrace)
	}
	runner.Drain(shutdownGrace)
	streams.Close()
	if err := app.ShutdownWithTimeout(time.Second); err != nil {
		log.Info("closed connections that were still open")
	}
	return err
}
