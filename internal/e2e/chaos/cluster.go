package chaos

import (
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/faultproxy"
)

// cluster is two processes on one Postgres, with one account.
type cluster struct {
	postgres     *postgres
	nodes        [2]*node
	email, token string
}

// node is one process, which reaches the database and the provider through proxies of its own.
type node struct {
	server             *app.Server
	database, provider *faultproxy.Proxy
	// streaming counts its requests to the provider that are past their first token.
	streaming atomic.Int64
	// mend ends its lasting fault now, if it has one.
	mend func()
}

func startCluster(t *testing.T, program *app.Program, provider *provider, options []app.Option) *cluster {
	c := &cluster{postgres: startPostgres(t)}
	for i := range c.nodes {
		n := &node{database: faultproxy.Start(t, "unix", c.postgres.socket()), mend: func() {}}
		n.server = program.Prepare(t, append([]app.Option{
			// This keeps the tests' shared Postgres out of it, and the next two name ours.
			app.PrivatePostgres(),
			app.Env("DATABASE_URL", c.postgres.urlAt(n.database.Addr())),
			app.Env("GLASSBOX_SECRET_KEY", "a secret key that both processes share"),
			app.Env("GLASSBOX_STUCK_AFTER", "1s"),
			app.ScriptAll(provider.script(&n.streaming)),
		}, options...)...)
		address, err := url.Parse(n.server.ProviderURL)
		must(t, err)
		n.provider = faultproxy.Start(t, "tcp", address.Host)
		address.Host = n.provider.Addr()
		n.server.SetEnv("GLASSBOX_PROVIDER_URL", address.String())
		n.server.Start()
		c.nodes[i] = n
	}
	c.email = c.nodes[0].server.AddUser("member")
	c.token = c.nodes[0].server.Token(c.email)
	return c
}

// suffer has a fault that has just begun end after d, while others are dealt.
func (n *node) suffer(d time.Duration, mend func()) {
	n.mend = sync.OnceFunc(mend)
	time.AfterFunc(d, n.mend)
}
