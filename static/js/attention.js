// What needs a person: counted in the tab's title, and announced once.
import { announce } from "./announce.js";
import { rowsOf } from "./board.js";
import { need } from "./dom.js";

const pollEvery = 10_000;

/** @param {ParentNode} root */
const needyRows = (root) => new Map(rowsOf(root).flatMap((row) => {
  const needs = row.getAttribute("data-needs");
  return needs ? [/** @type {const} */ ([`${row.id} ${needs}`, row])] : [];
}));

let count = Number(need("#counts", HTMLElement).dataset.needy);
let down = need("#counts", HTMLElement).dataset.down;
let told = needyRows(document);

/** @param {string} label */
function entitle(label) {
  const title = `${label && `(${label}) `}Dashboard · ${document.body.dataset.product}`;
  if (document.title !== title) document.title = title;
}

/**
 * @param {number} now
 * @param {Element[]} [newcomers] the rows that have just come to need a person
 */
function recount(now, newcomers = []) {
  const [only] = newcomers;
  if (only && newcomers.length === 1 && now <= count + 1) {
    announce(`${only.querySelector(".owner")?.textContent}: ${only.querySelector(".badge")?.textContent}.`);
  } else if (only || now > count) {
    announce(now === 1 ? "1 conversation needs a person." : `${now} conversations need a person.`);
  }
  count = now;
  entitle(count ? String(count) : "");
}

/**
 * Takes note of a fresh list, whether or not the page shows it.
 * @param {HTMLElement} counts
 * @param {ParentNode} rows
 */
export function notice(counts, rows) {
  const wasDown = down;
  down = counts.dataset.down;
  if (down) {
    if (!wasDown) announce(down);
    return entitle("?");
  }
  const needy = needyRows(rows);
  const newcomers = [...needy].filter(([key]) => !told.has(key)).map(([, row]) => row);
  const now = Number(counts.dataset.needy);
  // A row that a poll has already counted, or that only moved onto this page, is no news.
  const replaced = [...told.keys()].some((key) => !needy.has(key));
  told = needy;
  recount(now, now > count || (replaced && now === count) ? newcomers : []);
}

/** A hidden tab has no stream, so it asks. That also keeps an operator counted as online. */
async function poll() {
  if (document.hidden) {
    const url = need("#main", HTMLElement).dataset.poll ?? "";
    const answer = await fetch(url, { headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(pollEvery) }).catch(() => undefined);
    const now = answer?.ok ? Number(await answer.text()) : NaN;
    if (Number.isNaN(now)) entitle("?");
    else recount(now);
  }
  // Browsers slow a hidden tab's repeating timers to once a minute, but not one set after a fetch.
  setTimeout(poll, pollEvery);
}
setTimeout(poll, pollEvery);
