/** @import { Message } from "./room-messages" */
/** @import { Channel } from "./room-channel.js" */

import { randomId } from "./api.js";
import { identityFor, knock } from "./room-channel.js";

const HEARTBEAT = 20_000;
const MOST_SILENCES = 4;
const HEALTHY = 30_000;
// Far fewer than the owner remembers, so that a resent request never runs twice.
const MOST_IN_FLIGHT = 32;
const LARGEST_MESSAGE = 8 * 1024 * 1024;

/** A member's client for a room, which lasts across reconnections. */
export class Guest {
  #invitation;
  #name;
  #deliver;

  /** @type {Map<string, object>} Sent again until the owner says that they are done. */
  #unanswered = new Map();
  #lastItem = 0;
  /** The panic count, sent with each request so that the room refuses those from before a panic. */
  #panics = 0;
  #entered = Infinity;
  #ended = false;

  /** @type {((message: object) => void) | undefined} While it is inside. */
  #send;

  /**
   * @param {{ room: string, owner: string, secret: string }} invitation
   * @param {string} name
   * @param {(message: Message) => void} deliver
   */
  constructor(invitation, name, deliver) {
    this.#invitation = invitation;
    this.#name = name;
    this.#deliver = deliver;
  }

  async run() {
    const identity = await identityFor(this.#invitation.room);
    let hurry = () => {};
    addEventListener("online", () => hurry());
    for (let wait = 0; ; ) {
      this.#entered = Infinity;
      const error = await this.#connect(await knock(this.#invitation, identity));
      this.#send = undefined;
      if (this.#ended) return;
      this.#deliver({ type: "lost", error });
      wait = Math.min(Math.max(Date.now() - this.#entered >= HEALTHY ? 0 : 2 * wait, 1000), 30_000);
      await new Promise((resolve) => {
        hurry = () => resolve(undefined);
        setTimeout(hurry, wait);
      });
    }
  }

  /** @param {object} message */
  request(message) {
    const id = randomId();
    const whole = { ...message, id, panics: this.#panics };
    if (new Blob([JSON.stringify(whole)]).size > LARGEST_MESSAGE)
      queueMicrotask(() =>
        this.#deliver({ type: "done", id, error: "That is past the limit of 8 MiB." }),
      );
    else if (this.#unanswered.set(id, whole).size <= MOST_IN_FLIGHT) this.#send?.(whole);
    return id;
  }

  /** Sends /panic. After a reconnection it is resent before all other requests. */
  panic() {
    const id = randomId();
    const whole = { type: "line", text: "/panic", id };
    this.#unanswered = new Map([[id, whole], ...this.#unanswered]);
    this.#panics += 1;
    this.#send?.(whole);
  }

  /**
   * Keys that cannot be sent now are dropped, since later they might reach another program.
   * @param {string} data In base64.
   */
  type(data) {
    this.#send?.({ type: "keys", data });
  }

  /**
   * Runs one connection, and resolves to the reason why it ended.
   * @param {Awaited<ReturnType<typeof knock>>} handshake
   * @returns {Promise<string>}
   */
  #connect(handshake) {
    const socket = new WebSocket(
      new URL(`v1/rooms/${this.#invitation.room}`, location.href.replace(/^http/, "ws")),
    );
    socket.binaryType = "arraybuffer";
    /** @type {Channel | undefined} */
    let channel;
    let [silences, over] = [0, false];

    return new Promise((resolve) => {
      // Frames are numbered, so all work on the channel is serialised.
      let turn = Promise.resolve();
      /** @param {() => unknown} work */
      const inTurn = (work) =>
        void (turn = turn.then(async () => void (over || (await work()))).catch(console.error));
      /** @param {object} message */
      const send = (message) =>
        inTurn(async () => (await channel?.seal(message))?.forEach((frame) => socket.send(frame)));
      /** @param {string} why */
      const end = (why) => {
        over = true;
        clearInterval(heart);
        socket.close();
        resolve(why);
      };
      const heart = setInterval(
        () => ++silences > (this.#send ? MOST_SILENCES : 1) && end("the owner has gone silent"),
        HEARTBEAT,
      );

      /** @param {Uint8Array} reply */
      const shakeHands = async (reply) => {
        const opened = await handshake.accept(reply).catch(() => undefined);
        if (!opened) return end("whoever answered is not the owner that the invitation names");
        channel = opened.channel;
        send({ type: "join", name: this.#name, after: this.#lastItem, ...opened.credentials });
      };
      /** @param {Uint8Array} frame */
      const receive = async (frame) => {
        if (!channel) return shakeHands(frame);
        const outcome = await channel.open(frame);
        if (outcome === "altered" || outcome === "repeated" || outcome === "broken")
          this.#deliver({ type: "tampered" });
        else silences = 0;
        if (typeof outcome === "object") this.#take(JSON.parse(outcome.text), send);
        if (outcome === "renewed") socket.send(await channel.renew());
        if (outcome === "altered") send({ type: "ping" }); // The reply reveals a lost frame.
        if (outcome === "broken") end("a frame is missing");
      };

      socket.onopen = () => socket.send(handshake.frame);
      socket.onmessage = ({ data }) => inTurn(() => receive(new Uint8Array(data)));
      socket.onclose = () =>
        inTurn(() =>
          end(channel ? "the connection has ended" : "the room is closed, or its owner is away"),
        );
    });
  }

  /**
   * @param {Message} message
   * @param {(message: object) => void} send
   */
  #take(message, send) {
    if (message.type === "ping") return send({ type: "pong" });
    if (message.type === "welcome") {
      this.#send = send;
      this.#entered = Date.now();
      [...this.#unanswered.values()].slice(0, MOST_IN_FLIGHT).forEach(send);
    }
    if (message.type === "done" && this.#unanswered.delete(message.id))
      [...this.#unanswered.values()].slice(MOST_IN_FLIGHT - 1, MOST_IN_FLIGHT).forEach(send);
    if (message.type === "roster")
      this.#panics = Math.max(message.panics ?? 0, this.#unanswered.size > 0 ? this.#panics : 0);
    if (message.type === "end") this.#ended = true;
    this.#lastItem = message.number ?? this.#lastItem;
    this.#deliver(message);
  }
}
