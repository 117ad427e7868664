/**
 * Finds an element that the page is known to have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function need(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page has no ${selector}`);
  return element;
}

/**
 * Listens for an htmx event, anywhere on the page.
 * @param {string} name
 * @param {(detail: any, event: Event) => void} listener
 */
export function onHtmx(name, listener) {
  document.addEventListener(`htmx:${name}`, (event) => listener(/** @type {CustomEvent} */ (event).detail, event));
}

/**
 * Whether a key press in a text area sends it. Safari ends a composition before it reports the
 * Enter that ended it, and a touch keyboard has no other way to break a line.
 * @param {KeyboardEvent} event
 */
export const sends = (event) =>
  event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229 && !matchMedia("(pointer: coarse)").matches;

/**
 * Says why a request failed.
 * @param {XMLHttpRequest} xhr
 */
export const refusal = (xhr) =>
  (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain") && xhr.responseText) || "Glassbox could not be reached. Try again.";

/**
 * Takes over plain clicks on some links, which still work in a new tab.
 * @param {string} selector
 * @param {(link: HTMLAnchorElement) => void} listener
 */
export function onClick(selector, listener) {
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest(selector);
    if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    listener(link);
  });
}

/**
 * Posts a form to the formaction of the button that was pressed. htmx only tracks the buttons that
 * it has processed, and those in patches never are.
 */
export function honourFormActions() {
  /** @type {string | null | undefined} */
  let action;
  document.addEventListener("submit", (event) => (action = event.submitter?.getAttribute("formaction")), true);
  onHtmx("configRequest", (request) => request.elt instanceof HTMLFormElement && (request.path = action ?? request.path));
}

/**
 * Buttons go away once they have done their work. This moves the focus on when that happens.
 * @param {() => HTMLElement} next
 */
export function keepFocus(next) {
  /** @type {Element | null} */
  let focused = null;
  document.addEventListener("focusin", () => (focused = document.activeElement));
  onHtmx("sseMessage", () => {
    const lost = focused && !focused.checkVisibility() && [document.body, focused].includes(document.activeElement ?? focused);
    if (!lost || !focused) return;
    // A switcher comes back with the next version, under the same id.
    const again = document.getElementById(focused.id);
    if (again?.checkVisibility()) again.focus();
    else next().focus({ preventScroll: true });
  });
}

/**
 * Storage that a browser may refuse or fill up. What cannot be kept is done without.
 * @param {"localStorage" | "sessionStorage"} area
 */
export const storage = (area) => ({
  /** @param {string} key */
  get(key) {
    try {
      return window[area].getItem(key) ?? "";
    } catch {
      return "";
    }
  },
  /**
   * @param {string} key
   * @param {string} value
   */
  set(key, value) {
    try {
      if (value) window[area].setItem(key, value);
      else window[area].removeItem(key);
    } catch {
      // The page works without it.
    }
  },
});
