// A parser of server-sent events whose data is JSON. It takes bytes, cut anywhere.

/** Stands for the event whose data is [DONE]. */
export const done = Symbol("done");

const maxEvent = 16 << 20;

export class EventParser {
  #decoder = new TextDecoder();
  #line = "";
  #afterReturn = false;
  #name = "";
  #data = "";
  /** @type {any[]} */
  #parsed = [];

  /**
   * Returns the data of each event that the bytes complete. It skips comments, and data that is not a JSON object.
   * @param {Uint8Array} bytes
   */
  push(bytes) {
    const text = this.#decoder.decode(bytes, { stream: true });
    if (!text) return [];
    const lines = text.slice(this.#afterReturn && text[0] === "\n" ? 1 : 0).split(/\r\n|\r|\n/);
    this.#afterReturn = text.endsWith("\r");
    const open = lines.pop();
    for (const line of lines) {
      this.#read(this.#line + line);
      this.#line = "";
    }
    this.#line += open;
    if (this.#line.length + this.#data.length > maxEvent) throw new RangeError("The provider sent over 16 MB in one piece.");
    return this.#parsed.splice(0);
  }

  /** Returns a last event that no blank line closed. */
  end() {
    return this.push(new Uint8Array([10, 10, 10]));
  }

  /** @param {string} line */
  #read(line) {
    if (!line) return this.#dispatch();
    const [, field, value = ""] = /^([^:]*):? ?(.*)$/s.exec(line) ?? [];
    // Some builds of llama.cpp put an error in a field of its own.
    if (field === "event" || field === "error") this.#name = field === "error" ? field : value;
    if (field === "data" || field === "error") this.#data += `${value}\n`;
  }

  #dispatch() {
    const data = this.#data.trim();
    const failed = this.#name === "error";
    this.#data = this.#name = "";
    const value = parseObject(data);
    if (data === "[DONE]") this.#parsed.push(done);
    else if (failed && !value?.error) this.#parsed.push({ error: value ?? (data || "unknown") });
    else if (value) this.#parsed.push(value);
  }
}

/**
 * @param {string} text
 * @returns {any} undefined unless the text is a JSON object or array
 */
export function parseObject(text) {
  try {
    const value = JSON.parse(text);
    return (typeof value === "object" && value) || undefined;
  } catch {
    return undefined;
  }
}
