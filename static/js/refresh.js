// Keeps ui.Refreshing up to date: fetches the page each second for as long as it says that work is going on.
import { announce } from "./announce.js";
import { need } from "./dom.js";
import { morphing } from "./patch.js";

const pause = 1000;
const patience = 10_000;

const region = need("[data-refresh]", HTMLElement);
const lost = need("#refresh-lost", HTMLElement);
const controls = need("#refresh-controls", HTMLElement);
const toggle = need("#refresh-controls button", HTMLButtonElement);
const pausedNote = need("#refresh-controls p", HTMLElement);
const url = region.dataset.refresh ?? "";

const keepingInput = {
  callbacks: {
    ...morphing.callbacks,
    /** @param {Node} node */
    beforeNodeMorphed: (node) => !(node instanceof Element && node.matches("input[id], textarea[id], select[id]")),
  },
};

const wanted = () => !document.hidden && pausedNote.hidden;

/** @returns {Promise<HTMLElement | "gone" | "unreachable">} */
async function read() {
  try {
    const response = await fetch(url, { headers: { "HX-Request": "true", "HX-Target": region.id }, signal: AbortSignal.timeout(patience) });
    if ([401, 403, 404].includes(response.status)) return "gone";
    const page = new DOMParser().parseFromString(response.ok ? await response.text() : "", "text/html");
    return page.getElementById(region.id) ?? "unreachable";
  } catch {
    return "unreachable";
  }
}

/** @param {boolean} reachable */
function showReachable(reachable) {
  if (lost.hidden === reachable) return;
  lost.hidden = reachable;
  announce(reachable ? "Glassbox can be reached again." : lost.innerText, true);
}

/** @param {HTMLElement} fresh */
function show(fresh) {
  const focused = document.activeElement;
  const said = region.dataset.say;
  for (const element of fresh.querySelectorAll("[autofocus]")) element.removeAttribute("autofocus");
  Idiomorph.morph(region, fresh, keepingInput);
  const ended = !region.hasAttribute("data-working");
  controls.hidden = ended;

  const result = ended ? /** @type {HTMLElement | null} */ (region.querySelector(".result")) : null;
  // A button goes away with the work that it could stop.
  if (focused && !focused.checkVisibility()) {
    const named = document.getElementById(focused.getAttribute("data-focus-next") ?? "");
    (named ?? result ?? region).focus({ preventScroll: true });
  }
  const say = region.dataset.say || result?.innerText;
  if (say && say !== said && document.activeElement !== result) announce(say, !ended);
  region.dispatchEvent(new Event("refreshed", { bubbles: true }));
}

async function refresh() {
  if (wanted()) {
    const fresh = await read();
    // The page itself says what became of the work or the sign-in.
    if (fresh === "gone") return location.replace(url);
    showReachable(fresh !== "unreachable");
    if (fresh !== "unreachable" && wanted()) show(fresh);
  }
  if (region.hasAttribute("data-working")) setTimeout(refresh, pause);
}

toggle.addEventListener("click", () => {
  pausedNote.hidden = !pausedNote.hidden;
  toggle.textContent = pausedNote.hidden ? "Pause updates" : "Resume updates";
});

setTimeout(refresh, pause / 4);
