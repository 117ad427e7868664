// Opens and closes the side panel without reloading the conversation. Loaded on first use.
import { need } from "./dom.js";
import { morphing } from "./patch.js";

/** @type {string | undefined} */
let opener;
let pushed = location.search;

// Saving an artifact changes the URL too.
document.addEventListener("htmx:replacedInHistory", () => (pushed = location.search));

// Back and Forward lead to URLs that the server renders whole.
addEventListener("popstate", () => location.search !== pushed && location.reload());

/** @param {HTMLAnchorElement} link */
export async function showPanel(link) {
  const url = new URL(link.href);
  for (const name of ["leaf", "around"]) {
    const value = new URLSearchParams(location.search).get(name);
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  url.hash = "";
  const within = link.closest("#panel");
  if (!within) opener = link.id;
  await htmx.ajax("get", url.pathname + url.search, { target: "#panel", swap: "outerHTML" });
  const panel = need("#panel", HTMLElement);
  // A link in the transcript knows only which call made an artifact's version, and the panel knows its number.
  const version = panel.querySelector(".artifact")?.getAttribute("data-version");
  url.searchParams.delete("from");
  if (version) url.searchParams.set("version", version);
  history.pushState(null, "", url);
  pushed = location.search;
  if (panel.hidden) (document.getElementById(opener ?? "") ?? need("#message", HTMLElement)).focus();
  else ((within && document.getElementById(link.id)) || panel).focus();
}

/** Reads the open panel again, keeping the focus and the scroll. */
export async function refreshPanel() {
  const shown = location.href;
  const answer = await fetch(shown, { headers: { "HX-Request": "true", "HX-Target": "panel" } }).catch(() => undefined);
  const panel = need("#panel", HTMLElement);
  if (!answer || location.href !== shown) return;
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").getElementById("panel");
  fresh?.removeAttribute("autofocus");
  if (fresh) Idiomorph.morph(panel, fresh, morphing);
  else if (answer.status === 404) panel.hidden = true;
}
