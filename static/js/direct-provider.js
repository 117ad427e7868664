// The only requests that carry a key. They go to the provider, with no cookie, no referrer and no redirect.
import { Answer, errorBody } from "./direct-answer.js";
import { EventParser, parseObject } from "./direct-events.js";

/** @typedef {import("./direct-answer.js").Report} Report */
/** @typedef {{ address: string, key: string }} Account */

// Usage follows the finish reason, but the end of the stream may not.
const usageWait = 3000;
const modelsWait = 15000;

/**
 * @param {Account} account
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {object} [body]
 */
function call({ address, key }, path, signal, body) {
  return fetch(address + path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${key}`, ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
    credentials: "omit",
    referrerPolicy: "no-referrer",
    redirect: "error",
    signal,
  });
}

/**
 * @param {Response} response
 * @param {string} key
 * @returns {Promise<Report>}
 */
async function refusal(response, key) {
  const text = await response.text().catch(() => "");
  // Gemini wraps its error in an array.
  const [body] = [parseObject(text)].flat();
  return { outcome: "error", status: response.status, error: errorBody(body?.error ?? body ?? text, key) };
}

/** @param {Report} report */
export const rejectsKey = ({ status = 0, error = "" }) =>
  status === 401 || (status < 500 && /"code":401\b|invalid_api_key|authentication_error|api key not valid|valid api key/i.test(error));

/**
 * Lists the ids of the provider's models, or says why it could not.
 * @param {Account} account
 * @returns {Promise<string[] | Report>}
 */
export async function listModels(account) {
  try {
    const response = await call(account, "/models", AbortSignal.timeout(modelsWait));
    if (!response.ok) return await refusal(response, account.key);
    /** @type {{ data: any[] }} */
    const { data } = await response.json();
    // Groq lists its speech models too.
    const chats = data.filter((model) => typeof model?.id === "string" && model.active !== false && !/whisper|\btts\b|embed/i.test(model.id));
    return chats.map((model) => model.id).sort();
  } catch {
    return { outcome: "error" };
  }
}

/**
 * Streams one answer to output, and says how it ended.
 * @param {Account} account
 * @param {{ model: string, messages: object[] }} request
 * @param {AbortSignal} signal
 * @param {(text: string, reasoning: string) => void} output
 * @returns {Promise<Report>}
 */
export async function ask(account, request, signal, output) {
  const body = { ...request, stream: true, stream_options: { include_usage: true } };
  const response = await call(account, "/chat/completions", signal, body).catch(() => undefined);
  if (!response?.body) return signal.aborted ? { outcome: "stopped" } : { outcome: "error", broken: true };
  if (!response.ok) return refusal(response, account.key);
  const reader = response.body.getReader();
  const hangUp = () => reader.cancel().catch(() => {});
  const parser = new EventParser();
  const answer = new Answer(account.key, output);
  let deadline = 0;
  try {
    for (let ended = false; !ended && !answer.over; ) {
      const { value } = await reader.read();
      ended = !value;
      for (const chunk of value ? parser.push(value) : parser.end()) answer.read(chunk);
      if (answer.finishReason) deadline ||= setTimeout(hangUp, usageWait);
    }
  } catch (cause) {
    // Anything else is a broken or aborted connection, which the answer's end tells.
    if (cause instanceof RangeError) answer.read({ error: cause.message });
  }
  clearTimeout(deadline);
  hangUp();
  return answer.end(signal.aborted);
}
