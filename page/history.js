/** @import { Event, Page } from "./frames" */

import { command } from "./api.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";

const PAGE = 400;

/** The part of one session's events that the page has: the latest, and older ones on demand. */
export class History {
  transcript = new Transcript();
  timeline = new Timeline();
  hasOlder = false;
  loaded = false;

  /** The sequence number of the latest event. */
  last = 0;

  /** @type {Event[]} */
  #events = [];

  /** @param {string} session */
  constructor(session) {
    this.session = session;
  }

  /** Loads the latest events on the first call, and older ones on each later call. */
  async loadPage() {
    const before = this.#events[0]?.sequence;
    /** @type {Page} */
    const page = await command(this.session, { type: "replay", last: PAGE, before });
    if (before !== this.#events[0]?.sequence) return;
    const events = [...page.events, ...this.#events];
    const last = this.last;
    // An older event may change how a later one is shown, so both views start afresh.
    [this.transcript, this.timeline] = [new Transcript(), new Timeline()];
    [this.#events, this.last] = [[], 0];
    for (const event of events) this.add(event);
    this.last = Math.max(this.last, last);
    this.hasOlder = page.more;
    this.loaded = true;
  }

  /** @param {Event} event */
  add(event) {
    if (event.sequence <= this.last) return;
    this.last = event.sequence;
    const latest = this.#events.at(-1);
    if (
      (event.event === "text_delta" || event.event === "reasoning_delta") &&
      latest?.event === event.event
    )
      latest.text += event.text;
    else if (event.event !== "tool_progress") this.#events.push({ ...event });
    try {
      this.transcript.add(event);
      this.timeline.add(event);
    } catch (error) {
      console.error(error); // A truncated event must not hide the others.
    }
  }
}
