package aboutview

// node is a part of the system. static/css/about.css places it and draws its wire, by its id.
type node struct {
	id, name, caption, role string
	// step is its place on a token's path, or 0 beside it.
	step int
}

func nodes() []node {
	return []node{
		{"provider", "Provider", "any model", "The service that runs the model, hosted or on your own machine. It streams its answer to the gateway, token by token.", 1},
		{"gateway", "Gateway", "routes, retries", "Picks the model, speaks its provider's format, and retries a request that fails before any output. It hands the turn one kind of event, whoever answered.", 2},
		{"ledger", "Ledger", "every request", "A row for every request that the gateway makes, failed attempts included, opened before it is sent. A cost that is not known says so, and is never zero.", 0},
		{"turn", "Turn", "one reply", "Runs a reply on the server, so that closing the tab does not end it. It makes frames of the gateway's events, and notices when the AI may be stuck.", 3},
		{"writer", "Writer", "group commit", "Gives each frame its conversation's next number, and commits the frames of all conversations to Postgres together, many times a second.", 4},
		{"postgres", "Postgres", "the log", "Holds every conversation's log, and is the first of three sources. A frame is committed before anyone sees it, so what you have read survives a crash.", 5},
		{"fanout", "Fan-out", "to each viewer", "Hands committed frames to the gates in this process, and tells other processes to read the log. A slow viewer never slows a turn.", 6},
		{"remote", "Remote", "another backend", "The second source: another Glassbox, or any backend with the same API, which operators can watch but not change. Its frames meet the same gate.", 0},
		{"simulation", "Simulation", "in memory", "The third source: seeded conversations in memory, whose frames can be dropped, doubled, reordered, sent in a burst or stalled. One is playing below.", 0},
		{"gate", "Gate", "once, in order", "Passes the next frame, drops one that it has seen, and on a jump backfills from the source. So each frame reaches the views once and in order, whatever the source did.", 7},
		{"views", "Views", "HTML", "Render frames as HTML on the server, and share that render among viewers. No view knows which source it is showing.", 8},
		{"dashboard", "Dashboard", "watch, step in", "A live list built from the same views, with the conversations that need a person first. From here an operator can stop a reply, retry it or take over.", 0},
		{"sse", "SSE", "one stream a tab", "Server-sent events carry the HTML over the tab's single connection. After a break, the stream resumes from the last frame that the page showed.", 9},
		{"browser", "Browser", "swaps it in", "Swaps each fragment into the page, and says so when its connection is down. With JavaScript off, the same pages work as plain HTML.", 10},
	}
}
