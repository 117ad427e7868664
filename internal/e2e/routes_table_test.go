package e2e

import "net/http"

// routeTable says how every route answers each visitor, about a member's private conversation.
//
// A line is a request, who is admitted to it, and the answer that they get. The request is a method
// and a URL, then any of a Header:value, a form and a JSON body, none with a space in it. Its
// {placeholders} are those of walkFixture.values. A route can have several lines.
//
// Reads are sent first, and writes after them in this order. Whoever is admitted to a write does it,
// so one that would change the owner's data for good takes {person}, {own} or {unknown}.
func routeTable() []routeLine {
	const in, login = admitted, askedToSignIn
	var (
		// Signed out, another member, an operator, an admin, the owner.
		public    = routeAccess{in, in, in, in, in}
		signedIn  = routeAccess{login, in, in, in, in}
		ownerOnly = routeAccess{login, 404, 404, 404, in}
		reader    = routeAccess{login, 404, 403, 403, in}
		lister    = routeAccess{login, 404, in, in, in}
		handler   = routeAccess{login, 404, 403, 403, 403}
		operator  = routeAccess{login, 403, in, in, 403}
		admin     = routeAccess{login, 403, 403, in, 403}
		// An operator is sent on to the dashboard.
		chatPage = routeAccess{login, 404, 303, 303, in}
	)
	var (
		ok       = routeAnswer{status: http.StatusOK}
		shows    = routeAnswer{status: http.StatusOK, showsOwner: true}
		upgrades = routeAnswer{status: http.StatusSwitchingProtocols, showsOwner: true}
		moves    = routeAnswer{status: http.StatusSeeOther}
		invalid  = routeAnswer{status: http.StatusBadRequest}
		notFound = routeAnswer{status: http.StatusNotFound}
		gone     = routeAnswer{status: http.StatusNoContent}
	)
	return []routeLine{
		{"GET /health", public, ok},
		{"GET /static/{version}/{asset}", public, ok},

		{"GET /login", routeAccess{200, in, in, in, in}, moves},
		{"POST /login email=nobody@example.com&password=wrong", public, invalid},
		{"POST /logout", public, moves},
		{"GET /setup/{unknown}", public, notFound},
		{"POST /setup/{unknown}", public, notFound},
		{"GET /invite/{invite}", public, ok},
		{"POST /invite/{invite}", public, invalid},
		{"GET /reset/{reset}", public, ok},
		{"POST /reset/{reset}", public, invalid},

		{"GET /settings", signedIn, ok},
		{"POST /settings name=Somebody&theme=dark&announce=full", signedIn, moves},
		{"POST /settings/password", signedIn, invalid},
		{"POST /settings/tokens token_name=Another", signedIn, ok},
		{"POST /settings/tokens/{token}/revoke", ownerOnly, moves},

		{"GET /", signedIn, shows},
		{"GET /?leaf={reply}&receipt={reply}", signedIn, shows},
		{"GET /?receipt={reply} HX-Target:panel", signedIn, notFound},
		{"GET /c/{chat}", chatPage, shows},
		{"GET /c/{chat}?leaf={reply}", chatPage, shows},
		{"GET /c/{chat}?receipt={reply}", chatPage, shows},
		{"GET /c/{chat}?receipt={reply} HX-Target:panel", ownerOnly, shows},
		{"GET /c/{chat} HX-Target:panel", signedIn, ok},
		{"GET /c/{chat}?tree=1", chatPage, shows},
		{"GET /c/{chat}?tree=1 HX-Target:panel", ownerOnly, shows},
		{"GET /c/{own}?leaf={reply}", signedIn, ok},
		{"GET /c/{own}?around={reply}", signedIn, ok},
		{"GET /c/{own}?receipt={reply}", signedIn, ok},
		{"GET /c/{chat}/earlier?upto={reply}", ownerOnly, shows},
		{"GET /c/{own}/earlier?upto={reply}", signedIn, notFound},
		{"GET /c/{chat}/messages/{reply}/more", ownerOnly, ok},
		{"GET /c/{chat}/messages/{reply}/edit", ownerOnly, shows},
		{"GET /c/{own}/messages/{reply}/edit", signedIn, notFound},
		{"GET /c/{chat}/messages/{reply}/delete", ownerOnly, shows},
		{"GET /c/{chat}/manage", ownerOnly, shows},
		{"GET /c/{chat}/delete", ownerOnly, shows},
		{"GET /archive", signedIn, ok},
		{"POST /permissions/{unknown}?decision=once", signedIn, notFound},
		{"GET /search?q={word}", signedIn, shows},
		{"GET /search?q={word}&cursor=x", signedIn, invalid},
		{"GET /c/{own}?receipt={reply} HX-Target:panel", signedIn, notFound},
		{"GET /c/{chat}/latest", ownerOnly, moves},
		{"GET /c/{chat}/messages/{reply}/text", ownerOnly, shows},
		{"GET /c/{own}/messages/{reply}/text", signedIn, notFound},
		{"GET /c/{chat}/messages/{reply}/receipt", reader, shows},
		{"GET /c/{own}/messages/{reply}/receipt", signedIn, notFound},
		{"GET /c/{chat}/ask", ownerOnly, ok},
		{"GET /c/{chat}/privacy", ownerOnly, ok},
		{"GET /events", signedIn, shows},
		{"GET /events?c={chat}", ownerOnly, shows},
		{"GET /events?c={chat}&leaf={reply}&after=0&once=1", ownerOnly, shows},
		{"GET /events?c={own}&leaf={reply}", signedIn, ok},
		{"POST /files", signedIn, invalid},
		{"GET /files/{file}", reader, shows},
		{"POST /files/{file}/discard", signedIn, gone},
		{"POST /send conversation={own}&attachment={unknown}", signedIn, invalid},
		{"POST /send conversation={chat}&message=Hi", ownerOnly, moves},
		{"POST /send conversation={own}&parent={reply}&message=Hi", signedIn, notFound},
		{"POST /c/{chat}/stop", ownerOnly, moves},
		{"POST /c/{chat}/ask", ownerOnly, moves},
		{"POST /c/{chat}/withdraw", ownerOnly, moves},
		{"POST /c/{chat}/privacy", ownerOnly, moves},
		{"POST /c/{chat}/messages/{reply}/retry", ownerOnly, moves},
		{"POST /c/{own}/messages/{reply}/retry", signedIn, notFound},
		{"POST /c/{chat}/messages/{reply}/continue", ownerOnly, moves},
		{"POST /c/{own}/messages/{reply}/continue", signedIn, notFound},
		{"POST /c/{chat}/messages/{reply}/switch", ownerOnly, moves},
		{"POST /c/{own}/messages/{reply}/switch", signedIn, notFound},
		{"POST /c/{chat}/messages/{reply}/edit message=Hi", ownerOnly, invalid},
		{"POST /c/{chat}/messages/{unknown}/delete", ownerOnly, moves},
		{"POST /c/{own}/messages/{reply}/delete count=9", signedIn, moves},
		{"POST /c/{chat}/manage pinned=false", ownerOnly, moves},
		{"POST /c/{chat}/delete", ownerOnly, moves},

		{"GET /c/{chat}/export?format=markdown", ownerOnly, shows},
		{"GET /c/{chat}/export?format=json", ownerOnly, shows},
		{"GET /transfer", signedIn, shows},
		{"GET /transfer/export", signedIn, shows},
		{"GET /transfer/imports/{import}", ownerOnly, shows},
		{"POST /transfer", signedIn, invalid},
		{"POST /transfer/imports/{import}/stop", ownerOnly, moves},

		{"GET /dashboard", signedIn, shows},
		{"GET /dashboard?needs=failed", signedIn, shows},
		{"GET /dashboard?q={word}", signedIn, shows},
		{"GET /dashboard?c={chat}", lister, shows},
		{"GET /dashboard?c={chat}&leaf={reply}", lister, shows},
		{"GET /dashboard?c={own}&leaf={reply}", signedIn, notFound},
		{"GET /dashboard/events", signedIn, shows},
		{"GET /dashboard/events?q={word}", signedIn, shows},
		{"GET /dashboard/events?c={chat}", signedIn, shows},
		{"GET /dashboard/events?c={chat}&leaf={reply}&after=0&once=1", signedIn, shows},
		{"GET /dashboard/earlier?c={chat}&upto={reply}", reader, shows},
		{"GET /dashboard/needy", signedIn, ok},
		{"POST /dashboard/stop?c={chat}", reader, moves},
		{"POST /dashboard/retry?c={chat} model={model}", reader, moves},
		{"POST /dashboard/takeover?c={chat}", handler, moves},
		{"POST /dashboard/answer?c={chat} message=Hi", handler, moves},
		{"POST /dashboard/release?c={chat}", handler, moves},
		{"POST /dashboard/dismiss?c={chat}", lister, moves},
		{"POST /dashboard/dismiss-all", signedIn, moves},

		{"GET /direct", signedIn, ok},
		{"GET /direct?c={chat}", ownerOnly, shows},
		{"GET /direct?c={own}&leaf={reply}", signedIn, notFound},
		{"GET /direct/events", signedIn, ok},
		{"GET /direct/events?c={chat}", ownerOnly, shows},
		{"POST /direct/turns action=send&conversation={chat}&message=Hi&provider=Groq&address=https://api.groq.com/openai/v1&model=m", ownerOnly, shows},
		{"POST /direct/{chat}/turns/{unknown}", signedIn, invalid},
		{"GET /admin/direct", admin, ok},
		{"POST /admin/direct", admin, invalid},
		{"POST /admin/direct/remove name={unknown}", admin, notFound},

		{"GET /about", signedIn, shows},
		{"GET /about/events?seed=7", signedIn, ok},
		{"POST /about/faults seed=7&fault=drop", signedIn, moves},

		{"GET /admin", public, moves},
		{"GET /admin/people", admin, ok},
		{"GET /admin/people/{owner}", admin, ok},
		{"GET /admin/people/{owner}/delete", admin, ok},
		{"POST /admin/people email=new@example.com&role=member", admin, ok},
		{"POST /admin/people/invitations/{invitation}/withdraw", admin, moves},
		{"POST /admin/people/{person}/role role=operator", admin, moves},
		{"POST /admin/people/{person}/reset", admin, ok},
		{"POST /admin/people/{person}/disable", admin, moves},
		{"POST /admin/people/{person}/enable", admin, moves},
		{"POST /admin/people/{person}/delete", admin, moves},

		{"GET /admin/providers", admin, ok},
		{"POST /admin/providers", admin, invalid},
		{"GET /admin/providers/new", admin, ok},
		{"POST /admin/providers/new", admin, invalid},
		{"GET /admin/providers/{unknown}", admin, notFound},
		{"POST /admin/providers/{unknown}", admin, notFound},
		{"GET /admin/providers/{unknown}/models", admin, notFound},
		{"GET /admin/providers/{unknown}/model", admin, notFound},
		{"POST /admin/providers/{unknown}/model", admin, notFound},
		{"POST /admin/providers/{unknown}/test", admin, notFound},
		{"GET /admin/providers/{unknown}/remove", admin, notFound},
		{"POST /admin/providers/{unknown}/remove", admin, notFound},
		{"GET /admin/providers/{unknown}/several", admin, notFound},
		{"POST /admin/providers/{unknown}/several", admin, notFound},
		{"POST /admin/providers/{unknown}/refresh", admin, notFound},
		{"POST /admin/providers/{unknown}/disable", admin, notFound},
		{"POST /admin/providers/{unknown}/enable", admin, notFound},
		{"GET /admin/providers/prices", admin, ok},
		{"POST /admin/providers/prices", admin, invalid},
		{"GET /admin/routes", admin, ok},
		{"POST /admin/routes", admin, invalid},
		{"POST /admin/routes/{unknown}", admin, notFound},
		{"GET /admin/routes/{unknown}/remove", admin, notFound},
		{"POST /admin/routes/{unknown}/remove", admin, notFound},
		{"POST /v1/providers", admin, invalid},
		{"PUT /v1/routes/{unknown}", admin, invalid},

		{"GET /usage", signedIn, ok},
		{"GET /usage/export", signedIn, ok},
		{"GET /admin/budgets", admin, ok},
		{"POST /admin/budgets", admin, invalid},
		{"POST /admin/budgets/remove subject=instance&period=day", admin, moves},
		{"POST /admin/budgets/limits requests_a_minute=600&concurrent_turns=256", admin, moves},
		{"GET /v1/budgets", signedIn, ok},
		{`PUT /v1/budgets/{unknown} {"period":"day","limit":"1"}`, admin, invalid},

		{"GET /admin/settings", admin, ok},
		{"POST /admin/settings", admin, moves},
		{"POST /admin/settings/webhook", admin, invalid},
		{"POST /admin/settings/webhook/test", admin, invalid},
		{"GET /admin/settings/webhook/remove", admin, moves},
		{"POST /admin/settings/webhook/remove", admin, moves},
		{"GET /admin/audit", admin, ok},
		{"GET /admin/audit?c={chat}", admin, ok},

		{`POST /v1/chat/completions X-Session-Id:{unknown} {"model":"coding","n":2}`, signedIn, invalid},
		{`POST /v1/embeddings {"model":"{unknown}","input":"Hi"}`, signedIn, notFound},
		{"GET /v1/models", signedIn, ok},
		{"GET /v1/models/{unknown}", signedIn, notFound},
		{"POST /v1/files", signedIn, invalid},
		{"GET /v1/files/{file}", reader, shows},
		{`POST /v1/chat {"message":"Hi","session_id":"{chat}","supervised":true}`, ownerOnly, ok},
		{`POST /v1/chat {"message":"Hi","session_id":"{own}","parent_id":"{reply}"}`, signedIn, notFound},
		{"GET /v1/conversations", signedIn, shows},
		{"GET /v1/conversations?q={word}", signedIn, shows},
		{"GET /v1/conversations?scope=all", operator, ok},
		{"GET /v1/conversations?scope=all&needs=failed", operator, ok},
		{"GET /v1/conversations?scope=all&q={word}", operator, ok},
		{"GET /v1/conversations/{chat}", lister, shows},
		{"GET /v1/conversations/{chat}/messages", reader, shows},
		{"GET /v1/conversations/{chat}/stream", reader, shows},
		{"GET /v1/conversations/{chat}/stream?after=999999", reader, ok},
		{"GET /v1/conversations/{chat}/ws Upgrade:websocket", reader, upgrades},
		{"POST /v1/conversations/{chat}/stop", reader, shows},
		{"POST /v1/conversations/{chat}/takeover", handler, ok},
		{`POST /v1/conversations/{chat}/messages {"text":"Hi"}`, handler, ok},
		{"POST /v1/conversations/{chat}/release", handler, ok},
		{"POST /v1/conversations/{chat}/dismiss", lister, shows},
		{"POST /v1/conversations/{chat}/ask", ownerOnly, shows},
		{"DELETE /v1/conversations/{chat}/ask", ownerOnly, shows},
		{"DELETE /v1/conversations/{chat}/supervision", ownerOnly, shows},
		{`PATCH /v1/conversations/{chat} {"pinned":false}`, ownerOnly, shows},
		{"DELETE /v1/conversations/{chat}", ownerOnly, gone},
		{"POST /v1/messages/{reply}/regenerate", ownerOnly, ok},
		{`POST /v1/messages/{reply}/edit {"message":"Hi"}`, ownerOnly, invalid},
		{"DELETE /v1/messages/{reply}", ownerOnly, gone},
		{`POST /v1/permissions/{unknown} {"decision":"once"}`, signedIn, notFound},
		{"POST /v1/permissions/{unknown}/extend", signedIn, notFound},
		{"GET /v1/events", signedIn, shows},
		{"GET /v1/events?scope=all", operator, ok},
		{"GET /v1/ledger", signedIn, ok},
		{"GET /v1/ledger?session_id={chat}", signedIn, ok},
	}
}
