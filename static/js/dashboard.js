// The dashboard page.
import { announce, announceReply } from "./announce.js";
import { notice } from "./attention.js";
import { rowsOf, sayHeld, swapRows, tick } from "./board.js";
import { enableComposer } from "./composer.js";
import { defineConnection, hold } from "./connection.js";
import { enableCopy } from "./copy.js";
import { honourFormActions, keepFocus, need, onClick, onHtmx, storage } from "./dom.js";
import { follow } from "./follow.js";
import { definePatches, onNews } from "./patch.js";

definePatches((target, content) => {
  if (target.id === "rows") notice(need("#counts", HTMLElement), content);
  return swapRows(target, content);
});
defineConnection();
enableCopy();
honourFormActions();
onClick("#earlier", async () => (await import("./earlier.js")).loadEarlier());

const box = need("#message", HTMLTextAreaElement);
const settlePending = enableComposer(follow(need("#transcript", HTMLElement)), "operator");
keepFocus(() => (box.checkVisibility() ? box : need("#pane", HTMLElement)));
document.querySelector(".row [aria-current]")?.scrollIntoView({ block: "nearest" });

const pause = need("#pause", HTMLButtonElement);
const remembered = storage("sessionStorage");
let paused = false;

/**
 * While paused, the tab's title and announcements stay true, and the changes are counted.
 * @param {string} patch
 */
function countChanges(patch) {
  const swaps = [...new DOMParser().parseFromString(patch, "text/html").querySelectorAll("template")].map((swap) => swap.content);
  const [counts, rows, head] = ["counts", "rows", "pane-head"].map((id) => swaps.map((swap) => swap.getElementById(id)).find(Boolean));
  if (!counts || !rows) return;
  // A pause does not outlast the right to read.
  if (document.querySelector("[data-readable]") && !head?.hasAttribute("data-readable")) return setPaused(false);
  notice(counts, rows);
  const [shown, fresh] = [document, rows].map((root) => new Map(rowsOf(root).map((row) => [row.id, row.getAttribute("data-state")])));
  const changes = [...new Set([...shown.keys(), ...fresh.keys()])].filter((id) => shown.get(id) !== fresh.get(id)).length;
  sayHeld(`Paused: ${changes} ${changes === 1 ? "change" : "changes"} waiting`);
}

/** @param {boolean} on */
function setPaused(on) {
  paused = on;
  remembered.set("glassbox:paused", on ? "1" : "");
  need("#main", HTMLElement).toggleAttribute("data-paused", on);
  need("#pause span", HTMLElement).textContent = on ? "Resume updates" : "Pause updates";
  sayHeld(on ? "Paused" : "");
  hold(on ? countChanges : undefined);
}
if (remembered.get("glassbox:paused")) setPaused(true);
pause.addEventListener("click", () => {
  setPaused(!paused);
  announce(paused ? "Updates paused." : "Updates resumed.", true);
});
// Whoever acts must see what came of it.
onHtmx("beforeRequest", () => paused && setPaused(false));

/** @type {Record<string, string>} */
const results = { stop: "Stopped.", retry: "Retrying.", dismiss: "Dismissed." };
onHtmx("afterRequest", ({ successful, requestConfig }) => {
  const result = results[new URL(requestConfig.path, location.href).pathname.split("/").at(-1) ?? ""];
  if (successful && result) announce(result);
});

tick();
setInterval(() => paused || document.hidden || tick(), 1000);

const handler = () => document.querySelector("#pane-head [data-handler]")?.textContent ?? "";
const lastAsked = () => [...document.querySelectorAll("article[data-role=user]")].at(-1);
let [handledBy, asked] = [handler(), lastAsked()?.id];

onNews(() => {
  settlePending();
  if (handledBy && handler() && handler() !== handledBy) announce(`${handler()}.`);
  // Only an operator who has taken over needs to hear the other side.
  const message = lastAsked();
  if (asked && message && message.id !== asked && box.checkVisibility() && document.body.dataset.announce !== "off") {
    const speaker = message.querySelector("h2")?.lastChild?.textContent;
    if (document.body.dataset.announce === "full") announceReply(`${speaker}: ${message.querySelector(".plain")?.textContent}`);
    else announce(`${speaker} wrote.`);
  }
  [handledBy, asked] = [handler(), message?.id];
});
