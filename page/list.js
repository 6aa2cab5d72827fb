/** @import { Summary } from "./frames" */

import { arrange, byId, find, make } from "./dom.js";
import { age, dollars, dotted, inert, stateOf, titleOf } from "./format.js";

/** @param {Summary} session */
function rank({ state }) {
  return state === "waiting" ? 0 : state === "stopped" ? 2 : 1;
}

/** The list of all sessions: waiting for the user, running and stopped. */
export class SessionList {
  /** @type {Map<string, Summary>} */
  sessions = new Map();

  /** @type {Map<string, { item: HTMLElement, link: HTMLAnchorElement, shown?: Summary }>} */
  #rows = new Map();

  #filter = find("#filter", HTMLInputElement);
  #current = "";

  constructor() {
    this.#filter.oninput = () => this.paint();
    setInterval(() => {
      for (const row of this.#rows.values()) row.shown = undefined;
      this.paint();
    }, 60_000);
  }

  inOrder() {
    return [...this.sessions.values()].sort(
      (a, b) => rank(a) - rank(b) || (b.updated ?? 0) - (a.updated ?? 0),
    );
  }

  waiting() {
    return this.inOrder().filter((one) => one.state === "waiting");
  }

  /** @param {string} current The one that is open. */
  paint(current = this.#current) {
    this.#current = current;
    for (const id of this.#rows.keys()) if (!this.sessions.has(id)) this.#rows.delete(id);
    const words = this.#filter.value.toLowerCase();
    const fitting = this.inOrder().filter((one) =>
      dotted(one.title, one.cwd, one.session_id).toLowerCase().includes(words),
    );
    arrange(
      byId("sessions"),
      fitting.map((one) => this.#rowOf(one)),
    );
    byId("no-sessions").hidden = this.sessions.size > 0;
    const waiting = this.waiting();
    const others = waiting.filter((one) => one.session_id !== current).length;
    document.title = waiting.length > 0 ? `(${waiting.length}) rein` : "rein";
    Object.assign(byId("others-waiting"), { hidden: others === 0, textContent: String(others) });
  }

  /** @param {string} session */
  focusOn(session) {
    this.#rows.get(session)?.link.focus();
  }

  /** @param {number} step */
  moveFocus(step) {
    const links = [...byId("sessions").querySelectorAll("a")];
    const focused = links.findIndex((link) => link === document.activeElement);
    const from = focused >= 0 ? focused : links.findIndex((link) => link.ariaCurrent);
    links[Math.max(from + step, 0)]?.focus();
  }

  /** @param {Summary} session */
  #rowOf(session) {
    const id = session.session_id;
    let row = this.#rows.get(id);
    if (!row) {
      const link = Object.assign(make("a", ""), { href: `#/${id}` });
      this.#rows.set(id, (row = { item: make("li", "", link), link }));
    }
    row.link.ariaCurrent = id === this.#current ? "page" : null;
    if (row.shown === session) return row.item;
    row.shown = session;
    const [words, look] = stateOf(session);
    const facts = dotted(
      session.cwd.split("/").at(-1),
      session.model,
      session.cost !== undefined && dollars(session.cost),
    );
    row.link.title = session.cwd;
    row.link.replaceChildren(
      make(
        "div",
        "",
        make("span", "clipped", titleOf(session)),
        make("time", "quiet", session.updated ? age(session.updated) : ""),
      ),
      make(
        "div",
        "",
        make("span", "clipped quiet", inert(facts)),
        make("span", `badge ${look}`, words),
      ),
    );
    return row.item;
  }
}
