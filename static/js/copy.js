import { announce } from "./announce.js";

/** @param {Promise<string>} text */
async function write(text) {
  if (isSecureContext) {
    // Safari only allows a write that starts during the click, so the item takes the promise.
    const blob = text.then((value) => new Blob([value], { type: "text/plain" }));
    return navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  }
  // Over plain HTTP there is no clipboard API.
  const value = await text;
  document.addEventListener("copy", (event) => {
    event.clipboardData?.setData("text/plain", value);
    event.preventDefault();
  }, { once: true });
  if (!document.execCommand("copy")) throw new Error("The browser refused to copy");
}

/** @param {Element} button */
async function source(button) {
  const from = button.getAttribute("data-copy") ?? "";
  if (from === "code") return button.closest(".code")?.querySelector("pre")?.textContent ?? "";
  const answer = await fetch(from, { headers: { "HX-Request": "true" } });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.text();
}

/** Makes each [data-copy] button copy its code block, or the text at its URL. */
export function enableCopy() {
  document.addEventListener("click", async (event) => {
    const button = event.target instanceof Element && event.target.closest("[data-copy]");
    if (!button) return;
    const result = await write(source(button)).then(() => "Copied", () => "Could not copy");
    announce(result, true);
    const label = /** @type {Node} */ (button.lastChild);
    label.textContent = result;
    setTimeout(() => (label.textContent = "Copy"), 1500);
  });
}
