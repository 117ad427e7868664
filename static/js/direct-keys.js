// People's own keys, kept in localStorage for each account and provider address.
// Loading this module removes every key but those of whoever is signed in. The sign-in page, where
// signing out lands, loads it for that alone.
const prefix = "glassbox:key:";
const own = `${prefix}${document.body.dataset.user}:`;

function names() {
  try {
    return Object.keys(localStorage).filter((name) => name.startsWith(prefix));
  } catch {
    // A browser that refuses storage holds no key.
    return [];
  }
}

for (const name of names()) if (!name.startsWith(own)) localStorage.removeItem(name);

/** @param {string} address */
export const keyFor = (address) => (names().includes(own + address) && localStorage.getItem(own + address)) || "";

/**
 * Throws if the browser refuses to store it.
 * @param {string} address
 * @param {string} key
 */
export const keepKey = (address, key) => localStorage.setItem(own + address, key);

/** @param {string} address */
export const forgetKey = (address) => localStorage.removeItem(own + address);

/** @param {string} text */
export const holdsKey = (text) => names().some((name) => text.includes(localStorage.getItem(name) ?? ""));
