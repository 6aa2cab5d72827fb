// Starts `rein rpc`, and drives it.

import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { Client } from "./client.js";
import type { Event } from "./events.js";
import { type PromiseHandles, ReinError } from "./link.js";

export interface SessionOptions {
  binary?: string;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/**
 * `flags` are those of a run. Handlers that are added before the next `await` miss no event.
 * Unless there is one for `ask`, all that rein asks is denied.
 */
export class Session extends Client {
  readonly #input: Writable;
  readonly #exit: Promise<number | null>;
  #lastRun: Promise<unknown> = Promise.resolve();
  #run?: PromiseHandles<Event<"run_end">>;

  constructor(flags: string[] = [], { binary = "rein", cwd, env }: SessionOptions = {}) {
    super();
    const child = spawn(binary, ["rpc", ...flags], {
      cwd,
      env,
      stdio: ["pipe", "pipe", "inherit"],
    });
    child.on("error", (error) => this.link.end(error));
    const closed = new Promise<number | null>((resolve) => child.on("close", resolve));
    this.#input = child.stdin;
    this.link.open(child.stdin);
    this.#exit = this.#read(child.stdout).then(() => closed);
  }

  /**
   * Submits a prompt, and gives the next `run_end` once the handlers have seen it. So it is not for
   * a handler, nor for a time when a prompt from elsewhere is open.
   */
  run(text: string): Promise<Event<"run_end">> {
    const begin = (): Promise<Event<"run_end">> =>
      new Promise((resolve, reject) => {
        this.#run = { resolve, reject };
        this.prompt(text).catch(reject);
      });
    const end = this.#lastRun.then(begin, begin);
    this.#lastRun = end;
    return end;
  }

  /** Lets rein finish what it was sent, and gives its exit code: null after a signal. */
  close(): Promise<number | null> {
    // A run that has not been awaited may not have been sent yet.
    const end = (): unknown => this.#input.end();
    return this.#lastRun.then(end, end).then(() => this.#exit);
  }

  async #read(output: Readable): Promise<void> {
    try {
      for await (const frame of this.link.read(output))
        if (frame.type === "event") this.#receive(frame as Event);
    } finally {
      await this.drain();
      this.#run?.reject(new ReinError("rein has ended"));
    }
  }

  #receive(event: Event): void {
    this.publish(event);
    const run = this.#run;
    if (event.event === "run_end") this.enqueue(() => run?.resolve(event));
    if (event.event === "ask" && event.from !== "rpc")
      this.enqueue(() => this.#denyIfUnheard(event.ask_id));
  }

  async #denyIfUnheard(askId: string): Promise<void> {
    if (this.handlers.some(({ name }) => name === "ask")) return;
    // It is refused if another client was first.
    await this.answer(askId, { decision: "deny" }).catch(() => {});
  }
}
