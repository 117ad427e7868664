// The chat page.
import { enableComposer } from "./composer.js";
import { defineConnection } from "./connection.js";
import { enableCopy } from "./copy.js";
import { need, onHtmx } from "./dom.js";
import { follow } from "./follow.js";
import { narrator } from "./narrate.js";
import { definePatches } from "./patch.js";

definePatches();
defineConnection();
enableCopy();

const transcript = need("#transcript", HTMLElement);
const box = need("#message", HTMLTextAreaElement);
const toEnd = follow(transcript);
const settlePending = enableComposer(toEnd);
const narrate = narrator(transcript);

/** @type {Element | null} */
let focused = null;
document.addEventListener("focusin", () => (focused = document.activeElement));

onHtmx("sseMessage", () => {
  settlePending();
  narrate();
  const title = `${need("h1", HTMLElement).textContent} · Glassbox`;
  if (document.title !== title) document.title = title;
  // Stop, Retry and Continue go away once they have done their work.
  if (focused && !focused.isConnected && document.activeElement === document.body) box.focus({ preventScroll: true });
});

// htmx only tracks the submit buttons that it has processed, and those in patches never are.
/** @type {string | null | undefined} */
let action;
document.addEventListener("submit", (event) => (action = event.submitter?.getAttribute("formaction")), true);
onHtmx("configRequest", (request) => (request.path = action ?? request.path));

function toLatestReply() {
  const reply = [...document.querySelectorAll("article")].at(-1);
  reply?.setAttribute("tabindex", "-1");
  reply?.focus({ preventScroll: true });
  toEnd();
}
need("#to-latest", HTMLElement).addEventListener("click", toLatestReply);
need("#to-composer", HTMLElement).addEventListener("click", () => box.focus());

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229) return;
  if (event.key === "Escape" && !document.querySelector(":popover-open")) document.getElementById("stop")?.click();
  if (!event.altKey || !event.shiftKey || !["KeyL", "KeyM"].includes(event.code)) return;
  event.preventDefault();
  if (event.code === "KeyL") toLatestReply();
  else box.focus();
});
