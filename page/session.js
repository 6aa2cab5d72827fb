/** @import { Event, Summary } from "./frames" */

import { command, messageOf } from "./api.js";
import { Asks } from "./asks.js";
import { Composer } from "./composer.js";
import { byId, find, keepToEnd } from "./dom.js";
import { dollars, dotted, inert, stateOf, titleOf } from "./format.js";
import { History } from "./history.js";

/** The pane of the session that is open. */
export class SessionView {
  /** @type {History | undefined} */
  history;

  /** @type {Summary | undefined} */
  #summary;

  #scroller = byId("scroller");
  #mode = find("#mode", HTMLSelectElement);
  #asks = new Asks(byId("asks"), (frame) => this.#send(frame));
  composer = new Composer((frame) => this.#send(frame));

  #end = keepToEnd(this.#scroller, byId("transcript"));

  constructor() {
    this.#mode.onchange = () => {
      // Confirm yolo, since a stray arrow key can change the selection.
      const mode = this.#mode.value;
      if (mode !== "yolo" || confirm("Let this session act without asking?"))
        this.#send({ type: "set_mode", mode });
      else this.#mode.value = this.#summary?.mode ?? "";
    };
    byId("planning").onclick = () => this.#send({ type: "set_plan", on: !this.#summary?.planning });
    byId("resume").onclick = () => this.#send({ type: "resume" });
    byId("stop").onclick = () => {
      const atRest = this.#summary?.state === "idle" || this.#summary?.state === "failed";
      if (atRest || confirm("End this session, and the work that is under way?"))
        this.#send({ type: "shutdown" });
    };
    byId("older").onclick = () => this.load();
  }

  /**
   * Returns whether the session differs from the one that was open.
   * @param {string} session Empty for none.
   * @param {boolean} timeline
   */
  open(session, timeline) {
    byId("session").hidden = !session;
    byId("nothing").hidden = Boolean(session);
    for (const [name, shown] of Object.entries({ transcript: !timeline, timeline })) {
      byId(name).hidden = !shown;
      const tab = find(`#to-${name}`, HTMLAnchorElement);
      tab.href = `#/${session}${name === "timeline" ? "/timeline" : ""}`;
      tab.ariaCurrent = shown ? "page" : null;
    }
    const other = session !== (this.history?.session ?? "");
    if (other) {
      this.history = session ? new History(session) : undefined;
      this.composer.open(session);
      this.complain("");
    }
    this.#end.pinned = true;
    this.#paint();
    this.#scroller.scrollTop = timeline ? 0 : this.#scroller.scrollHeight;
    return other;
  }

  /** Loads the latest events or older ones, and returns whether that worked. */
  async load() {
    const history = this.history;
    if (!history) return false;
    try {
      await history.loadPage();
    } catch (error) {
      if (history === this.history) this.complain(messageOf(error));
      return false;
    }
    if (history !== this.history) return false;
    const fromEnd = this.#scroller.scrollHeight - this.#scroller.scrollTop;
    this.#paint();
    if (byId("timeline").hidden) this.#scroller.scrollTop = this.#scroller.scrollHeight - fromEnd;
    return true;
  }

  /** @param {Event[]} events */
  take(events) {
    for (const event of events) if (this.history?.loaded) this.history.add(event);
    this.#paint();
  }

  /** @param {Summary | undefined} summary Nothing for one that is too old to be listed. */
  describe(summary) {
    this.#summary = summary;
    const running = summary !== undefined && summary.state !== "stopped";
    const [words, look] = summary ? stateOf(summary) : ["stopped", "stopped"];
    Object.assign(byId("state"), { className: `badge ${look}`, textContent: words });
    byId("title").textContent = summary ? titleOf(summary) : (this.history?.session ?? "");
    const cost = summary?.cost !== undefined && dollars(summary.cost);
    byId("facts").textContent = inert(
      dotted(summary?.model, cost, summary?.session_id, summary?.cwd),
    );
    for (const id of ["mode", "planning", "stop"]) byId(id).hidden = !running;
    byId("resume").hidden = running;
    this.#mode.value = summary?.mode ?? "";
    byId("planning").ariaPressed = String(summary?.planning ?? false);
    this.#asks.show(summary?.asks ?? []);
    this.#paint();
  }

  /** @param {string} message */
  complain(message) {
    byId("problem").textContent = message;
  }

  #paint() {
    if (!this.history) return;
    const { transcript, timeline, hasOlder } = this.history;
    if (this.#summary?.state === "stopped") transcript.closeCalls();
    if (!transcript.element.isConnected) byId("transcript").replaceChildren(transcript.element);
    if (!timeline.element.isConnected) byId("timeline").replaceChildren(timeline.element);
    if (!byId("timeline").hidden) timeline.plot();
    byId("older").hidden = !hasOlder;
    this.composer.show(this.#summary, transcript.queued);
  }

  /** @param {object} frame */
  async #send(frame) {
    const session = this.history?.session ?? "";
    this.complain("");
    try {
      await command(session, frame);
      this.#end.pinned = true;
      return true;
    } catch (error) {
      this.complain(
        session === this.history?.session ? messageOf(error) : `In ${session}: ${messageOf(error)}`,
      );
      this.#mode.value = this.#summary?.mode ?? "";
      return false;
    }
  }
}
