// Offers prompts after a / and assistants after an @, while the focus stays in the composer. Loaded on first use.
import { announce } from "./announce.js";
import { showDialog } from "./dialog.js";
import { need } from "./dom.js";

const box = need("#message", HTMLTextAreaElement);
const palette = need("#palette", HTMLElement);
const list = need("#palette-list", HTMLElement);
const note = need("#palette-note", HTMLElement);

// A text area may not take the combobox role, so it gets those of its properties that a text box has.
const comboProperties = { "aria-controls": list.id, "aria-autocomplete": "list", "aria-haspopup": "listbox" };

/**
 * @typedef {object} Source
 * @property {HTMLElement[]} options
 * @property {string} note
 * @property {boolean} loading
 */

/** @type {Source[]} read afresh at each opening */
let sources = [];
/** @type {HTMLElement[]} */
let shown = [];
/** @type {HTMLElement | undefined} */
let active;
// The / or @ that it is open for.
let sign = "";
let dismissed = false;
let said = "";

// The message's first word up to the caret, if it starts with / or @.
const typed = () => box.value.slice(0, box.selectionEnd).match(/^[/@]\S*$/)?.[0] ?? "";

/**
 * @param {string} name
 * @param {string} waiting what to say until it has answered
 */
function load(name, waiting) {
  /** @type {Source} */
  const source = { options: [], note: waiting, loading: true };
  fetch(`${palette.dataset.url}?of=${name}`, { headers: { "HX-Request": "true" } })
    .then(async (answer) => {
      if (!answer.ok) throw new Error(answer.statusText);
      const { body } = new DOMParser().parseFromString(await answer.text(), "text/html");
      source.options = [...body.querySelectorAll("div")];
      source.options.forEach((option, i) => (option.id = `palette-${name}-${i}`));
      source.note = [...body.querySelectorAll("[data-note]")].map((line) => line.textContent).join(" ");
    })
    .catch(() => (source.note = `Could not load the ${name === "mcp" ? "MCP prompts" : name}.`))
    .finally(() => {
      source.loading = false;
      if (sources.includes(source)) render(active);
    });
  return source;
}

/** @param {HTMLElement | undefined} option */
function activate(option) {
  active?.setAttribute("aria-selected", "false");
  active = option;
  if (!option) return box.removeAttribute("aria-activedescendant");
  option.setAttribute("aria-selected", "true");
  box.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLElement} [keep] the option to stay on, since late arrivals must not move it */
function render(keep) {
  const word = typed().toLowerCase();
  /** @param {HTMLElement} option */
  const rank = ({ dataset }) => {
    const own = dataset.word?.toLowerCase() ?? "";
    return [own === word, own.startsWith(word), `${own} ${dataset.name}`.toLowerCase().includes(word.slice(1))].indexOf(true);
  };
  // A source waits for those above it, or what Enter picks would depend on which answered first.
  const ready = sources.filter((_, i) => !sources.slice(0, i).some((source) => source.loading));
  shown = ready.flatMap(({ options }) => options.filter((option) => rank(option) >= 0).sort((a, b) => rank(a) - rank(b)));
  list.replaceChildren(...shown);
  list.hidden = !shown.length;
  activate(keep && shown.includes(keep) ? keep : shown[0]);

  const count = `${shown.length || "No"} ${sign === "/" ? "prompt" : "assistant"}${shown.length === 1 ? "" : "s"}.`;
  const notes = sources.map((source) => source.note);
  note.textContent = (sources[0]?.loading ? notes[0] : [count, ...notes].join(" ").trim()) ?? "";
  const news = [count, ...sources.map((source) => (source.loading ? "" : source.note))].join(" ").trim();
  if (news === said || (!shown.length && sources.some((source) => source.loading))) return;
  announce((said = news), true);
}

function close() {
  sources = [];
  sign = said = "";
  activate(undefined);
  palette.hidden = true;
  for (const name of Object.keys(comboProperties)) box.removeAttribute(name);
}

/** Opens, filters or closes the palette, to suit what has been typed. */
export function suggest() {
  const [first] = typed();
  if (!first) dismissed = false;
  if (!first || dismissed || document.activeElement !== box) return close();
  if (first !== sign) {
    sign = first;
    sources = sign === "@" ? [load("assistants", "Loading…")] : [load("prompts", "Loading…"), load("mcp", "Looking for MCP prompts…")];
    palette.hidden = false;
    for (const [name, value] of Object.entries(comboProperties)) box.setAttribute(name, value);
  }
  render();
}

/** @param {HTMLElement} option */
function choose({ dataset: { word, url } }) {
  close();
  if (url) return showDialog(Object.assign(document.createElement("a"), { href: url }));
  box.setRangeText(`${word} `, 0, box.value.match(/^\S* ?/)?.[0].length ?? 0, "end");
  box.dispatchEvent(new Event("input"));
}

// Captured, so that Enter sends nothing and Escape stops no reply.
document.addEventListener("keydown", (event) => {
  const { key } = event;
  if (palette.hidden || event.isComposing || event.keyCode === 229 || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
  if (key === "Escape") {
    dismissed = true;
    close();
  } else if (active && (key === "ArrowDown" || key === "ArrowUp")) {
    activate(shown.at((shown.indexOf(active) + (key === "ArrowUp" ? -1 : 1)) % shown.length));
  } else if (active && (key === "Enter" || key === "Tab")) {
    choose(active);
  } else if (key !== "Enter") {
    return;
  } else if (!sources.some((source) => source.loading)) {
    // Nothing matches, so it is a message.
    return close();
  }
  event.preventDefault();
  event.stopPropagation();
}, true);

box.addEventListener("input", suggest);
box.addEventListener("blur", close);
document.addEventListener("selectionchange", () => typed() || close());
palette.addEventListener("mousedown", (event) => event.preventDefault());
list.addEventListener("click", ({ target }) => {
  const option = shown.find((candidate) => target instanceof Node && candidate.contains(target));
  if (option) choose(option);
});
