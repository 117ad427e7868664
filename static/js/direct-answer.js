// Reads the chunks of an answer in OpenAI's format: its text, reasoning, figures and ending.
import { done } from "./direct-events.js";
import { overlap, Scrubber, scrubWords } from "./direct-scrub.js";

/**
 * How a reply ended, as the server takes it.
 * @typedef {object} Report
 * @property {"complete" | "incomplete" | "stopped" | "interrupted" | "error"} outcome
 * @property {boolean} [broken] whether it was the connection that ended it
 * @property {string} [reason]
 * @property {number} [status]
 * @property {string} [error]
 * @property {Record<string, number>} [usage]
 * @property {string} [cost]
 */

const whole = ["stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete"];
const atCap = ["length", "max_tokens", "model_length"];

/** @type {(value: unknown) => string} */
const string = (value) => (typeof value === "string" ? value : "");
/** @type {(value: unknown) => number} */
const count = (value) => (typeof value === "number" && value > 0 ? Math.floor(value) : 0);
/** @type {(value: unknown) => number} NaN for what is not an amount */
const dollars = (value) => (value === 0 || (value && Number(value) >= 0) ? Number(value) : NaN);

/**
 * Passes on an error's code, type and message, and nothing else of it.
 * @param {any} error
 * @param {string} key
 */
export function errorBody(error, key) {
  const clean = (/** @type {unknown} */ value) => scrubWords(string(value), key);
  const code = typeof error?.code === "number" ? error.code : clean(error?.code);
  return JSON.stringify({ error: { code, type: clean(error?.type), message: clean(error?.message ?? error) } });
}

/** @param {any} usage */
function figures(usage) {
  const prompt = count(usage?.prompt_tokens);
  const details = usage?.prompt_tokens_details;
  const read = Math.min(prompt, count(details?.cached_tokens) || count(usage?.prompt_cache_hit_tokens));
  const written = Math.min(prompt - read, count(details?.cache_write_tokens));
  // Gemini counts its thinking only in the total.
  const output = Math.max(count(usage?.completion_tokens), count(usage?.total_tokens) - prompt);
  const counted = prompt && (usage.completion_tokens ?? usage.total_tokens) != null;
  // With an upstream key of the account's own, OpenRouter's cost is only its fee.
  const cost = dollars(usage?.cost) + (usage?.is_byok ? dollars(usage.cost_details?.upstream_inference_cost) : 0);
  return {
    usage: counted ? { input_tokens: prompt - read - written, output_tokens: output, cache_read_tokens: read, cache_write_tokens: written } : undefined,
    cost: Number.isNaN(cost) ? undefined : cost.toFixed(12),
  };
}

export class Answer {
  /** Whether the provider has said all that it will. */
  over = false;
  finishReason = "";
  #error = "";
  /** @type {unknown} */
  #usage;
  #hasText = false;
  #hasOutput = false;
  /** @type {"start" | "thinking" | "after" | "answer"} only a leading <think> is reasoning */
  #place = "start";
  #held = "";
  #key;
  #text;
  #reasoning;
  #output;

  /**
   * @param {string} key
   * @param {(text: string, reasoning: string) => void} output
   */
  constructor(key, output) {
    this.#key = key;
    this.#text = new Scrubber(key);
    this.#reasoning = new Scrubber(key);
    this.#output = output;
  }

  /** @param {any} chunk */
  read(chunk) {
    if (this.over) return;
    if (chunk === done) return void (this.over = true);
    const choice = chunk.choices?.[0];
    const { content, reasoning, reasoning_content: mirrored } = choice?.delta ?? {};
    this.#usage = chunk.usage ?? chunk.x_groq?.usage ?? this.#usage;
    this.#emit("", string(reasoning) || string(mirrored));
    this.#split(Array.isArray(content) ? content.map((part) => string(part?.text)).join("") : string(content));
    this.finishReason ||= string(choice?.finish_reason).toLowerCase();
    const error = chunk.error || choice?.error || chunk.x_groq?.error;
    if (error) this.#error = errorBody(error, this.#key);
    this.over = Boolean(error);
  }

  /**
   * Releases what was held back, and judges the answer.
   * @param {boolean} stopped
   * @returns {Report}
   */
  end(stopped) {
    if (this.#place === "thinking") this.#emit("", this.#held);
    else this.#emit(this.#held, "");
    this.#output(this.#text.end(), this.#reasoning.end());
    return { ...this.#verdict(stopped), ...figures(this.#usage) };
  }

  /**
   * @param {boolean} stopped
   * @returns {Report}
   */
  #verdict(stopped) {
    const why = this.finishReason;
    /** @type {(reason: string) => Report} */
    const incomplete = (reason) => ({ outcome: "incomplete", reason });
    if (this.#error) return { outcome: "error", error: this.#error };
    if (!why && !this.over) {
      if (stopped) return { outcome: "stopped" };
      if (!this.#hasOutput) return { outcome: "error", broken: true, error: errorBody("The connection ended with no answer.", this.#key) };
      return { ...incomplete("The connection to the provider ended before the answer did."), broken: true };
    }
    if (atCap.includes(why)) return incomplete("The answer reached the limit on its length.");
    if (why === "content_filter") return incomplete("The provider's content filter stopped the answer.");
    if (why && !whole.includes(why)) return incomplete(`The provider ended the answer early, giving the reason "${scrubWords(why, this.#key.toLowerCase())}".`);
    return this.#hasText ? { outcome: "complete" } : incomplete("The model finished without giving an answer.");
  }

  /** @param {string} piece */
  #split(piece) {
    let text = this.#held + piece;
    this.#held = "";
    if (this.#place === "start") {
      const lead = text.trimStart();
      if (lead !== "<think>" && "<think>".startsWith(lead)) return void (this.#held = lead);
      this.#place = lead.startsWith("<think>") ? "thinking" : "answer";
      if (this.#place === "thinking") text = lead.slice("<think>".length);
    }
    if (this.#place === "thinking") {
      const close = text.indexOf("</think>");
      const upto = close < 0 ? text.length - overlap(text, "</think>") : close;
      this.#emit("", text.slice(0, upto));
      if (close < 0) return void (this.#held = text.slice(upto));
      this.#place = "after";
      text = text.slice(close + "</think>".length);
    }
    if (this.#place === "after" && (text = text.trimStart())) this.#place = "answer";
    this.#emit(text, "");
  }

  /**
   * @param {string} text
   * @param {string} reasoning
   */
  #emit(text, reasoning) {
    if (!text && !reasoning) return;
    this.#hasOutput = true;
    this.#hasText ||= Boolean(text.trim());
    this.#output(this.#text.push(text), this.#reasoning.push(reasoning));
  }
}
