// Puts earlier messages above those on the page, without moving the reader. Loaded on first use.
import { announce } from "./announce.js";
import { need } from "./dom.js";
import { math } from "./patch.js";

let loading = false;

export async function loadEarlier() {
  const list = need("#messages", HTMLElement);
  const first = list.firstElementChild;
  if (loading || !(first instanceof HTMLElement)) return;
  const url = new URL(location.href);
  url.pathname += "/earlier";
  url.searchParams.set("upto", first.dataset.parent?.slice("m-".length) ?? "");
  loading = true;
  const html = await fetch(url, { headers: { "HX-Request": "true" } }).then((answer) => (answer.ok ? answer.text() : ""), () => "");
  loading = false;
  if (!html) {
    need("#composer-error", HTMLElement).textContent = "The earlier messages could not be loaded. Try again.";
    return;
  }
  // The stream may have brought another branch meanwhile.
  if (list.firstElementChild !== first) return;
  const articles = [...new DOMParser().parseFromString(html, "text/html").body.children];
  const transcript = need("#transcript", HTMLElement);
  const top = first.getBoundingClientRect().top;
  const keepPlace = () => (transcript.scrollTop += first.getBoundingClientRect().top - top);
  list.prepend(...articles);
  keepPlace();
  // Typesetting changes heights, and not every browser anchors the scroll.
  const placed = transcript.scrollTop;
  math?.then(() => transcript.scrollTop === placed && keepPlace());
  // The link is now far above. The reader goes on backwards from where they were.
  const nearest = /** @type {HTMLElement} */ (articles.at(-1));
  nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
  announce(`${articles.length} earlier messages loaded.`, true);
}
