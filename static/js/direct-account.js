// The choice of provider and model, and the key's form. The page holds only whether there is a key:
// it is read from storage for each request.
import { announce } from "./announce.js";
import { forgetKey, keepKey, keyFor } from "./direct-keys.js";
import { listModels, rejectsKey } from "./direct-provider.js";
import { need, storage } from "./dom.js";

/** @typedef {import("./direct-provider.js").Account} Account */

const providers = need("#provider", HTMLSelectElement);
const models = need("#model", HTMLSelectElement);
const form = need("#key-form", HTMLFormElement);
const field = need("#key", HTMLInputElement);
const keyError = need("#key-error", HTMLElement);
const error = need("#composer-error", HTMLElement);
const reload = need("#reload-models", HTMLElement);
const box = need("#message", HTMLTextAreaElement);

const stored = storage("localStorage");
const address = () => providers.selectedOptions[0]?.dataset.address ?? "";
const modelName = () => `glassbox:model:${document.body.dataset.user}:${address()}`;

let loading = Promise.resolve();
let loads = 0;
/** @type {(() => void) | undefined} what to do once there is a key */
let then;

/**
 * @param {string} why
 * @param {() => void} [next]
 */
function askForKey(why, next) {
  keyError.textContent = why;
  field.setAttribute("aria-invalid", "true");
  field.focus();
  then = next;
}

/**
 * Drops a key that its provider has rejected, and asks for another.
 * @param {Account} account
 * @param {() => void} [next]
 */
export function replaceKey(account, next) {
  if (keyFor(account.address) !== account.key) return;
  forgetKey(account.address);
  if (account.address !== address()) return;
  show();
  askForKey(`${providers.value} rejected that key. Enter a new one${next ? ", and your message is sent again" : ""}.`, next);
}

async function loadModels() {
  const load = ++loads;
  const account = { address: address(), key: keyFor(address()) };
  reload.hidden = true;
  models.replaceChildren(new Option(account.key ? "Loading…" : "Needs a key", ""));
  if (!account.key) return;
  const listed = await listModels(account);
  if (load !== loads) return;
  if (!Array.isArray(listed) && rejectsKey(listed)) return replaceKey(account, then);
  const wanted = providers.selectedOptions[0]?.dataset.model || stored.get(modelName());
  // Without a list, the model last used is still worth a try.
  const ids = Array.isArray(listed) ? listed : [wanted].filter(Boolean);
  models.replaceChildren(...(ids.length ? ids.map((id) => new Option(id, id, false, id === wanted)) : [new Option("None", "")]));
  reload.hidden = Array.isArray(listed) && listed.length > 0;
  if (reload.hidden) return;
  const cause = Array.isArray(listed) ? "It lists none for chat" : listed.status ? `It answered HTTP ${listed.status}` : "It may be down, or may not take requests from web pages";
  error.textContent = `Could not get the models of ${providers.value}. ${cause}.`;
}

function show() {
  form.hidden = Boolean(keyFor(address()));
  need("#key-kept", HTMLElement).hidden = !form.hidden;
  need("#address", HTMLElement).textContent = address();
  field.value = keyError.textContent = error.textContent = "";
  field.removeAttribute("aria-invalid");
  loading = loadModels();
}

/**
 * Gives the provider, its key and the model to ask, or tells the person what is missing.
 * @param {() => void} again called if they then enter a key
 */
export async function choice(again) {
  await loading;
  const account = { address: address(), key: keyFor(address()) };
  if (!account.key) {
    if (form.hidden) show();
    return askForKey(keyError.textContent || `Enter your key for ${providers.value}, and your message is sent.`, again);
  }
  if (!models.value) return void (error.textContent ||= "There is no model to ask. Load the models again.");
  return { account, provider: providers.value, model: models.value };
}

async function keep() {
  const key = field.value.trim();
  if (!/^[!-~]{8,1000}$/.test(key)) return askForKey("A key has at least 8 characters, all ASCII, and no spaces. Copy it again.", then);
  try {
    keepKey(address(), key);
  } catch {
    return askForKey("This browser refuses to store the key. Allow site data for Glassbox, and try again.", then);
  }
  show();
  box.focus();
  await loading;
  if (!form.hidden) return;
  announce("The key is kept in this browser.");
  then?.();
  then = undefined;
}

export function enableAccount() {
  const options = [...providers.options];
  const first = options.find((option) => option.defaultSelected) ?? options.find((option) => keyFor(option.dataset.address ?? ""));
  if (first) first.selected = true;
  show();
  if (!document.querySelector("article")) (form.hidden ? box : field).focus();

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    keep();
  });
  providers.addEventListener("change", () => {
    const url = new URL(location.href);
    url.searchParams.set("provider", providers.value);
    history.replaceState(null, "", url);
    then = undefined;
    show();
  });
  models.addEventListener("change", () => {
    providers.selectedOptions[0]?.removeAttribute("data-model");
    stored.set(modelName(), models.value);
  });
  reload.addEventListener("click", () => {
    show();
    models.focus();
  });
  need("#forget", HTMLElement).addEventListener("click", () => {
    forgetKey(address());
    then = undefined;
    show();
    field.focus();
    announce("The key is forgotten.");
  });
  // Another tab may have kept a key, forgotten one, or signed out.
  for (const event of ["storage", "pageshow"]) addEventListener(event, () => form.hidden !== Boolean(keyFor(address())) && show());
}
