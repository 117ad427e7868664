// The chat page.
import { draftKey, drafts, enableComposer } from "./composer.js";
import { defineConnection } from "./connection.js";
import { enableCopy } from "./copy.js";
import { honourFormActions, keepFocus, need, onClick, onHtmx } from "./dom.js";
import { follow } from "./follow.js";
import { narrator } from "./narrate.js";
import { definePatches, onNews } from "./patch.js";

// The toolbox holds unsent picks, so it is replaced only by one with news.
definePatches((old, fresh) => old.id === "toolbox" && old.getAttribute("data-state") === fresh.firstElementChild?.getAttribute("data-state"));
defineConnection();
enableCopy();

const transcript = need("#transcript", HTMLElement);
const box = need("#message", HTMLTextAreaElement);
const toEnd = follow(transcript);
const settlePending = enableComposer(toEnd, "user");
const narrate = narrator(transcript);

honourFormActions();
// A request's arguments take the focus, not its buttons, so that a stray Enter allows nothing.
const request = () => /** @type {HTMLElement | null} */ (document.querySelector(".approval [tabindex]"));
keepFocus(() => request() ?? box);

// What the panel shows changes only with the branch, or when a turn starts or ends.
const turnState = () => need("#target", HTMLElement).outerHTML;
let panelAt = turnState();

// The pickers follow the branch's last reply whenever that has another choice, as they do on a reload.
const choice = () => need("#target", HTMLElement).dataset;
let chosen = { ...choice() };
function followChoice() {
  const { pick = "", category } = choice();
  if (!category || (pick === chosen.pick && category === chosen.category)) return;
  chosen = { pick, category };
  for (const [id, value] of Object.entries({ model: pick, category })) {
    const select = need(`#${id}`, HTMLSelectElement);
    if ([...select.options].some((option) => option.value === value)) select.value = value;
  }
}

const offerRequest = () => (need("#to-approval", HTMLElement).hidden = !document.querySelector(".approval button"));
offerRequest();

onNews(() => {
  offerRequest();
  followChoice();
  const now = need("#panel", HTMLElement).hidden ? "" : turnState();
  if (now && now !== panelAt) import("./panel.js").then(({ refreshPanel }) => refreshPanel());
  panelAt = now;
  settlePending();
  narrate();
  const title = `${need("h1", HTMLElement).textContent} · ${document.body.dataset.product}`;
  if (document.title !== title) document.title = title;
});

onClick("a[data-panel]", async (link) => (await import("./panel.js")).showPanel(link));
onClick("a[data-dialog]", async (link) => (await import("./dialog.js")).showDialog(link));
onClick("#earlier", async () => (await import("./earlier.js")).loadEarlier());

const composer = need("#composer", HTMLElement);
const picker = need("#files", HTMLInputElement);

function countTools() {
  const on = document.querySelectorAll('#toolbox :is([data-brought], :checked:not([value=""]))').length;
  need("#tools-on", HTMLElement).textContent = on ? `${on} on` : "";
}
composer.addEventListener("change", countTools);
onHtmx("afterRequest", countTools);
addEventListener("pageshow", countTools);

// Until the palette has loaded, Enter must not send what is meant for it.
box.addEventListener("input", async function load() {
  if (!/^[/@]/.test(box.value)) return;
  box.removeEventListener("input", load);
  composer.dataset.loading = "palette";
  await import("./palette.js").then(({ suggest }) => suggest(), reportError);
  delete composer.dataset.loading;
});

/** @param {Iterable<File>} chosen */
async function attach([...chosen]) {
  composer.dataset.uploading ||= "yes";
  picker.value = "";
  try {
    (await import("./attach.js")).attach(chosen);
  } catch {
    delete composer.dataset.uploading;
    need("#composer-error", HTMLElement).textContent = "Could not attach. Reload the page and try again.";
  }
}
/**
 * @param {Event} event
 * @param {DataTransfer | null} data
 */
function take(event, data) {
  if (!data?.types.includes("Files")) return;
  event.preventDefault();
  if (data.files.length) attach(data.files);
}
picker.addEventListener("change", () => attach(picker.files ?? []));
// Cells copied from a spreadsheet come with a picture of themselves.
box.addEventListener("paste", (event) => (event.clipboardData?.getData("text/html") && event.clipboardData.getData("text")) || take(event, event.clipboardData));
document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => take(event, event.dataTransfer));
if (drafts.get(`${draftKey()}:files`) || picker.value) attach(picker.files ?? []);

function toLatestReply() {
  const reply = [...document.querySelectorAll("article")].at(-1);
  reply?.setAttribute("tabindex", "-1");
  reply?.focus({ preventScroll: true });
  toEnd();
  request()?.focus();
}
for (const id of ["#to-latest", "#to-approval"]) need(id, HTMLElement).addEventListener("click", toLatestReply);
need("#to-composer", HTMLElement).addEventListener("click", () => box.focus());

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229) return;
  if (event.key === "Escape" && !composer.dataset.loading && !document.querySelector(":popover-open, dialog[open]")) {
    const inPanel = document.activeElement?.closest("#panel") || !transcript.checkVisibility();
    document.getElementById(inPanel ? "panel-close" : "stop")?.click();
  }
  if (!event.altKey || !event.shiftKey || !["KeyL", "KeyM"].includes(event.code)) return;
  event.preventDefault();
  if (event.code === "KeyL") toLatestReply();
  else box.focus();
});
