/** @import { Event } from "./frames" */

import { diff } from "./card.js";
import { make } from "./dom.js";
import { inert, printed } from "./format.js";
import { markdown } from "./markdown.js";

/** The event logs of rein 0.1.0 have no `view`. These of their requests changed the session. */
const CHANGES = ["undo", "retry", "redo", "go_to", "model", "reload"];

/** @param {string} text */
const remark = (text) => make("p", "remark info", inert(text));

/**
 * Draws the result of a slash command. Another client's shows only if it changed the session.
 * @param {Event & { event: "request_end" }} end
 * @returns {HTMLElement[]}
 */
export function commandResult({ request, view, text, items, note, error, by }) {
  if (error) return [];
  if (view ? view === "change" || view === "rewind" : CHANGES.includes(request))
    return [remark(text)];
  if (by !== "web" || !view || view === "none") return [];
  const rows = items.map(({ key, label, detail }) => {
    const name = view === "choices" && key !== label ? `${key}  ${label}` : label;
    return make("li", "", make("b", "", inert(name)), " ", inert(detail));
  });
  /** @type {HTMLElement[]} */
  const parts = rows.length > 0 ? [make("ul", "", ...rows)] : [];
  if (text && view === "diff") parts.push(diff(text));
  else if (text && view === "markdown") parts.push(make("div", "prose", markdown(text)));
  else if (text && view === "verbatim") parts.push(make("pre", "", printed(text)));
  else if (text) parts.push(remark(text));
  return note ? [...parts, remark(note)] : parts;
}
