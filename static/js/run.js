// The page of an agent's run.
import { defineConnection } from "./connection.js";
import { enableCopy } from "./copy.js";
import { honourFormActions, keepFocus, need, onClick, onHtmx, refusal } from "./dom.js";
import { follow } from "./follow.js";
import { narrator } from "./narrate.js";
import { definePatches, onNews } from "./patch.js";

// A gate holds an unsent comment, so it is replaced only once it has been passed.
definePatches((old, fresh) => Boolean(old.getAttribute("data-gate")) && old.getAttribute("data-gate") === fresh.firstElementChild?.getAttribute("data-gate"));
defineConnection();
enableCopy();
honourFormActions();

const transcript = need("#transcript", HTMLElement);
const toEnd = follow(transcript);
onNews(narrator(transcript));
onClick("#earlier", async () => (await import("./earlier.js")).loadEarlier());

// A request's arguments take the focus, not its buttons, so that a stray Enter allows nothing.
const request = () => /** @type {HTMLElement | null} */ (document.querySelector(".approval [tabindex]"));
keepFocus(() => request() ?? need("#run-summary", HTMLElement));

function toLatest() {
  toEnd();
  (request() ?? transcript).focus();
}
onClick("#to-request", toLatest);
document.addEventListener("keydown", (event) => {
  if (!event.altKey || !event.shiftKey || event.code !== "KeyL") return;
  event.preventDefault();
  toLatest();
});

onHtmx("afterRequest", ({ successful, xhr }) => (need("#composer-error", HTMLElement).textContent = successful ? "" : refusal(xhr)));
