// Shows a change to a conversation in the sidebar before the server has answered, and takes back only that one if it refuses.
import { announce } from "./announce.js";
import { need, onHtmx, refusal } from "./dom.js";

/** @type {Set<() => void>} the changes that wait for their answer, which a fresh list would undo */
const waiting = new Set();
onHtmx("sseMessage", () => waiting.forEach((show) => show()));

/**
 * @param {HTMLFormElement} form
 * @param {XMLHttpRequest} xhr
 */
export function presume(form, xhr) {
  const { item: id, change = "", title: oldTitle = "" } = form.dataset;
  const newTitle = String(new FormData(form).get("title") ?? "");
  const item = () => document.getElementById(`c-${id}`);
  const follower = item()?.nextElementSibling?.id ?? "";

  /** @param {boolean} done */
  function show(done) {
    const row = item();
    if (change === "Rename") {
      const open = need("#composer [name=conversation]", HTMLInputElement).value === id;
      for (const name of [row?.querySelector(".name"), open && need("h1", HTMLElement)]) {
        if (name) name.textContent = done ? newTitle : oldTitle;
      }
    } else if (row && (change === "Pin" || change === "Unpin")) {
      const firstUnpinned = [...(row.parentElement?.children ?? [])].find((other) => other !== row && !other.hasAttribute("data-pinned"));
      const next = done ? (change === "Pin" ? row.parentElement?.firstElementChild : firstUnpinned) : document.getElementById(follower);
      row.toggleAttribute("data-pinned", done === (change === "Pin"));
      if (next !== row && next !== row.nextElementSibling) row.parentElement?.insertBefore(row, next ?? null);
    } else if (row && change !== "Unarchive") {
      row.hidden = done;
    }
  }

  const presumed = () => show(true);
  presumed();
  waiting.add(presumed);
  xhr.addEventListener("loadend", () => {
    waiting.delete(presumed);
    if (xhr.status >= 200 && xhr.status < 300) return announce(`${change}: done.`, true);
    show(false);
    need("#composer-error", HTMLElement).textContent = `Could not ${change.toLowerCase()} “${oldTitle}”. ${refusal(xhr)}`;
  });
}
