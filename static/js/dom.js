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
