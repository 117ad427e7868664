// The About page. Its simulated text is never spoken: only what each fault did.
import { announce } from "./announce.js";
import { defineConnection, hold } from "./connection.js";
import { need, onHtmx } from "./dom.js";
import { follow } from "./follow.js";
import { definePatches } from "./patch.js";

definePatches();
defineConnection();
follow(need("#transcript", HTMLElement));

// The style sheet shows a node's role. Escape puts it away until the reader comes to that node again.
for (const node of document.querySelectorAll("#map > li")) {
  const restore = () => node.removeAttribute("data-dismissed");
  node.addEventListener("pointerenter", restore);
  node.addEventListener("focusin", restore);
  node.querySelector("button")?.addEventListener("click", (event) => {
    restore();
    // Safari gives a tapped button no focus.
    /** @type {HTMLElement} */ (event.currentTarget).focus();
  });
  document.addEventListener("keydown", (event) => event.key === "Escape" && node.setAttribute("data-dismissed", ""));
}

const pause = need("#pause", HTMLButtonElement);
const paused = () => pause.hasAttribute("data-paused");

/** @param {boolean} on */
function setPaused(on) {
  pause.toggleAttribute("data-paused", on);
  need("#pause span", HTMLElement).textContent = on ? "Resume" : "Pause";
  hold(on ? () => {} : undefined);
}
pause.addEventListener("click", () => {
  setPaused(!paused());
  announce(paused() ? "Paused." : "Resumed.", true);
});

const error = need("#fault-error", HTMLElement);
onHtmx("beforeRequest", () => {
  error.textContent = "";
  // Whoever fires a fault must see what came of it.
  if (paused()) setPaused(false);
});
onHtmx("afterRequest", ({ successful, xhr }) => {
  if (!successful) error.textContent = `The fault was not fired. ${xhr.responseText || "Glassbox could not be reached."}`;
});

const effect = () => need("#effect", HTMLElement);
let told = effect().textContent;
onHtmx("sseMessage", () => {
  const now = effect().textContent;
  // A conversation that ends by itself is no news to someone who is reading elsewhere.
  const concerned = told !== now && need("#simulation", HTMLElement).contains(document.activeElement);
  if (concerned && !effect().querySelector("[data-quiet]")) announce(now ?? "", true);
  told = now;
});
