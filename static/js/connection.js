// The tab's one stream. htmx's SSE extension sees an EventSource that never fails; behind it this
// reconnects from the exact cursor, which the extension's own retry would lose.
import { announce } from "./announce.js";
import { need, onHtmx } from "./dom.js";
import { claimSlot, hasSlot, releaseSlot } from "./slots.js";

// The server sends something at least every 1.5 s.
const silenceLimit = 4000;
const bannerDelay = 700;
const pollPause = 700;
const noDatabase = "Glassbox cannot reach its database.";

/** @typedef {"" | "reconnecting" | "signed-out" | "gone"} State */

/** @type {State} */
let state = "";
/** @type {((patch: string) => void) | undefined} */
let holder;
const releases = new EventTarget();

/**
 * Hands patches to a listener instead of the page. Called without one, it brings the page up to date.
 * @param {(patch: string) => void} [listener]
 */
export function hold(listener) {
  holder = listener;
  if (!holder) releases.dispatchEvent(new Event("release"));
}

/**
 * @param {State} next
 * @param {string} [cause]
 */
function show(next, cause = "") {
  if (next) need("#connection [data-cause]", HTMLElement).textContent = cause;
  if (next === state) return;
  // A new sign-in has a new CSRF token.
  if (state === "signed-out" && !next) location.reload();
  state = next;
  document.body.toggleAttribute("data-offline", Boolean(state));
  need("#connection [data-state=signed-out] a", HTMLAnchorElement).search =
    new URLSearchParams({ next: location.pathname + location.search }).toString();
  for (const banner of document.querySelectorAll("#connection > p")) {
    const applies = banner.getAttribute("data-state") === state;
    banner.toggleAttribute("hidden", !applies);
    if (applies) announce(banner.querySelector("span")?.textContent ?? "");
  }
  if (!state) announce("Connected again.");
}

class Connection extends EventTarget {
  /** @type {EventSource | undefined} */
  #source;
  #timer = 0;
  #banner = 0;
  #failures = 0;
  // Connections in a row that opened but never caught up. On a slow link each gets longer than the last.
  #starved = 0;
  #closed = new AbortController();
  #url;
  #cursor;

  /** @param {string} url */
  constructor(url) {
    super();
    this.#url = new URL(url, location.href);
    this.#cursor = Number(this.#url.searchParams.get("after") ?? -1);
    const { signal } = this.#closed;
    document.addEventListener("visibilitychange", () => this.#resume(), { signal });
    addEventListener("pageshow", (event) => event.persisted && this.#resume(), { signal });
    releases.addEventListener("release", () => this.#resume(), { signal });
    addEventListener("pagehide", () => this.#pause(), { signal });
    addEventListener("focus", () => (state ? this.#resume() : claimSlot()), { signal });
    addEventListener("storage", () => this.#source && !hasSlot() && this.#later(pollPause), { signal });
    // A patch whose target is missing means that the page is not what the server thinks it is.
    document.addEventListener("htmx:oobErrorNoTarget", () => this.#later(pollPause, -1), { signal });
    this.#resume();
  }

  close() {
    this.#closed.abort();
    this.#pause();
  }

  #resume() {
    if (document.hidden) return this.#pause();
    claimSlot();
    this.#open();
  }

  #pause() {
    this.#drop();
    clearTimeout(this.#banner);
    this.#banner = 0;
    releaseSlot();
  }

  #drop() {
    clearTimeout(this.#timer);
    this.#source?.close();
    this.#source = undefined;
  }

  /**
   * @param {number} delay
   * @param {number} [cursor]
   */
  #later(delay, cursor = this.#cursor) {
    this.#drop();
    this.#cursor = cursor;
    this.#timer = setTimeout(() => this.#open(), delay);
  }

  #open() {
    this.#drop();
    this.#url.searchParams.set("after", String(this.#cursor));
    this.#url.searchParams.set("once", hasSlot() ? "" : "1");
    const source = (this.#source = new EventSource(this.#url));
    this.#watch();
    source.onerror = () => this.#fail(bannerDelay);
    source.onopen = () => this.#starved++;
    source.addEventListener("ping", (event) => {
      this.#starved = 0;
      this.#alive();
      show(event.data === "ok" ? "" : "reconnecting", event.data === "ok" ? "" : noDatabase);
    });
    source.addEventListener("reset", () => (this.#cursor = -1));
    source.addEventListener("patch", (event) => {
      if (event.lastEventId) this.#starved = 0;
      this.#alive();
      show("");
      if (holder) return holder(event.data);
      const seq = event.lastEventId ? Number(event.lastEventId) : this.#cursor;
      if (seq < this.#cursor) return;
      this.#cursor = seq;
      this.dispatchEvent(new MessageEvent("patch", { data: event.data }));
    });
    source.addEventListener("end", (event) => {
      this.#starved = 0;
      if (event.data === "polled") this.#later(pollPause);
      else this.#end(event.data);
    });
  }

  #watch() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#fail(0), silenceLimit * Math.max(1, this.#starved));
  }

  #alive() {
    this.#watch();
    clearTimeout(this.#banner);
    this.#banner = this.#failures = 0;
  }

  /** @param {State} why */
  #end(why) {
    this.#pause();
    show(why);
  }

  /** @param {number} grace how long a quick recovery may go unmentioned */
  async #fail(grace) {
    const failures = ++this.#failures;
    this.#banner ||= setTimeout(() => show("reconnecting"), grace);
    this.#later(Math.min(2000, 200 * failures) * (1 + Math.random() / 2));
    // EventSource hides the status, so ask for it.
    const probe = { method: "HEAD", headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(silenceLimit) };
    const status = await fetch(this.#url, probe).then((answer) => answer.status, () => 0);
    if (!this.#failures || this.#closed.signal.aborted) return;
    if (status === 401) this.#end("signed-out");
    else if (status === 403 || status === 404) this.#end("gone");
    else if (status === 503) show("reconnecting", noDatabase);
  }
}

export function defineConnection() {
  Object.assign(htmx, { createEventSource: (/** @type {string} */ url) => new Connection(url) });
  onHtmx("responseError", ({ xhr }) => xhr.status === 401 && show("signed-out"));
}
