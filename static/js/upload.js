// Shows the progress of a ui.UploadForm. Without this the form still works.
import { announce } from "./announce.js";
import { need, refusal } from "./dom.js";

/**
 * Shows progress in an element that holds a progress bar and a paragraph, and speaks each quarter of it.
 * @param {Element} box
 * @param {number} percent
 * @param {string} text
 */
function showProgress(box, percent, text) {
  const bar = /** @type {HTMLProgressElement} */ (box.querySelector("progress"));
  const words = /** @type {HTMLElement} */ (box.querySelector("p"));
  if (Math.floor(percent / 25) > Math.floor(bar.value / 25)) announce(text, true);
  bar.value = percent;
  if (words.textContent !== text) words.textContent = text;
}

/**
 * Puts its name in place of each file that is past the limit.
 * @param {FormData} data
 * @param {number} limit
 */
function withoutOversized(data, limit) {
  const kept = new FormData();
  for (const [field, value] of data) {
    if (value instanceof File && value.size > limit) kept.append("oversized", value.name);
    else kept.append(field, value);
  }
  return kept;
}

/**
 * Takes over a form's submission, and follows its redirect.
 * @param {HTMLFormElement} form
 */
function showUploads(form) {
  const part = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (form.querySelector(selector));
  const progress = part("[data-upload-progress]");
  const submit = part("button:not([type])");
  const xhr = new XMLHttpRequest();
  const warn = (/** @type {Event} */ event) => event.preventDefault();

  /** @param {boolean} busy */
  function setBusy(busy) {
    progress.hidden = !busy;
    submit.ariaDisabled = String(busy);
    if (busy) addEventListener("beforeunload", warn);
    else removeEventListener("beforeunload", warn);
  }

  /** @param {string} message */
  function fail(message) {
    setBusy(false);
    part("[data-upload-fault] p").textContent = message;
    part("[data-upload-fault]").hidden = false;
    part("[data-upload-fault] [tabindex]").focus();
  }

  xhr.upload.addEventListener("progress", ({ loaded, total }) => {
    const percent = Math.floor((100 * loaded) / total);
    showProgress(progress, percent, `Uploading: ${percent}%. Keep this tab open.`);
  });
  xhr.addEventListener("error", () => fail(refusal(xhr)));
  xhr.addEventListener("load", () => {
    const next = xhr.getResponseHeader("HX-Redirect");
    const fromProxy = xhr.status === 413 && !xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    if (!next) return fail(fromProxy ? "A proxy in front of Glassbox refuses a file of this size. Its admin can raise the limit." : refusal(xhr));
    setBusy(false);
    location.assign(next);
  });
  part("[data-upload-progress] button").addEventListener("click", () => {
    xhr.abort();
    setBusy(false);
    submit.focus();
    announce("The upload is cancelled.");
  });

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!progress.hidden) return;
    const data = withoutOversized(new FormData(form), Number(form.dataset.fileLimit) || Infinity);
    const size = [...data.values()].reduce((sum, value) => sum + (value instanceof File ? value.size : 0), 0);
    if (size > Number(form.dataset.uploadLimit)) return fail(form.dataset.tooLarge ?? "");
    part("[data-upload-fault]").hidden = true;
    showProgress(progress, 0, "Uploading: 0%. Keep this tab open.");
    setBusy(true);
    announce("Uploading.", true);
    xhr.open("POST", form.action);
    // The server then answers with a redirect in a header, or a refusal in plain text.
    xhr.setRequestHeader("HX-Request", "true");
    xhr.send(data);
  });
}

showUploads(need("form[data-upload-limit]", HTMLFormElement));
