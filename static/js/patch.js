// The swap styles that the server's patches use. Each patch is a <template>.
import { onHtmx } from "./dom.js";

export const morphing = {
  callbacks: {
    /** @param {string} name */
    beforeAttributeUpdated: (name) => name !== "open",
    /** @param {Node} node */
    beforeNodeRemoved: (node) => !(node instanceof Element && node.matches(".formula")),
  },
};

/** @type {Promise<typeof import("./math.js") | void> | undefined} loaded by the page's first formula */
export let math;
customElements.define("tex-math", class extends HTMLElement {
  connectedCallback() {
    (math ??= import("./math.js").catch(reportError)).then((loaded) => loaded?.typeset(this));
  }
});

/**
 * Puts messages after their parent, in place of whatever followed it.
 * @param {Element} list
 * @param {Element[]} articles
 */
function replaceTail(list, articles) {
  const parent = document.getElementById(articles[0]?.getAttribute("data-parent") ?? "");
  let slot = parent ? parent.nextElementSibling : list.firstElementChild;
  let placed = 0;
  for (; slot && slot.id === articles[placed]?.id; placed++) {
    const next = slot.nextElementSibling;
    Idiomorph.morph(slot, /** @type {Element} */ (articles[placed]), morphing);
    slot = next;
  }
  while (slot) {
    const next = slot.nextElementSibling;
    slot.remove();
    slot = next;
  }
  list.append(...articles.slice(placed));
}

/** @type {Record<string, (target: Element, content: DocumentFragment) => void>} */
const swaps = {
  append: (target, content) => target.append(content),
  remove: (target) => target.remove(),
  replace: (target, content) => Idiomorph.morph(target, /** @type {Element} */ (content.firstElementChild), morphing),
  tail: (target, content) => replaceTail(target, [...content.children]),
};

let changes = 0;

/**
 * Calls back after each event that brought more than a reply's text.
 * @param {() => void} listener
 */
export function onNews(listener) {
  let seen = -1;
  onHtmx("sseMessage", () => {
    if (seen !== changes) listener();
    seen = changes;
  });
}

/** @param {(target: Element, content: DocumentFragment) => boolean} [intercept] says whether it has done a swap itself */
export function definePatches(intercept) {
  htmx.defineExtension("patch", {
    isInlineSwap: (/** @type {string} */ style) => style in swaps,
    // Given a string, htmx would parse a whole document for each event. Its swap takes a fragment too, though its types don't say so.
    transformResponse: (/** @type {string} */ innerHTML, /** @type {unknown} */ xhr) =>
      xhr ? innerHTML : /** @type {any} */ (Object.assign(document.createElement("template"), { innerHTML }).content),
    /**
     * @param {string} style
     * @param {Node} target
     * @param {Node} fragment
     */
    handleSwap(style, target, fragment) {
      const swap = swaps[style];
      if (!swap) return false;
      const element = /** @type {Element} */ (target);
      const { content } = /** @type {HTMLTemplateElement} */ (fragment.firstChild);
      if (!element.closest(".markdown")) changes++;
      if (!intercept?.(element, content)) swap(element, content);
      return true;
    },
  });
}
