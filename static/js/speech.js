// Says MathML in a line of words, for live regions, which drop all structure.

/** @type {Record<string, string>} the signs that screen readers tend to skip */
const signs = {
  "=": "equals", "+": "plus", "−": "minus", "±": "plus or minus", "×": "times", "⋅": "times", "/": "over",
  "<": "is less than", ">": "is greater than", "≤": "is at most", "≥": "is at least", "≠": "is not equal to", "≈": "is about",
  "∑": "sum", "∏": "product", "∫": "integral", "∞": "infinity", "→": "to", "′": "prime", "!": "factorial",
};

/** @type {Record<string, string>} */
const powers = { 2: "squared", 3: "cubed", prime: "prime" };

/**
 * Marks the end of a part that has several words.
 * @param {string} part
 * @param {string} name
 */
const closed = (part, name) => (part.includes(" ") ? `${part}, end ${name},` : part);

/** @param {string} exponent */
const power = (exponent) => (Object.hasOwn(powers, exponent) ? powers[exponent] : `to the power ${closed(exponent, "power")}`);

/**
 * @param {Element} element
 * @returns {string}
 */
function words(element) {
  const parts = [...element.children].map(words);
  const [a = "", b = "", c = ""] = parts;
  const limits = /^(sum|product|integral)$/.test(a);
  switch (element.localName) {
    case "mphantom":
      return "";
    case "mfrac":
      if (parseFloat(element.getAttribute("linethickness") ?? "") === 0) return `${a} above ${b}`;
      return (a + b).includes(" ") ? `the fraction ${a}, over ${b}, end fraction,` : `${a} over ${b}`;
    case "msqrt":
      return `the square root of ${closed(parts.join(" ").trim(), "root")}`;
    case "mroot":
      return `root ${b} of ${closed(a, "root")}`;
    case "msup":
      return `${a} ${power(b)}`;
    case "msub":
    case "munder":
      return limits ? `${a} over ${b} of` : `${a} sub ${closed(b, "sub")}`;
    case "msubsup":
    case "munderover":
      return limits ? `${a} from ${b} to ${c} of` : `${a} sub ${b} ${power(c)}`;
    case "mtable":
      return parts.join("; ");
  }
  if (parts.length) return parts.filter(Boolean).join(" ");
  // Styled letters become plain ones, and invisible operators go.
  const text = (element.textContent ?? "").normalize("NFKC").replace(/\p{Cf}/gu, "").trim();
  return (text.length === 1 && signs[text]) || text;
}

/** @param {Element} formula */
export const speech = (formula) => words(formula).replace(/,(?=[,;]|$)/g, "");
