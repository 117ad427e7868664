// The files of a draft: each uploads at once and shows as a chip. Loaded on first use.
import { announce } from "./announce.js";
import { draftKey, drafts } from "./composer.js";
import { need, onHtmx, refusal } from "./dom.js";

/**
 * @typedef {{ name: string, id?: string, kind?: string, note?: string, at?: number }} Saved what a reload keeps
 * @typedef {{ saved: Saved, item: HTMLElement, state: "queued" | "uploading" | "ready" | "refused", file?: File, xhr?: XMLHttpRequest }} Upload
 */

const form = need("#composer", HTMLFormElement);
const list = need("#uploads", HTMLElement);
const error = need("#composer-error", HTMLElement);
const { url = "", maxBytes, maxFiles } = list.dataset;
// Over HTTP/1.1 the streams and the page's other requests need the rest of the six connections.
const atOnce = 2;
const keptFor = 24 * 60 * 60 * 1000;

/** @type {Upload[]} */
let uploads = [];
let key = `${draftKey()}:files`;

/** @param {Upload["state"][]} states */
const those = (...states) => uploads.filter(({ state }) => states.includes(state));

/** @param {string} address */
function post(address) {
  const xhr = new XMLHttpRequest();
  xhr.open("POST", address);
  xhr.setRequestHeader("HX-Request", "true");
  xhr.setRequestHeader("X-CSRF-Token", need("#composer [name=csrf_token]", HTMLInputElement).value);
  return xhr;
}

/** @param {Saved} saved */
function add(saved) {
  const item = /** @type {HTMLElement} */ (need("#upload", HTMLTemplateElement).content.firstElementChild?.cloneNode(true));
  /** @type {Upload} */
  const upload = { saved, item, state: "queued" };
  item.querySelector(".chip-name")?.append(saved.name);
  item.querySelector("progress")?.setAttribute("aria-label", `Uploading ${saved.name}`);
  item.querySelector("button")?.setAttribute("aria-label", `Remove ${saved.name}`);
  item.querySelector("button")?.addEventListener("click", () => remove(upload));
  list.append(item);
  uploads.push(upload);
  return upload;
}

/**
 * @param {Upload} upload
 * @param {"ready" | "refused"} state
 * @param {string} note
 */
function settle(upload, state, note) {
  upload.state = state;
  upload.item.querySelector("progress")?.remove();
  upload.item.querySelector(".hint")?.append(note);
  upload.item.toggleAttribute("data-refused", state === "refused");
}

/** @param {Upload} upload */
function accept(upload) {
  const { id, kind, note = "" } = upload.saved;
  settle(upload, "ready", note);
  upload.item.append(Object.assign(document.createElement("input"), { type: "hidden", name: "attachment", value: id }));
  if (kind === "image") upload.item.firstElementChild?.replaceWith(Object.assign(new Image(), { src: `${url}/${id}`, alt: "" }));
}

/**
 * @param {Upload} upload
 * @param {string} reason
 */
function refuse(upload, reason) {
  const { name } = upload.saved;
  settle(upload, "refused", reason);
  requestAnimationFrame(() => upload.item.scrollIntoView({ block: "nearest" }));
  announce(reason.includes(name) ? reason : `${name}: ${reason}`);
  holdBack(`The message was not sent, because ${name} could not be attached.`);
}

/**
 * Calls off a send that is waiting for its files.
 * @param {string} why
 */
function holdBack(why) {
  if (form.dataset.uploading !== "then-send") return;
  form.dataset.uploading = "yes";
  error.textContent = why;
}

/** @param {Upload} upload */
function start(upload) {
  const xhr = post(url);
  const body = new FormData();
  body.append("file", /** @type {File} */ (upload.file), upload.saved.name);
  Object.assign(upload, { xhr, state: "uploading" });
  xhr.upload.addEventListener("progress", ({ loaded, total }) => upload.item.querySelector("progress")?.setAttribute("value", String(loaded / total)));
  xhr.addEventListener("loadend", () => {
    if (!uploads.includes(upload)) return;
    if (xhr.status === 200) {
      const { id, kind, note = "" } = JSON.parse(xhr.responseText);
      Object.assign(upload.saved, { id, kind, note, at: Date.now() });
      accept(upload);
      announce(`${upload.saved.name} is attached. ${note}`);
    } else {
      refuse(upload, xhr.status ? refusal(xhr) : "It could not be uploaded. Check the connection, and attach it again.");
    }
    update();
  });
  xhr.send(body);
}

/** @param {Upload} upload */
function remove(upload) {
  const next = (upload.item.nextElementSibling ?? upload.item.previousElementSibling)?.querySelector("button");
  holdBack("");
  forget([upload]);
  upload.xhr?.abort();
  if (upload.saved.id) post(`${url}/${upload.saved.id}/discard`).send();
  update();
  (next?.checkVisibility() ? next : need("#message", HTMLElement)).focus();
  announce(`${upload.saved.name} was removed.`);
}

/** @param {Upload[]} gone */
function forget(gone) {
  uploads = uploads.filter((upload) => !gone.includes(upload));
  for (const { item } of gone) item.remove();
}

/** Starts what can start, stores the draft's files, and lets a waiting send go once they are all there. */
function update() {
  those("queued").slice(0, atOnce - those("uploading").length).forEach(start);
  list.hidden = uploads.every(({ item }) => item.hidden);
  const kept = those("queued", "uploading", "ready").map(({ saved }) => saved);
  drafts.set(key, "");
  key = `${draftKey()}:files`;
  drafts.set(key, kept.length ? JSON.stringify(kept) : "");

  if (those("uploading").length) return;
  const waiting = form.dataset.uploading === "then-send";
  delete form.dataset.uploading;
  if (waiting) form.requestSubmit();
}

/** @param {File[]} files */
export function attach(files) {
  for (const file of files) {
    const full = those("queued", "uploading", "ready").filter(({ item }) => !item.hidden).length >= Number(maxFiles);
    const upload = Object.assign(add({ name: file.name || "file" }), { file });
    if (full) refuse(upload, "A message can have up to ten files.");
    else if (file.size > Number(maxBytes)) refuse(upload, "It is too big. A file can be up to 25 MB.");
  }
  update();
}

// The chips leave with their message, and come back if it is refused.
onHtmx("beforeSend", ({ elt, xhr }) => {
  if (elt !== form) return;
  const sending = [...uploads];
  need("#pending .plain", HTMLElement).textContent ||= those("ready").map(({ saved }) => saved.name).join(", ");
  for (const { item } of sending) item.hidden = true;
  update();
  xhr.addEventListener("loadend", () => {
    for (const { item } of sending) item.hidden = false;
    if (xhr.status >= 200 && xhr.status < 300) forget(sending);
    update();
  });
});

for (const saved of /** @type {Saved[]} */ (JSON.parse(drafts.get(key) || "[]"))) {
  if (!saved.at) refuse(add(saved), "Its upload did not finish. Attach it again.");
  else if (Date.now() - saved.at > keptFor) refuse(add(saved), "A file that is not sent is kept for a day. Attach it again.");
  else accept(add(saved));
}
