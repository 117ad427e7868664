// Keeps a model's TeX within bounds. Temml's own limit counts expansions, but not their size.

export const options = { throwOnError: true, trust: false, maxExpand: 1000, maxSize: [20, 300] };

// As Temml has them, these make ids, links, style attributes or data: images.
export const macros = {
  "\\label": "\\@firstoftwo{}{#1}",
  "\\ref": "\\text{#1}",
  "\\eqref": "\\text{(#1)}",
  "\\pmb": "\\boldsymbol",
  "\\sideset": "{}#1{#3}#2",
  "\\cancelto": "\\cancel{#2}^{#1}",
};

/** @param {string} tex */
function nestsChemistry(tex) {
  let depth = 0;
  let outside = Infinity;
  for (const [token] of tex.matchAll(/\\ce(?![a-zA-Z])|\\.|%.*|[{}]/g)) {
    if (token === "\\ce") {
      if (depth > outside) return true;
      outside = depth;
    }
    if (token === "{") depth++;
    if (token === "}" && --depth <= outside) outside = Infinity;
  }
  return false;
}

/**
 * Says whether a short source could make a huge formula.
 * @param {string} tex
 */
export function unbounded(tex) {
  /** @param {RegExp} pattern */
  const count = (pattern) => tex.match(pattern)?.length ?? 0;
  return (
    // A definition can double its argument at each step.
    /\\([egx]?def|(future)?let|(new|renew|provide)command)(?![a-zA-Z])/.test(tex) ||
    // These set their argument more than once.
    count(/llap|equilibrium|<=>>|<<=>|bordermatrix/g) > 3 ||
    nestsChemistry(tex) ||
    // Every row is padded to the longest, or to the count of columns that follows alignat.
    count(/&/g) * count(/\\(\\|cr|newline)/g) > 10_000 ||
    /\\begin(?!\s*\{[a-zA-Z]+\*?\})|\\begin\s*\{align(ed)?at\*?\}(?!\s*\{\d\d?\})/.test(tex)
  );
}
