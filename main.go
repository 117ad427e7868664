// Glassbox is a self-hosted AI chat workspace. This file wires its parts and runs them.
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
	"sync"
	"syscall"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/db/chatdb"
	"glassbox/db/demodb"
	"glassbox/db/gatewaydb"
	"glassbox/db/settingsdb"
	"glassbox/db/toolsdb"
	"glassbox/db/transferdb"
	"glassbox/db/transformdb"
	"glassbox/db/workspacedb"
	"glassbox/handlers"
	"glassbox/handlers/about"
	"glassbox/handlers/accounts"
	"glassbox/handlers/admin"
	"glassbox/handlers/agents"
	"glassbox/handlers/api"
	"glassbox/handlers/artifacts"
	"glassbox/handlers/budgets"
	"glassbox/handlers/chats"
	"glassbox/handlers/dashboard"
	"glassbox/handlers/direct"
	"glassbox/handlers/files"
	knowledgehandlers "glassbox/handlers/knowledge"
	"glassbox/handlers/mcpservers"
	metricshandlers "glassbox/handlers/metrics"
	"glassbox/handlers/openai"
	"glassbox/handlers/providers"
	"glassbox/handlers/search"
	"glassbox/handlers/stream"
	transferhandlers "glassbox/handlers/transfer"
	"glassbox/handlers/usage"
	"glassbox/handlers/web"
	"glassbox/handlers/workspace"
	"glassbox/internal/auth"
	"glassbox/internal/command"
	"glassbox/internal/config"
	"glassbox/internal/demo"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/document"
	"glassbox/internal/gateway"
	"glassbox/internal/instance"
	"glassbox/internal/jobs"
	"glassbox/internal/knowledge"
	knowledgetool "glassbox/internal/knowledge/tool"
	"glassbox/internal/live"
	"glassbox/internal/logging"
	"glassbox/internal/memory"
	"glassbox/internal/metrics"
	"glassbox/internal/paths"
	"glassbox/internal/remote"
	"glassbox/internal/secret"
	"glassbox/internal/tools"
	artifacttool "glassbox/internal/tools/artifacts"
	"glassbox/internal/tools/mcpclient"
	"glassbox/internal/transfer"
	"glassbox/internal/transform"
	"glassbox/internal/turn"
	"glassbox/internal/webhook"
	"glassbox/static"
	"glassbox/views/markdown"
)

// shutdownGrace is how long running replies get to finish once the server is told to stop.
const shutdownGrace = 30 * time.Second

func main() {
	debug.SetGCPercent(memory.SmallHeapPercent)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	program := command.Program{Log: newLog, Serve: serve, Demo: serveDemo, WithAccounts: withAccounts, WithImports: withImports}
	if err := program.Run(ctx, os.Args[1:]); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "glassbox:", err)
		os.Exit(1)
	}
}

func newLog(settings config.Config) *slog.Logger {
	log := logging.New(os.Stderr, settings.LogJSON, slog.LevelInfo)
	// Libraries write to the standard log, and net/http quotes what servers send.
	slog.SetDefault(log)
	return log
}

