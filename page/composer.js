/** @import { Summary } from "./frames" */

import { randomId } from "./api.js";
import { button, byId, find, make } from "./dom.js";
import { recall, remember } from "./memory.js";

/** A path such as /etc/hosts starts a prompt. */
const SLASH_COMMAND = /^\/[^\s/]*(\s|$)/;

/** @param {string} session */
const draftOf = (session) => recall("sessionStorage", `draft ${session}`);

/** Where the person writes to the open session. Each session keeps its own draft. */
export class Composer {
  #field = find("#prompt", HTMLTextAreaElement);
  #send;
  #session = "";
  #busy = false;
  #listed = "";

  #sending = false;

  /** It stays until a prompt is known to have arrived, so that a second try cannot run it twice. */
  #id = randomId();

  /** @param {(frame: object) => Promise<boolean>} send Gives whether the session took it. */
  constructor(send) {
    this.#send = send;
    byId("composer").onsubmit = (event) => {
      event.preventDefault();
      this.#submit(this.#busy ? "steer" : "queue");
    };
    byId("queue").onclick = () => this.#submit("queue");
    byId("cancel").onclick = () => send({ type: "cancel" });
    this.#field.oninput = () =>
      remember("sessionStorage", `draft ${this.#session}`, this.#field.value);
    this.#field.onkeydown = (key) => {
      // A phone's keyboard has no other way to start a line.
      if (
        key.key !== "Enter" ||
        key.shiftKey ||
        key.isComposing ||
        matchMedia("(pointer: coarse)").matches
      )
        return;
      key.preventDefault();
      this.#submit(this.#busy && !key.altKey ? "steer" : "queue");
    };
  }

  /**
   * @param {string} session
   * @param {string} [draft]
   */
  open(session, draft) {
    this.#session = session;
    this.#setDraft(session, draft ?? draftOf(session));
  }

  /**
   * @param {Summary | undefined} session
   * @param {{ text?: string, steer?: boolean }[]} queued
   */
  show(session, queued) {
    this.#busy = session?.state === "working" || session?.state === "waiting";
    byId("send").textContent = this.#busy ? "Steer" : "Send";
    byId("queue").hidden = byId("cancel").hidden = !this.#busy;
    const lines = (this.#busy ? queued : []).map(
      (one) => `${one.steer ? "Next step" : "Queued"}: ${one.text}`,
    );
    if (this.#listed === JSON.stringify(lines)) return;
    this.#listed = JSON.stringify(lines);
    const rows = lines.map((line) => make("div", "", make("span", "clipped", line)));
    const newest = queued.at(-1)?.text ?? "";
    rows.at(-1)?.append(button("Take back", () => this.#withdraw(newest)));
    byId("queued").replaceChildren(...rows);
  }

  /**
   * @param {string} session
   * @param {string} text
   */
  #setDraft(session, text) {
    remember("sessionStorage", `draft ${session}`, text);
    if (session === this.#session) this.#field.value = text;
  }

  /** @param {string} text */
  async #withdraw(text) {
    const session = this.#session;
    if (await this.#send({ type: "withdraw", text }))
      this.#setDraft(session, `${text}\n${draftOf(session)}`.trim());
  }

  /** @param {"queue" | "steer"} mode */
  async #submit(mode) {
    const [session, text] = [this.#session, this.#field.value];
    if (!text.trim() || this.#sending) return;
    if (SLASH_COMMAND.test(text)) return this.#runCommand(session, text, mode);
    this.#showSending(true);
    const taken = await this.#send({ type: "prompt", id: this.#id, text, mode });
    this.#showSending(false);
    if (!taken) return;
    this.#id = randomId();
    // What was typed meanwhile stays.
    const draft = draftOf(session);
    if (draft.startsWith(text)) this.#setDraft(session, draft.slice(text.length));
  }

  /**
   * A command may wait for the end of a run, so the field is free meanwhile.
   * @param {string} session
   * @param {string} text
   * @param {"queue" | "steer"} mode
   */
  async #runCommand(session, text, mode) {
    this.#setDraft(session, "");
    const done = await this.#send({ type: "command", id: randomId(), text, mode });
    if (!done && !draftOf(session)) this.#setDraft(session, text);
  }

  /** @param {boolean} sending */
  #showSending(sending) {
    this.#sending = sending;
    for (const id of ["#send", "#queue"]) find(id, HTMLButtonElement).disabled = sending;
  }
}
