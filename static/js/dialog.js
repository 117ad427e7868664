// Shows a dialog's page over the chat. Loaded on first use.
import { need, onClick, onHtmx, refusal } from "./dom.js";
import { presume } from "./items.js";

const dialog = need("#dialog", HTMLDialogElement);
const box = need("#message", HTMLTextAreaElement);
let opener = "";

/** @param {HTMLAnchorElement} link */
export async function showDialog(link) {
  if (!dialog.open) opener = link.id;
  let failed = false;
  const noteFailure = (/** @type {Event} */ event) => {
    const { successful, xhr } = /** @type {CustomEvent} */ (event).detail;
    failed = !successful;
    if (failed && !dialog.open) need("#composer-error", HTMLElement).textContent = refusal(xhr);
  };
  dialog.addEventListener("htmx:afterRequest", noteFailure, { once: true });
  await htmx.ajax("get", link.pathname + link.search, { source: dialog, target: dialog, swap: "innerHTML" }).catch(() => {});
  if (failed) return;
  if (!dialog.open) dialog.showModal();
  // A step that deletes starts on the way out.
  const start = dialog.querySelector("[autofocus]") ?? dialog.querySelector("select") ?? dialog.querySelector("[data-close]");
  if (start instanceof HTMLElement) start.focus();
  if (start instanceof HTMLInputElement) start.select();
  if (start instanceof HTMLTextAreaElement) start.selectionStart = start.value.length;
}

onClick("#dialog [data-close]", () => dialog.close());

// The link that opened it may have been replaced since, or have gone.
dialog.addEventListener("close", () => {
  const link = document.getElementById(opener);
  (link?.checkVisibility() ? link : box).focus({ preventScroll: true });
});

dialog.addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
  if (!sends || !(event.target instanceof HTMLTextAreaElement)) return;
  event.preventDefault();
  event.target.form?.requestSubmit();
});

onHtmx("beforeSend", ({ elt, xhr }) => {
  if (!(elt instanceof HTMLFormElement) || !dialog.contains(elt) || !elt.dataset.item) return;
  presume(elt, xhr);
  dialog.close();
});

onHtmx("afterRequest", ({ elt, xhr, successful }) => {
  if (!dialog.open || !dialog.contains(elt) || elt.dataset.item) return;
  if (!successful) need("#dialog-error", HTMLElement).textContent = refusal(xhr);
  else if (elt !== dialog) dialog.close();
});
