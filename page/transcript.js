/** @import { Event, RunEnd } from "./frames" */

import { Card } from "./card.js";
import { commandResult } from "./command-result.js";
import { dotted, inert, printed } from "./format.js";
import { make, throttled } from "./dom.js";
import { markdown } from "./markdown.js";

/** Turns a session's events, in order, into what the person reads. */
export class Transcript {
  element = make("div", "");

  /** @type {{ text?: string, steer?: boolean, by?: string }[]} */
  queued = [];

  /** @type {Map<string, Card>} Those without a result. */
  #cards = new Map();

  /** @type {{ text: string, element: HTMLElement, paint: () => void } | undefined} */
  #reply;

  /** @type {Text | undefined} */
  #thought;

  /** @param {Event} event */
  add(event) {
    switch (event.event) {
      case "user_prompt_submit":
        return event.queued ? void this.queued.push(event) : this.#said(event);
      case "prompt_taken": {
        const at = this.queued.findIndex((one) => one.text === event.text);
        return this.#said(at < 0 ? event : this.queued.splice(at, 1)[0]);
      }
      case "prompt_withdrawn":
        return void this.queued.pop();
      case "reasoning_delta":
        return this.#think(event.text);
      case "text_delta":
        return this.#write(event.text);
      case "assistant_message":
        return this.#endReply(event.text ?? "");
      case "turn_end":
        if (event.stop === "aborted" && this.#reply)
          return this.#endReply(this.#reply.text, "quiet");
        return this.#endReply("");
      case "turn_start":
        return this.#endReply("");
      case "tool_call":
        return void this.#cardOf(event);
      case "permission_decision":
        return this.#cards.get(event.tool_id)?.mark("running", "working");
      case "tool_progress":
        return this.#cards.get(event.tool_id)?.progress(event.text);
      case "tool_result":
        this.#cardOf(event).end(event);
        return void this.#cards.delete(event.tool_id);
      case "ask":
        return this.#cards.get(event.tool_id ?? "")?.mark("waiting", "waiting");
      case "ask_resolved":
        if (event.by === "cancel") return;
        return this.#remark(`${event.by} answered: ${event.text || event.decision}`);
      case "notice":
        return this.#remark(
          dotted(event.agent_id, event.extension, printed(event.message)),
          event.level,
        );
      case "nudge":
        return this.#remark(`rein, to the model: ${event.text}`);
      case "post_compact":
        return this.#remark(
          event.error
            ? `Not compacted: ${event.error}`
            : `Compacted to about ${event.token_estimate} tokens.`,
        );
      case "request_end":
        return this.element.append(...commandResult(event));
      case "subagent_stop":
        return this.#remark(dotted(`${event.agent_id} ${event.status}`, event.error), event.status);
      case "run_end":
        return this.#endRun(event);
      case "session_start":
        this.closeCalls();
        this.queued = [];
        return this.#endReply("");
    }
  }

  /**
   * @param {string} text
   * @param {string} look
   */
  #remark(text, look = "info") {
    this.element.append(make("p", `remark ${look}`, inert(text)));
  }

  /** @param {{ text?: string, by?: string, image_count?: number }} prompt */
  #said({ text, by, image_count }) {
    const about = dotted(by && `from ${by}`, Boolean(image_count) && `with ${image_count} × image`);
    this.element.append(make("p", "said", text, about && make("small", "quiet", inert(about))));
  }

  /** @param {Event & { event: "tool_call" | "tool_result" }} call */
  #cardOf(call) {
    const card = this.#cards.get(call.tool_id) ?? new Card(call, call.agent_id);
    if (!this.#cards.has(call.tool_id)) this.element.append(card.element);
    this.#cards.set(call.tool_id, card);
    return card;
  }

  /** @param {string} text */
  #think(text) {
    if (!this.#thought) {
      this.#thought = new Text();
      this.element.append(
        make("details", "thought", make("summary", "", "Thinking"), this.#thought),
      );
    }
    this.#thought.appendData(text);
  }

  /** @param {string} text */
  #write(text) {
    if (!this.#reply) {
      const element = this.element.appendChild(make("div", "prose"));
      const paint = () =>
        element.isConnected &&
        this.#reply?.element === element &&
        element.replaceChildren(markdown(this.#reply.text));
      this.#reply = { text: "", element, paint: throttled(paint, 60) };
    }
    this.#reply.text += text;
    this.#reply.paint();
  }

  /**
   * The deltas give way to the whole reply, or to nothing if there was none.
   * @param {string} text
   */
  #endReply(text, look = "") {
    const whole = text.trim() ? [make("div", `prose ${look}`, markdown(text))] : [];
    if (this.#reply) this.#reply.element.replaceWith(...whole);
    else this.element.append(...whole);
    this.#reply = this.#thought = undefined;
  }

  /** @param {RunEnd} end */
  #endRun({ status, error, evidence }) {
    const { files_changed, files_removed, failed_commands, verified } = evidence;
    if (files_changed.length > 0) this.#remark(`Changed ${files_changed.join(", ")}.`);
    if (files_removed) this.#remark(`Removed ${files_removed.join(", ")}.`);
    if (verified !== undefined)
      this.#remark(
        `The check ${verified ? "passed" : "failed"}.`,
        verified ? "completed" : "failed",
      );
    if (failed_commands.length > 0)
      this.#remark(`Commands that failed: ${failed_commands.join(", ")}`, "warn");
    if (status === "cancelled") this.#remark("Interrupted.", status);
    else if (status !== "completed") this.#remark(`${status}: ${error}`, status);
  }

  /** Those that a crash has left open. A result that comes after all still finds its card. */
  closeCalls() {
    for (const card of this.#cards.values()) card.mark("interrupted", "cancelled");
  }
}
