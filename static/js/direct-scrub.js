// Providers echo keys, so nothing that they say is passed on until it has been through here.
const mark = "[key]";
const telling = 6;

/**
 * The length of the longest end of a text that could be the start of a word.
 * @param {string} text
 * @param {string} word
 */
export function overlap(text, word) {
  let length = Math.min(text.length, word.length - 1);
  while (length && !text.endsWith(word.slice(0, length))) length--;
  return length;
}

/**
 * Removes a key from an error's words, also where it is masked, cut short or escaped.
 * @param {string} text
 * @param {string} key
 */
export function scrubWords(text, key) {
  const pieces = Array.from({ length: key.length - telling + 1 }, (_, at) => key.slice(at, at + telling));
  const tells = (/** @type {string} */ word) => /\*{3}/.test(word) || pieces.some((piece) => word.includes(piece));
  return text.replaceAll(key, mark).slice(0, 1500).replace(/\S+/g, (word) => (tells(word) ? mark : word));
}

/** Removes a key from text that comes in pieces, by holding back what could be its start. */
export class Scrubber {
  #held = "";
  #key;

  /** @param {string} key */
  constructor(key) {
    this.#key = key;
  }

  /** @param {string} piece */
  push(piece) {
    const text = (this.#held + piece).replaceAll(this.#key, mark);
    const safe = text.length - overlap(text, this.#key);
    this.#held = text.slice(safe);
    return text.slice(0, safe);
  }

  end() {
    const rest = scrubWords(this.#held, this.#key);
    this.#held = "";
    return rest;
  }
}
