// Typesets the source in a <tex-math> as MathML, in a .formula that morphs leave alone. Loaded on first use.
import { speech } from "./speech.js";
import { macros, options, unbounded } from "./tex.js";

/**
 * @param {string} tag
 * @param {object} properties
 */
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
/** @param {string} name */
const vendored = (name) => new URL(`../vendor/${name}`, import.meta.url);

await Promise.all(
  [make("script", { src: vendored("temml.min.js") }), make("link", { rel: "stylesheet", href: vendored("Temml-Local.css") })].map(
    (element) => new Promise((resolve, reject) => {
      element.onload = resolve;
      element.onerror = () => reject(new Error("Temml could not be loaded"));
      document.head.append(element);
    }),
  ),
);

// Only a formula that is too wide scrolls, and is a stop for the keyboard.
const widths = new ResizeObserver((changes) => {
  const wide = changes.map(({ target }) => target.scrollWidth > target.clientWidth + 2);
  changes.forEach(({ target }, i) => {
    if (!target.isConnected) widths.unobserve(target);
    for (const [name, value] of Object.entries({ tabindex: "0", role: "group", "aria-label": "Formula" })) {
      if (wide[i]) target.setAttribute(name, value);
      else target.removeAttribute(name);
    }
  });
});

// A morph may put another source in the same element.
const edits = new MutationObserver((changes) => {
  for (const { target } of changes) typeset(target.parentElement?.closest("tex-math"));
});

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/** @param {Element} element */
function draw(element) {
  const code = element.querySelector("code");
  const source = code?.textContent ?? "";
  if (!code || !element.isConnected || drawn.get(element) === source) return;
  drawn.set(element, source);
  edits.observe(code, { characterData: true, childList: true, subtree: true });
  element.querySelector(".formula")?.remove();

  const delimiter = /^\$[^$]/.test(source) ? 1 : 2;
  const tex = source.slice(delimiter, -delimiter);
  if (unbounded(tex)) return;
  const formula = make("span", { className: "formula" });
  try {
    temml.render(tex, formula, { ...options, macros: { ...macros }, displayMode: element.matches(".display"), wrap: "tex" });
  } catch {
    return; // The source stays on show.
  }
  formula.dataset.spoken = speech(formula);
  element.append(formula);
  widths.observe(formula);
}

/** After so many milliseconds of typesetting, the page gets its turn. */
const slice = 100;
/** @type {Set<Element>} */
const waiting = new Set();
let spent = 0;
let pause = 0;

/** @param {Element | null} [element] to join those that wait */
export function typeset(element) {
  if (element) waiting.add(element);
  for (const next of waiting) {
    pause ||= setTimeout(() => {
      spent = pause = 0;
      typeset();
    });
    if (spent > slice) return;
    const start = performance.now();
    waiting.delete(next);
    draw(next);
    spent += performance.now() - start;
  }
}

// A selection is copied with the source of each formula that it touches.
document.addEventListener("copy", (event) => {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed) return;
  const range = selection.getRangeAt(0).cloneRange();
  const [first, last] = [range.startContainer, range.endContainer].map((node) => node.parentElement?.closest("tex-math"));
  if (first) range.setStartBefore(first);
  if (last) range.setEndAfter(last);
  const sheet = make("div", { className: "markdown sr-only" });
  sheet.append(range.cloneContents());
  if (!sheet.querySelector(".formula")) return;
  for (const part of sheet.querySelectorAll(".formula, .code-header")) part.remove();
  // Only text that is laid out has its line breaks.
  document.body.append(sheet);
  event.clipboardData?.setData("text/plain", sheet.innerText);
  sheet.remove();
  event.preventDefault();
});
