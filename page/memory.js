// The browser's storage. If it is denied or full, values are kept in memory until the page closes.

/** @typedef {"localStorage" | "sessionStorage"} Store */

/** @type {Map<string, string>} */
const unstored = new Map();

/**
 * @param {Store} store
 * @param {string} name
 */
export function recall(store, name) {
  try {
    return unstored.get(name) ?? window[store].getItem(name) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {Store} store
 * @param {string} name
 * @param {string} text
 */
export function remember(store, name, text) {
  try {
    if (text) window[store].setItem(name, text);
    else window[store].removeItem(name);
    unstored.delete(name);
  } catch {
    unstored.set(name, text);
  }
}