func withAccounts(ctx context.Context, settings config.Config, log *slog.Logger, do func(command.Accounts) error) error {
	return withDatabase(ctx, settings, log, func(_ *db.DB, people *auth.Service) error {
		return do(command.Accounts{Auth: people, In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	})
}

func withImports(ctx context.Context, settings config.Config, log *slog.Logger, do func(command.Imports) error) error {
	return withDatabase(ctx, settings, log, func(database *db.DB, people *auth.Service) error {
		return do(command.Imports{Auth: people, Importer: transfer.NewImporter(database, document.NewReader(), log), Out: os.Stdout})
	})
}

func withDatabase(ctx context.Context, settings config.Config, log *slog.Logger, do func(*db.DB, *auth.Service) error) (err error) {
	site, err := paths.New(settings.BaseURL, settings.Addr)
	if err != nil {
		return err
	}
	database, err := instance.ForCommand(ctx, settings, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	return do(database.DB, auth.New(accountdb.New(database.DB), site))
}

func serve(ctx context.Context, settings config.Config, forget bool, log *slog.Logger) (err error) {
	database, err := instance.ForServer(ctx, settings, log)
	if err != nil && ctx.Err() != nil {
		return nil // It was told to stop while it waited.
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	listener, err := instance.Listen(settings.Addr, false)
	if err != nil {
		return err
	}
	if forget {
		if err := forgetKeys(ctx, database, settings, log); err != nil {
			return err
		}
	}
	site, e, err := open(ctx, database, listener.Addr(), settings, log)
	if err != nil {
		return err
	}
	areas := newAreas(site, e)
	areas.Providers.LocalHost = settings.LocalHost
	if settings.RemoteURL != "" {
		areas.Dashboard.Sources = append(areas.Dashboard.Sources, e.watched("remote", "Remote", remote.NewSource(settings.RemoteURL, settings.RemoteToken)))
	}
	app, err := handlers.NewApp(site, areas)
	if err != nil {
		return err
	}
	greeting := "Glassbox is serving at " + site.Paths.Absolute("/")
	if link, err := site.Auth.SetupLink(ctx); err != nil {
		return err
	} else if link != "" {
		greeting += "\nOpen this one-time link to make the admin account:\n" + link
	}
	return run(ctx, listener, app, e, greeting, shutdownGrace, log)
}

func serveDemo(ctx context.Context, settings config.Config, anyPort bool, log *slog.Logger) (err error) {
	listener, err := instance.Listen(settings.Addr, anyPort)
	if err != nil {
		return err
	}
	database, err := instance.ForDemo(ctx, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	// A line for each simulated reply would bury the sign-in link.
	site, e, err := open(ctx, database, listener.Addr(), settings, logging.New(os.Stderr, settings.LogJSON, slog.LevelError))
	if err != nil {
		return err
	}
	simulated, err := demo.Open(ctx, demo.Parts{
		Auth: site.Auth, Setup: gateway.NewSetup(e.models.catalog, e.models.gateway),
		Runner: e.runner, Chats: e.store, History: demodb.New(database.DB), Log: log,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, simulated.Close()) }()
	site.Demo, e.loops = true, append(e.loops, simulated.Run)
	areas := newAreas(site, e)
	app, err := handlers.NewApp(site, areas)
	if err != nil {
		return err
	}
	link := areas.Accounts.MountDemoLink(app.Group(site.Paths.Prefix()), simulated.AdminID)
	greeting := "The demo is serving at " + site.Paths.Absolute("/") +
		"\nIts users and models are simulated, and its data goes when it stops. Open this link to sign in:\n" + site.Paths.Absolute(link)
	// Some simulated replies never finish, so none is waited for.
	return run(ctx, listener, app, e, greeting, 0, log)
}

func forgetKeys(ctx context.Context, database *instance.Database, settings config.Config, log *slog.Logger) error {
	key, err := secret.LoadKey(settings.DataDir, settings.SecretKey)
	if err != nil {
		return err
	}
	keyless, err := gateway.ForgetKeys(ctx, gatewaydb.New(database.DB), secret.NewBox(key))
	if err == nil {
		log.Warn("the database now uses this secret key", "providers_that_need_their_key_again", keyless)
	}
	return err
}

// models are the gateway's parts.
type models struct {
	store   *gatewaydb.Store
	catalog *gateway.Catalog
	gateway *gateway.Gateway
}

func openModels(ctx context.Context, database *db.DB, box *secret.Box, settings config.Config, log *slog.Logger) (m models, instanceID string, err error) {
	m.store = gatewaydb.New(database)
	if instanceID, err = gateway.CheckSecretKey(ctx, m.store, box); err != nil {
		return m, "", err
	}
	m.gateway = gateway.New(m.store, instanceID, log)
	m.catalog, err = gateway.NewCatalog(m.store, box, gateway.Environment{
		ProviderURL: settings.ProviderURL, ProviderKey: settings.ProviderKey, Model: settings.Model, StuckAfter: settings.StuckAfter,
	})
	return m, instanceID, err
}

// engine runs conversations and streams them. It never leaves this file: each area is given the parts that it uses.
type engine struct {
	models    models
	store     *chatdb.Store
	runner    *turn.Runner
	source    *live.Source
	streams   *stream.Server
	renders   *stream.Renders
	workspace *workspacedb.Store
	tools     *tools.Box
	servers   *tools.Servers
	// simulations play on the About page.
	simulations *about.Simulations
	settings    *settingsdb.Store
	webhook     *webhook.Service
	// documents reads attachments.
	documents *document.Reader
	uploads   *transfer.Uploads
	knowledge *knowledge.Service
	// agents runs transform agents.
	agents  *transform.Service
	metrics metricshandlers.Handlers
	// loops run in the background for as long as the server does.
	loops []func(context.Context)
}

// open wires the stores and the engine for a server at addr. It starts nothing.
func open(ctx context.Context, database *instance.Database, addr net.Addr, settings config.Config, log *slog.Logger) (site handlers.Site, e engine, err error) {
	site = handlers.Site{Assets: static.New(), Contact: database.Watch(log)}
	urls, err := paths.New(settings.BaseURL, addr.String())
	if err != nil {
		return site, e, err
	}
	urls = urls.WithAssets(site.Assets.Version())
	site.Config = web.Config{Paths: urls, Auth: auth.New(accountdb.New(database.DB), urls), Log: log, TrustedProxies: settings.TrustedProxies}
	counts := metrics.New()
	site.Served = counts.Served
	key, err := secret.LoadKey(settings.DataDir, settings.SecretKey)
	if err != nil {
		return site, e, err
	}
	box := secret.NewBox(key)
	if e.models, site.InstanceID, err = openModels(ctx, database.DB, box, settings, log); err != nil {
		return site, e, err
	}
	e.models.gateway.RenewOn(gatewaydb.New(database.Reserved))
	e.models.gateway.OnRequest(counts.Requested, logging.FailedRequests(log))

	queue, err := jobs.New(database.DB, site.Contact, log)
	if err != nil {
		return site, e, err
	}
	e.settings = settingsdb.New(database.DB)
	e.webhook = webhook.New(e.settings, box, queue, urls, log)
	jobs.Register(queue, e.webhook)
	e.documents = document.NewReader()
	e.uploads = &transfer.Uploads{Importer: transfer.NewImporter(database.DB, e.documents, log), Store: transferdb.New(database.DB), Queue: queue}
	jobs.Register(queue, e.uploads)
	queue.Chore("tidy imports", time.Hour, e.uploads.Store.Tidy)
	// A reader of its own keeps attachments from waiting behind long documents.
	e.knowledge = knowledge.New(knowledge.Parts{
		DB: database.DB, Queue: queue, Reader: document.NewReader(), Catalog: e.models.catalog, Gateway: e.models.gateway, Log: log,
	})

	e.store = chatdb.New(database.DB).OnNeed(e.webhook.Announce).OnEnd(counts.ReplyEnded, logging.Replies(log))
	queue.Chore("sum up the ledger", time.Minute, e.models.store.SumUp)
	queue.Chore("prune frames", 10*time.Minute, e.store.Prune)
	queue.Chore("tidy the search index", 15*time.Second, e.store.TidyIndex)
	queue.Chore("prune uploads", time.Hour, e.store.PruneUploads)
	sessions := mcpclient.NewPool(mcpclient.DefaultLimits(), log)
	e.servers = tools.NewServers(toolsdb.New(database.DB), box, settings.MCPCommands, sessions)
	e.workspace, e.tools = workspacedb.New(database.DB), tools.NewBox(artifacttool.Builtin()).WithServers(e.servers)
	e.tools = e.tools.WithLibrary(knowledgetool.Library{Service: e.knowledge})
	reserved, hub := e.store.Using(database.Reserved), live.NewHub(e.store)
	writer, presence := live.NewWriter(reserved, hub), live.NewPresence(e.store, hub)
	writer.OnCommit = counts.Committed
	e.runner = turn.NewRunner(e.store, hub, writer, e.models.catalog, e.models.gateway, e.workspace, e.tools, log)
	site.Draining = e.runner.Draining
	e.agents = transform.New(transform.Parts{
		Store: transformdb.New(database.DB), Chats: e.store, Runner: e.runner, Catalog: e.models.catalog, Gateway: e.models.gateway, Queue: queue, Log: log,
	})
	e.source = live.NewSource(e.store, hub, presence)
	e.streams, e.renders = stream.NewServer(site.Contact, log), stream.NewRenders(markdown.New())
	e.simulations = about.NewSimulations(database.DB, e.renders)
	e.metrics = metricshandlers.Handlers{Token: settings.MetricsToken, Metrics: counts, State: metrics.State{
		DB: database.DB, Contact: site.Contact, Chats: e.store, Turns: e.runner.Running, Streams: e.streams.Open, Renders: e.renders.Events,
	}}
	e.loops = []func(context.Context){
		writer.Run,
		presence.Run,
		memory.Trim,
		queue.Run,
		sessions.Run,
		e.knowledge.Run,
		func(ctx context.Context) { e.runner.RenewLeases(ctx, reserved) },
		func(ctx context.Context) { e.runner.Sweep(ctx, site.Contact) },
		func(ctx context.Context) {
			database.Listen(ctx, func(notice db.Notice) {
				hub.Notice(notice)
				e.streams.Notice(notice)
				e.simulations.Notice(notice)
			})
		},
	}
	return site, e, nil
}

func newAreas(site handlers.Site, e engine) handlers.Areas {
	catalog := e.models.catalog
	hasProvider := func(ctx context.Context) (bool, error) {
		all, err := catalog.Models(ctx)
		return len(all) > 0, err
	}
	setup := gateway.NewSetup(catalog, e.models.gateway)
	renders, rooms := e.renders, stream.NewRooms(e.source, e.renders)
	attachments := files.Handlers{Source: e.source, Store: e.store, Documents: e.documents}
	organising := workspace.Handlers{
		Store: e.workspace, Chats: e.store, Runner: e.runner, Toolsets: e.tools.Toolsets, Models: chats.ModelOptions(catalog), Categories: catalog.Categories,
	}
	servers := mcpservers.Handlers{Servers: e.servers}
	bases := knowledgehandlers.Handlers{Knowledge: e.knowledge, Log: site.Log}
	transforms := agents.Handlers{
		Store: e.agents.Store, Runs: e.agents, Runner: e.runner, Source: e.source, Rooms: rooms, Renders: renders, Streams: e.streams,
		Toolsets: e.tools.Toolsets, Models: chats.ModelOptions(catalog), Categories: catalog.Categories,
	}
	return handlers.Areas{
		Accounts:  accounts.New(site.Auth, e.workspace, hasProvider, chats.ModelOptions(catalog)),
		Providers: providers.New(setup), ProviderAPI: api.Providers{Setup: setup},
		Transfer:  transferhandlers.Handlers{Uploads: e.uploads, Imports: e.uploads.Store, Exporter: transfer.Exporter{Chats: e.store}, Log: site.Log},
		Admin:     admin.Handlers{Settings: e.settings, Webhook: e.webhook, Chats: e.store},
		Usage:     usage.Handlers{Store: e.models.store, Log: site.Log},
		Budgets:   budgets.Handlers{Store: e.models.store, Auth: site.Auth, Models: catalog.Usable},
		BudgetAPI: api.Budgets{Store: e.models.store, Auth: site.Auth},
		Metrics:   e.metrics,
		Artifacts: artifacts.Handlers{Source: e.source, Renders: renders, Runner: e.runner},
		Chats: chats.Handlers{
			Source: e.source, Rooms: rooms, Renders: renders, Streams: e.streams, Runner: e.runner, Catalog: catalog,
			Store: e.store, Ledger: e.models.store, Files: attachments, SupervisedByDefault: e.settings.SupervisedByDefault,
			Workspace: e.workspace, Tools: e.tools,
		},
		Direct: direct.Handlers{
			Source: e.source, Rooms: rooms, Renders: renders, Streams: e.streams, Chats: e.store, Providers: e.models.store,
			Relay: turn.NewRelay(e.runner, e.models.store, setup.StuckAfter()), SupervisedByDefault: e.settings.SupervisedByDefault,
		},
		Search: search.Handlers{Chats: e.store, Kinds: append(organising.Listers(), servers.Pages().Items, bases.Lister(), transforms.Pages().Items)}, Workspace: organising,
		Tools: servers, Knowledge: bases, Agents: transforms, KnowledgeAPI: api.Knowledge{Service: e.knowledge},
		Dashboard: dashboard.Handlers{
			Sources: []dashboard.Source{{Label: "This Glassbox", ConversationSource: e.source, Rooms: rooms}, e.watched("simulation", "Simulation", simulation.NewPopulation(1))},
			Renders: renders, Streams: e.streams, Runner: e.runner, Models: chats.ModelOptions(catalog), MarkOnline: e.store.MarkOnline,
		},
		About: about.Handlers{Source: e.source, Simulations: e.simulations, Renders: renders, Streams: e.streams},
		OpenAI: openai.Handlers{
			Source: e.source, Streams: e.streams, Runner: e.runner, Catalog: catalog, Gateway: e.models.gateway, Limits: e.models.store, Settings: e.settings,
		},
		API: api.Handlers{Tools: e.tools, Source: e.source, Streams: e.streams, Runner: e.runner, Catalog: catalog, Store: e.store, Ledger: e.models.store, Files: attachments},
	}
}

// watched is a source that the dashboard can only watch.
func (e engine) watched(name, label string, source stream.ConversationSource) dashboard.Source {
	return dashboard.Source{Name: name, Label: label, ConversationSource: source, Rooms: stream.NewRooms(source, e.renders)}
}

// run starts the loops and serves until ctx ends. Running replies then get until grace is over.
func run(ctx context.Context, listener net.Listener, app *fiber.App, e engine, greeting string, grace time.Duration, log *slog.Logger) (err error) {
	// The loops outlast the signal, since replies that are finishing need them.
	running, stopRunning := context.WithCancel(context.Background())
	var background sync.WaitGroup
	defer log.Info("stopped")
	defer background.Wait()
	defer stopRunning()
	for _, loop := range e.loops {
		background.Go(func() { loop(running) })
	}

	failed := make(chan error, 1)
	go func() { failed <- app.Listener(listener) }()
	log.Info("started", "addr", listener.Addr().String())
	fmt.Println(greeting)
	select {
	case err = <-failed:
	case <-ctx.Done():
		log.Info("stopping once running replies have finished", "at_most", grace)
	}
	e.runner.Drain(grace)
	e.streams.Close()
	if err := app.ShutdownWithTimeout(time.Second); err != nil {
		log.Info("closed connections that were still open")
	}
	return err
}
