// Tells screen readers what happens in the transcript. It reads the page, so a reconnection repeats nothing.
import { announce, announceReply } from "./announce.js";
import { math } from "./patch.js";

/**
 * Live regions flatten structure, so code and tables are summarised.
 * @param {Node} node
 * @returns {string}
 */
function spoken(node) {
  if (!(node instanceof Element)) return node.textContent ?? "";
  if (node.matches("tex-math")) return node.querySelector(".formula")?.getAttribute("data-spoken") ?? node.textContent ?? "";
  if (node.matches(".code")) {
    const lines = node.querySelector("pre")?.textContent?.trimEnd().split("\n").length;
    return ` ${node.getAttribute("data-language") ?? ""} code block, ${lines} ${lines === 1 ? "line" : "lines"}. `;
  }
  if (node instanceof HTMLTableElement) {
    const rows = node.rows.length - 1;
    return ` Table, ${node.rows[0]?.cells.length} columns, ${rows} ${rows === 1 ? "row" : "rows"}. `;
  }
  const text = [...node.childNodes].map(spoken).join("");
  return node.matches("a, em, strong, code, del, span") ? text : ` ${text} `;
}

/**
 * @param {HTMLElement} transcript
 * @returns {() => void} call it after each swap
 */
export function narrator(transcript) {
  const mode = document.body.dataset.announce;
  const loadedAt = Number(transcript.dataset.seq);
  /** @type {Set<string>} */
  const said = new Set();
  const alerts = () => [...document.querySelectorAll("[data-alert]:not(.approval *)")].map((alert) => alert.textContent ?? "");
  let alerted = alerts();
  let handler = "";
  let switching = "";
  transcript.addEventListener("click", ({ target }) => {
    switching = (target instanceof Element && target.closest(".switcher")?.querySelector("span")?.textContent) || "";
  });
  /** @param {string} key */
  const first = (key) => !said.has(key) && Boolean(said.add(key));

  /** @param {Element} foot */
  async function tell(foot) {
    const article = /** @type {Element} */ (foot.parentElement);
    const outcome = foot.getAttribute("data-outcome");
    // An old reply that a switch or a scroll brings in is no news.
    if (outcome && Number(foot.getAttribute("data-seq")) <= loadedAt) return;
    if (!outcome) {
      if (first(`start ${foot.id}`)) announce("Assistant is working on a reply.", true);
      foot.querySelectorAll(".attempt").forEach((attempt, i) => first(`${i} ${foot.id}`) && announce(attempt.textContent ?? "", true));
    } else if (first(`end ${foot.id}`)) {
      const ended = article.matches("[data-role=operator]") ? `${article.querySelector("h2")?.lastChild?.textContent} replied.` : "Reply finished.";
      announce(foot.querySelector(".verdict")?.textContent ?? ended);
      for (const note of foot.querySelectorAll(".file-note")) announce(note.textContent ?? "");
      await math;
      const text = [...article.querySelectorAll(".answer")].map(spoken).join(" ").replace(/\s+/g, " ").trim();
      if (mode === "full" && text) announceReply(text);
    }
  }

  return () => {
    if (mode === "off") return;
    // The footers that have been told of in full are marked by `said`, so this stays cheap.
    for (const foot of transcript.querySelectorAll("article:not([data-role=user]) > .message-foot")) {
      if (!said.has(`end ${foot.id}`)) tell(foot);
    }
    const now = alerts();
    for (const alert of now) if (!alerted.includes(alert)) announce(alert);
    alerted = now;
    // A request is news even on a page that opened with it, and when the one before it read the same.
    for (const ask of transcript.querySelectorAll(".approval [data-alert]")) {
      if (first(`${ask.closest(".tool")?.id} ${ask.textContent}`)) announce(`${ask.textContent} Alt+Shift+L goes to the request.`);
    }
    const position = document.activeElement?.closest(".switcher")?.querySelector("span")?.textContent ?? "";
    if (switching && position && position !== switching) {
      announce(`Version ${position}.`, true);
      switching = "";
    }
    const was = handler;
    handler = document.getElementById("oversight")?.dataset.handler ?? "";
    if (was === "human" && handler === "ai") announce("The AI is answering again.");
  };
}
