// The chat page.
import { enableComposer } from "./composer.js";
import { defineConnection } from "./connection.js";
import { enableCopy } from "./copy.js";
import { honourFormActions, keepFocus, need, onClick, onHtmx } from "./dom.js";
import { follow } from "./follow.js";
import { narrator } from "./narrate.js";
import { definePatches } from "./patch.js";

definePatches();
defineConnection();
enableCopy();

const transcript = need("#transcript", HTMLElement);
const box = need("#message", HTMLTextAreaElement);
const toEnd = follow(transcript);
const settlePending = enableComposer(toEnd, "user");
const narrate = narrator(transcript);

honourFormActions();
keepFocus(() => box);

// What the panel shows changes only with the branch, or when a turn starts or ends.
const turnState = () => need("#target", HTMLElement).outerHTML;
let panelAt = turnState();

onHtmx("sseMessage", () => {
  const now = need("#panel", HTMLElement).hidden ? "" : turnState();
  if (now && now !== panelAt) import("./panel.js").then(({ refreshPanel }) => refreshPanel());
  panelAt = now;
  settlePending();
  narrate();
  const title = `${need("h1", HTMLElement).textContent} · ${document.body.dataset.product}`;
  if (document.title !== title) document.title = title;
});

onClick("a[data-panel]", async (link) => (await import("./panel.js")).showPanel(link));
onClick("a[data-dialog]", async (link) => (await import("./dialog.js")).showDialog(link));
onClick("#earlier", async () => (await import("./earlier.js")).loadEarlier());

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
  if (event.key === "Escape" && !document.querySelector(":popover-open, dialog[open]")) document.getElementById("stop")?.click();
  if (!event.altKey || !event.shiftKey || !["KeyL", "KeyM"].includes(event.code)) return;
  event.preventDefault();
  if (event.code === "KeyL") toLatestReply();
  else box.focus();
});
