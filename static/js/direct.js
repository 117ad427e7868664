// The direct page. It asks the provider and relays the text; what it shows comes back from the server, as on the chat page.
import { drafts } from "./composer.js";
import { defineConnection } from "./connection.js";
import { enableCopy } from "./copy.js";
import { choice, enableAccount, replaceKey } from "./direct-account.js";
import { holdsKey } from "./direct-keys.js";
import { ask, rejectsKey } from "./direct-provider.js";
import { post, Refusal, Relay } from "./direct-relay.js";
import { keepFocus, need, sends } from "./dom.js";
import { follow } from "./follow.js";
import { narrator } from "./narrate.js";
import { definePatches, onNews } from "./patch.js";

/** @typedef {{ conversation: string, reply: string, batches?: string, messages: object[] }} Errand */

definePatches();
defineConnection();
enableCopy();
enableAccount();

const transcript = need("#transcript", HTMLElement);
const composer = need("#composer", HTMLFormElement);
const box = need("#message", HTMLTextAreaElement);
const error = need("#composer-error", HTMLElement);
const toEnd = follow(transcript);
const narrate = narrator(transcript);
keepFocus(() => box);

const shown = (/** @type {string} */ name) => need(`#target [name=${name}]`, HTMLInputElement).value;
const fresh = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

let conversation = shown("conversation");
// It makes a request whose answer was lost count once when it is sent again.
let nonce = fresh();
let starting = false;
// A browser that is leaving the page breaks the provider's connection first, which is not the provider's doing.
let leaving = false;
/** @type {{ relay: Relay, fetching: AbortController, over: Promise<unknown> } | undefined} this tab's reply */
let running;

const draftName = () => `glassbox:draft:${document.body.dataset.user}:direct:${conversation}`;
// A key that was pasted here by mistake must not outlive Forget in a draft.
const keepDraft = () => drafts.set(draftName(), holdsKey(box.value) ? "" : box.value);

/** @param {unknown} cause */
function complain(cause) {
  if (!(cause instanceof Refusal)) throw cause;
  error.textContent = cause.message;
}

/**
 * Points the URL and the stream at a conversation's current branch, unless they are there.
 * @param {string} id
 */
function open(id) {
  const url = new URL(location.href);
  if (id === conversation && !url.searchParams.has("leaf")) return;
  conversation = id;
  url.searchParams.set("c", id);
  url.searchParams.delete("leaf");
  history.replaceState(null, "", url);
  const live = /** @type {Element} */ (need("#live", HTMLElement).cloneNode());
  live.setAttribute("sse-connect", `${live.getAttribute("sse-connect")?.split("?")[0]}?${new URLSearchParams({ c: id, after: "-1" })}`);
  htmx.swap("#live", live.outerHTML, { swapStyle: "outerHTML", swapDelay: 0, settleDelay: 0 });
}

/**
 * @param {Errand} errand
 * @param {import("./direct-provider.js").Account} account
 * @param {string} model
 */
async function run({ batches, messages, reply }, account, model) {
  if (!batches) return;
  const relay = new Relay(batches);
  const fetching = new AbortController();
  // Whatever ends the relay, a stop from elsewhere included, ends the request.
  const over = relay.run().catch(complain).finally(() => {
    fetching.abort();
    running = undefined;
  });
  running = { relay, fetching, over };
  const report = await ask(account, { model, messages }, fetching.signal, (text, reasoning) => relay.add(text, reasoning));
  relay.end(leaving && report.broken ? { outcome: "interrupted" } : report);
  await over;
  if (rejectsKey(report)) replaceKey(account, () => start("regenerate", reply));
}

/**
 * @param {string} action send, regenerate or continue
 * @param {string} [target] the message to act on
 */
async function start(action, target) {
  if (starting) return;
  starting = true;
  try {
    // The stream can tell of a reply's end before the relay hears of it.
    if (!document.getElementById("stop")) await Promise.race([running?.over, new Promise((wake) => setTimeout(wake, 1000))]);
    if (running) throw new Refusal("A reply is still running in this conversation. Wait for it, or stop it.");
    const chosen = await choice(() => start(action, target));
    if (!chosen) return;
    const { account, provider, model } = chosen;
    const message = action === "send" ? box.value : "";
    if (holdsKey(`${message} ${model}`)) throw new Refusal("The message holds your key, and messages are stored in Glassbox. Take the key out to send it.");
    error.textContent = "";
    const supervised = document.querySelector("#supervised:checked") ? "on" : "";
    const fields = { action, conversation, target: target ?? shown("parent"), message, provider, address: account.address, model, supervised };
    /** @type {Errand} */
    const errand = JSON.parse(await post(composer.dataset.start ?? "", new URLSearchParams({ ...fields, key: nonce + action + (target ?? "") })));
    nonce = fresh();
    if (box.value.startsWith(message)) box.value = box.value.slice(message.length);
    drafts.set(draftName(), "");
    open(errand.conversation);
    keepDraft();
    toEnd();
    run(errand, account, model);
  } catch (cause) {
    complain(cause);
  } finally {
    starting = false;
  }
}

box.value ||= drafts.get(draftName());
box.addEventListener("input", keepDraft);
box.addEventListener("keydown", (event) => {
  if (!sends(event)) return;
  event.preventDefault();
  composer.requestSubmit();
});
composer.addEventListener("submit", (event) => {
  event.preventDefault();
  box.focus();
  if (new Blob([box.value]).size > 1 << 20) error.textContent = "The message is over the limit of 1 MB. Shorten it, or send it in parts.";
  else if (box.value.trim()) start("send");
  else if (!running) error.textContent = "The message is empty. Write something to send.";
});

// The buttons of shared fragments all submit this form.
need("#actions", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  const button = event.submitter;
  if (!(button instanceof HTMLButtonElement)) return;
  if (button.dataset.direct) start(button.dataset.direct, button.value);
  // Stopping here keeps the text that has arrived but is not relayed yet.
  else if (button.id === "stop" && running) running.fetching.abort();
  else post(button.formAction, new URLSearchParams()).then(() => open(conversation), complain);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing && !document.querySelector(":popover-open")) document.getElementById("stop")?.click();
});

onNews(() => {
  narrate();
  const title = `${need("h1", HTMLElement).textContent} · ${document.body.dataset.product}`;
  if (document.title !== title) document.title = title;
});
addEventListener("beforeunload", (event) => {
  leaving = true;
  if (running) event.preventDefault();
});
addEventListener("pagehide", () => running?.relay.abandon());
// Whoever was asked, and stayed, is still here to press something.
for (const event of ["keydown", "pointerdown", "pageshow"]) addEventListener(event, () => (leaving = false));
