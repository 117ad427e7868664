// Passes a reply's text to Glassbox in numbered batches, one at a time, each sent until it is taken.
import { need } from "./dom.js";

/** @typedef {import("./direct-answer.js").Report} Report */

const spacing = 50;
const heartbeat = 500;
const retryPause = 300;
// A batch that is lost must be sent again well within the lease of 10 s.
const patience = 4000;
// Of each kind of output. Even escaped, a batch fits the 64 KB that a closing page may still send.
const batchLength = 5000;

const clock = new Worker(new URL("direct-clock.js", import.meta.url));

/** @param {number} ms */
const sleep = (ms) =>
  new Promise((wake) => {
    clock.onmessage = wake;
    clock.postMessage(ms);
    // Should the worker not have loaded, a visible tab still goes on.
    setTimeout(wake, ms + heartbeat);
  });

/** Glassbox said no, or with the status 0 said nothing. */
export class Refusal extends Error {
  status = 0;
}

/**
 * Posts to Glassbox, and returns the answer's text.
 * @param {string} url
 * @param {URLSearchParams | object} body
 * @param {RequestInit} [options]
 */
export async function post(url, body, options = { signal: AbortSignal.timeout(30000) }) {
  const form = body instanceof URLSearchParams;
  const headers = {
    "HX-Request": "true",
    "X-CSRF-Token": need("#composer [name=csrf_token]", HTMLInputElement).value,
    ...(!form && { "Content-Type": "application/json" }),
  };
  const refusal = new Refusal("Glassbox could not be reached. Try again.");
  try {
    const answer = await fetch(url, { method: "POST", headers, body: form ? body : JSON.stringify(body), ...options });
    const text = await answer.text();
    if (answer.ok) return text;
    refusal.status = answer.status;
    if (answer.headers.get("Content-Type")?.startsWith("text/plain")) refusal.message = text;
  } catch {
    // The refusal says so.
  }
  throw refusal;
}

export class Relay {
  #waiting = { text: "", reasoning: "" };
  /** The batch on its way. Without output it is a heartbeat, and has the number of the one before. */
  #batch = { number: 0, text: "", reasoning: "" };
  /** @type {Report | undefined} */
  #report;
  #url;

  /** @param {string} url */
  constructor(url) {
    this.#url = url;
  }

  /**
   * @param {string} text
   * @param {string} reasoning
   */
  add(text, reasoning) {
    this.#waiting.text += text;
    this.#waiting.reasoning += reasoning;
  }

  /** @param {Report} report */
  end(report) {
    this.#report = report;
  }

  /** Ends the reply as the page goes away. Should this be lost, the lease lapses to the same effect. */
  abandon() {
    this.#fill();
    const end = this.#end() ?? { outcome: "interrupted" };
    post(this.#url, { ...this.#batch, end }, { keepalive: true }).catch(() => {});
  }

  /** Relays until the reply has ended, here or elsewhere. It throws a refusal that no retry can mend. */
  async run() {
    for (let sentAt = performance.now(), running = true; running; ) {
      if (this.#waiting.text.length + this.#waiting.reasoning.length < batchLength) await sleep(spacing);
      if (!this.#fill() && !this.#report && performance.now() - sentAt < heartbeat) continue;
      sentAt = performance.now();
      running = await this.#send();
    }
  }

  /** Moves output into the batch, unless it still has some, and says whether it has any now. */
  #fill() {
    const batch = this.#batch;
    if (batch.text || batch.reasoning) return true;
    for (const kind of /** @type {const} */ (["text", "reasoning"])) {
      const waiting = this.#waiting[kind];
      const last = this.#report && waiting.length <= batchLength;
      // Half a surrogate pair waits for its other half.
      batch[kind] = last ? waiting : waiting.slice(0, batchLength).replace(/[\uD800-\uDBFF]$/, "");
      this.#waiting[kind] = waiting.slice(batch[kind].length);
    }
    const filled = Boolean(batch.text || batch.reasoning);
    if (filled) batch.number++;
    return filled;
  }

  #end() {
    return this.#waiting.text || this.#waiting.reasoning ? undefined : this.#report;
  }

  async #send() {
    const end = this.#end();
    try {
      const { running } = JSON.parse(await post(this.#url, { ...this.#batch, end }, { signal: AbortSignal.timeout(patience) }));
      this.#batch.text = this.#batch.reasoning = "";
      return Boolean(running);
    } catch (cause) {
      const status = cause instanceof Refusal ? cause.status : 0;
      // Figures that are refused become unknown, and cost the reply nothing.
      if (status === 400 && (end?.usage || end?.cost)) this.#report = { ...end, usage: undefined, cost: undefined };
      else if (status >= 400 && status < 500 && status !== 408 && status !== 429) throw cause;
      else await sleep(retryPause);
      return true;
    }
  }
}
