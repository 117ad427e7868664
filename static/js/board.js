// The dashboard's list: it holds still under the pointer and the focus, and keeps its clocks running.
import { need } from "./dom.js";
import { morphing } from "./patch.js";

const list = need("#list", HTMLElement);
/** @type {Element | undefined} the latest list, while it waits for the reader to leave */
let waiting;

// After a touch, :hover stays on although nothing is there.
let touched = false;
list.addEventListener("pointerover", (event) => (touched = event.pointerType === "touch"));
const inUse = () => list.contains(document.activeElement) || (!touched && list.matches(":hover"));

/** @param {ParentNode} root */
export const rowsOf = (root) => [...root.querySelectorAll(".row")];

/** @param {string} text */
export function sayHeld(text) {
  need("#held", HTMLElement).textContent = text;
}

/**
 * Updates each row where it stands. New rows go to the end, and one that has left says so.
 * @param {Element} shown
 * @param {Element} fresh
 */
function updateInPlace(shown, fresh) {
  const latest = new Map(rowsOf(fresh).map((row) => [row.id, row]));
  const order = [...latest.keys()].join();
  for (const row of rowsOf(shown)) {
    const next = latest.get(row.id);
    if (next) Idiomorph.morph(row, /** @type {Element} */ (next.cloneNode(true)), morphing);
    else row.setAttribute("data-gone", "");
    latest.delete(row.id);
  }
  // Rows added above the page buttons would move them.
  if (!shown.querySelector("#pages")) shown.querySelector("ul")?.append(...[...latest.values()].map((row) => row.cloneNode(true)));
  waiting = rowsOf(shown).map((row) => row.id).join() === order ? undefined : fresh;
  sayHeld(waiting ? "Order held" : "");
}

/**
 * Does the list's own swap.
 * @param {Element} target
 * @param {DocumentFragment} content
 */
export function swapRows(target, content) {
  if (target.id !== "rows") return false;
  const fresh = /** @type {Element} */ (content.firstElementChild);
  if (inUse() && target.querySelector(".row") && !fresh.querySelector("[data-urgent]")) updateInPlace(target, fresh);
  else replace(fresh);
  return true;
}

/** @param {Element} fresh */
function replace(fresh) {
  waiting = undefined;
  sayHeld("");
  Idiomorph.morph(need("#rows", HTMLElement), fresh, morphing);
}

for (const leaving of ["pointerleave", "focusout"]) {
  list.addEventListener(leaving, () => setTimeout(() => waiting && !inUse() && replace(waiting)));
}

/** How far this device's clock is ahead of the server's. */
let skew = 0;
let synced = "";

/** Advances each time in a status, worded as the server words it. */
export function tick() {
  const now = need("#counts", HTMLElement).dataset.now ?? "";
  if (now !== synced) [synced, skew] = [now, Date.now() - Number(now)];
  for (const time of document.querySelectorAll("time[data-since]")) {
    const seconds = Math.max(0, (Date.now() - skew - Date.parse(time.getAttribute("datetime") ?? "")) / 1000);
    const [size, unit] = seconds < 60 ? [1, "s"] : seconds < 3600 ? [60, "min"] : seconds < 86400 ? [3600, "h"] : [86400, "d"];
    const text = `${Math.floor(seconds / size)} ${unit}`;
    if (time.textContent !== text) time.textContent = text;
  }
}
