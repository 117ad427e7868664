// The two live regions. Tokens are never spoken: only what changed, and each finished reply once.
import { need } from "./dom.js";

const dwell = 1000;

/** @type {{ text: string, passing: boolean }[]} */
let waiting = [];
let speaking = false;

/**
 * Replacing the node, not its text, makes a repeated sentence heard again.
 * @param {string} region
 * @param {string} text
 */
function speak(region, text) {
  need(region, HTMLElement).replaceChildren(Object.assign(document.createElement("p"), { textContent: text }));
}

function next() {
  const item = waiting.shift();
  speaking = Boolean(item);
  if (!item) return;
  speak("#announce-status", item.text);
  setTimeout(next, dwell);
}

/**
 * Says a status, a second after the one before.
 * @param {string} text
 * @param {boolean} [passing] whether a later status may take its place while it waits
 */
export function announce(text, passing = false) {
  waiting = [...waiting.filter((item) => !item.passing), { text, passing }];
  if (!speaking) next();
}

/** @param {string} text */
export function announceReply(text) {
  speak("#announce-reply", text);
}
