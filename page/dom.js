// The only way in which text enters the page is as a text node.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @param {string} label
 * @param {() => unknown} act
 */
export function button(label, act, classes = "") {
  return Object.assign(make("button", classes, label), { type: "button", onclick: act });
}

/**
 * An element of index.html.
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(selector, kind) {
  const element = document.querySelector(selector);
  if (element instanceof kind) return element;
  throw new Error(`the page has no ${selector}`);
}

/** @param {string} id */
export function byId(id) {
  return find(`#${id}`, HTMLElement);
}

/**
 * Makes `wanted` the children. Moves only misplaced elements, since a move drops the focus.
 * @param {Element} parent
 * @param {Element[]} wanted
 */
export function arrange(parent, wanted) {
  const focused = document.activeElement;
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus();
}

/**
 * Keeps the end of `content` in view as it grows, until the user scrolls up.
 * @param {HTMLElement} scroller
 * @param {HTMLElement} content
 */
export function keepToEnd(scroller, content) {
  const state = { pinned: true };
  let top = 0;
  scroller.onscroll = () => {
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    const atEnd = scrollHeight - scrollTop - clientHeight < 30;
    if (atEnd || scrollTop < top) state.pinned = atEnd;
    top = scrollTop;
  };
  const sizes = new ResizeObserver(() => {
    if (state.pinned && !content.hidden) scroller.scrollTop = scroller.scrollHeight;
  });
  sizes.observe(scroller);
  sizes.observe(content);
  return state;
}

/**
 * Returns a function that runs `work` once for all calls within `milliseconds`.
 * @param {() => void} work
 * @param {number} milliseconds
 */
export function throttled(work, milliseconds) {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    setTimeout(() => {
      due = false;
      work();
    }, milliseconds);
  };
}
