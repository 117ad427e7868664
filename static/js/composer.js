import { need, onHtmx, refusal, sends, storage } from "./dom.js";

const maxBytes = 1 << 20;

// A tab's own copy is safe from other tabs, and the shared one outlives the tab.
const copies = [storage("sessionStorage"), storage("localStorage")];
export const drafts = {
  get: (/** @type {string} */ key) => copies.map((copy) => copy.get(key)).find(Boolean) ?? "",
  set: (/** @type {string} */ key, /** @type {string} */ text) => copies.forEach((copy) => copy.set(key, text)),
};

/** @param {string} name */
const field = (name) => need(`#composer [name=${name}]`, HTMLInputElement);
export const draftKey = () => `glassbox:draft:${document.body.dataset.user}:${field("conversation").value}`;

/**
 * Makes the composer live: Enter sends, the message shows at once, and a draft is never lost.
 * @param {() => void} toEnd
 * @param {string} role that of the messages that it sends
 * @returns {() => void} call it after each swap
 */
export function enableComposer(toEnd, role) {
  const form = need("#composer", HTMLFormElement);
  const box = need("#message", HTMLTextAreaElement);
  const error = need("#composer-error", HTMLElement);
  const pending = need("#pending", HTMLElement);
  const lastSent = () => [...document.querySelectorAll(`article[data-role=${role}]`)].at(-1)?.id;

  /** The text on its way to the server, which stays in the stored draft until it has arrived. */
  let sending = "";
  let key = draftKey();
  let sentBefore = lastSent();
  const unsent = () => [sending, box.value].filter(Boolean).join("\n");

  box.value ||= drafts.get(key);
  box.addEventListener("input", () => drafts.set(key, unsent()));
  box.addEventListener("keydown", (event) => {
    if (!sends(event)) return;
    event.preventDefault();
    if (!form.dataset.loading || /\s/.test(box.value)) form.requestSubmit();
  });
  // The second half of a double click finds the box empty, which is no mistake.
  form.noValidate = true;

  onHtmx("beforeRequest", ({ elt }, event) => {
    error.textContent = "";
    if (elt !== form) return;
    if (form.dataset.uploading) {
      form.dataset.uploading = "then-send";
      error.textContent = "Sending once the files have uploaded.";
      return event.preventDefault();
    }
    if (!(box.value.trim() || new FormData(form).has("attachment")) || new Blob([box.value]).size > maxBytes) {
      if (box.value.trim()) error.textContent = "The message is over the limit of 1 MB. Shorten it, or send it in parts.";
      else if (pending.hidden && !document.querySelector("#stop")) error.textContent = "The message is empty. Write something to send.";
      return event.preventDefault();
    }
    sending = box.value;
    sentBefore = lastSent();
    need("#pending .plain", HTMLElement).textContent = sending;
    pending.hidden = false;
    box.value = "";
    box.focus();
    toEnd();
  });

  onHtmx("afterRequest", ({ elt, xhr, successful }) => {
    if (!successful && !elt.closest("dialog")) error.textContent = refusal(xhr);
    if (elt !== form) return;
    if (successful) {
      field("key").value = crypto.getRandomValues(new Uint32Array(4)).join("-");
      // Each compared model is paid for, so the choice holds for one message.
      for (const rival of form.querySelectorAll("select[name=rival]")) Object.assign(rival, { value: "" });
      for (const pick of form.querySelectorAll("select")) if (pick.name === "tool" && pick.value.startsWith("once:")) pick.value = "";
      for (const fold of form.querySelectorAll("details")) fold.open = false;
      if (xhr.getResponseHeader("X-Already-Sent")) pending.hidden = true;
    } else {
      box.value = unsent();
      pending.hidden = true;
    }
    sending = "";
    drafts.set(key, "");
    key = draftKey();
    drafts.set(key, box.value);
  });

  return () => {
    if (!pending.hidden && lastSent() !== sentBefore) pending.hidden = true;
  };
}
