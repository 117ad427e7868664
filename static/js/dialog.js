// Shows a dialog's page over the chat. Loaded on first use.
import { need, onClick, onHtmx, refusal, sends, storage } from "./dom.js";
import { presume } from "./items.js";

const dialog = need("#dialog", HTMLDialogElement);
const box = need("#message", HTMLTextAreaElement);
let opener = "";

// An edit outlives its dialog until it has been sent.
const edits = storage("sessionStorage");
const editKey = () => `glassbox:edit:${dialog.querySelector("form")?.getAttribute("action")}`;
dialog.addEventListener("input", ({ target }) => target instanceof HTMLTextAreaElement && target.id === "edited" && edits.set(editKey(), target.value));

// A file that is dropped here must not go with the composer's next message.
for (const way of ["drop", "paste"]) {
  dialog.addEventListener(way, (event) => {
    const { dataTransfer, clipboardData } = /** @type {DragEvent & ClipboardEvent} */ (event);
    if (!(dataTransfer ?? clipboardData)?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    need("#dialog-error", HTMLElement).textContent = "Files can be added only to a new message.";
  });
}

/**
 * Puts a filled prompt in the composer, in place of the shortcut that called it or else at the caret.
 * @param {string} text
 */
function insert(text) {
  const shortcut = opener ? undefined : box.value.match(/^\/\S*/)?.[0];
  opener = "";
  dialog.close();
  box.focus();
  box.setRangeText(text, shortcut ? 0 : box.selectionEnd, shortcut?.length ?? box.selectionEnd, "end");
  box.dispatchEvent(new Event("input"));
}

/** @param {HTMLAnchorElement} link */
export async function showDialog(link) {
  if (!dialog.open) opener = link.id;
  let nothingToShow = false;
  const noteAnswer = (/** @type {Event} */ event) => {
    const { successful, xhr } = /** @type {CustomEvent} */ (event).detail;
    nothingToShow = !successful || xhr.getResponseHeader("X-Filled");
    if (!successful && !dialog.open) need("#composer-error", HTMLElement).textContent = refusal(xhr);
  };
  dialog.addEventListener("htmx:afterRequest", noteAnswer, { once: true });
  await htmx.ajax("get", link.pathname + link.search, { source: dialog, target: dialog, swap: "innerHTML" }).catch(() => {});
  if (nothingToShow) return;
  if (!dialog.open) dialog.showModal();
  // A step that deletes starts on the way out.
  const start = dialog.querySelector("[autofocus]") ?? dialog.querySelector("select") ?? dialog.querySelector("[data-close]");
  if (start instanceof HTMLElement) start.focus();
  if (start instanceof HTMLInputElement) start.select();
  if (start instanceof HTMLTextAreaElement) {
    start.value = edits.get(editKey()) || start.value;
    start.selectionStart = start.value.length;
  }
}

onClick("#dialog [data-close]", () => dialog.close());

// The link that opened it may have been replaced since, or have gone.
dialog.addEventListener("close", () => {
  const link = document.getElementById(opener);
  (link?.checkVisibility() ? link : box).focus({ preventScroll: true });
});

dialog.addEventListener("keydown", (event) => {
  if (!sends(event) || !(event.target instanceof HTMLTextAreaElement) || "multiline" in event.target.dataset) return;
  event.preventDefault();
  // In a form with several blanks, Enter goes on to the next that must be filled.
  const next = event.target.value && event.target.form?.querySelector("textarea:invalid");
  if (next instanceof HTMLElement) next.focus();
  else event.target.form?.requestSubmit();
});

onHtmx("beforeSend", ({ elt, xhr }) => {
  if (!(elt instanceof HTMLFormElement) || !dialog.contains(elt) || !elt.dataset.item) return;
  presume(elt, xhr);
  dialog.close();
});

onHtmx("afterRequest", ({ elt, xhr, successful }) => {
  // A form that was cancelled while it waited inserts nothing.
  if (successful && xhr.getResponseHeader("X-Filled") && (dialog.open || elt === dialog)) return insert(JSON.parse(xhr.responseText));
  if (!dialog.open || !dialog.contains(elt) || elt.dataset.item) return;
  if (!successful) need("#dialog-error", HTMLElement).textContent = refusal(xhr);
  else if (elt !== dialog) {
    edits.set(editKey(), "");
    dialog.close();
  }
});
