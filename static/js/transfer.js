// The import page: the upload's progress, then the import's, then its report.
import { announce } from "./announce.js";
import { need } from "./dom.js";
import { showProgress, showUploads } from "./upload.js";

const pause = 1000;

/** @param {Element} box */
async function follow(box) {
  let status = 0;
  let html = "";
  try {
    const response = await fetch(location.href, { headers: { "HX-Request": "true" } });
    [status, html] = [response.status, await response.text()];
  } catch {
    // The server is away, and the import resumes when it is back.
  }
  // The page itself says what became of the import or the sign-in.
  if (status === 401 || status === 404) return location.reload();
  const next = status === 200 ? new DOMParser().parseFromString(html, "text/html").getElementById("import") : null;
  const bar = next?.querySelector("progress");
  if (next && !bar) return finish(next);
  const percent = (bar ?? box.querySelector("progress"))?.value ?? 0;
  showProgress(box, percent, bar?.nextElementSibling?.textContent ?? "Glassbox cannot be reached, so progress is unknown. Still trying.");
  setTimeout(follow, pause, box);
}

/** @param {HTMLElement} report */
function finish(report) {
  const shown = need("#import", HTMLElement);
  const hadFocus = shown.contains(document.activeElement);
  const result = /** @type {HTMLElement} */ (report.querySelector(".result"));
  result.autofocus = false;
  shown.replaceWith(report);
  if (hadFocus) result.focus();
  else announce(result.innerText);
}

const form = document.querySelector("form[data-upload-limit]");
if (form instanceof HTMLFormElement) showUploads(form);
const box = document.getElementById("import-progress");
if (box) setTimeout(follow, pause / 4, box);
