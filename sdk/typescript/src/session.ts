// Starts `rein rpc`, and drives it.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { Client } from "./client.js";
import type { Event } from "./frames.js";
import { type PromiseHandles, ReinError } from "./connection.js";

export interface SessionOptions {
  binary?: string;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/**
 * `flags` are those of a run. Handlers that are added before the next `await` miss no event.
 * Without a handler for `ask`, every question is denied.
 */
export class Session extends Client {
  readonly #input: Writable;
  readonly #exit: Promise<number | null>;
  #allRuns = Promise.resolve();
  /** By the id of the prompt. */
  readonly #runs = new Map<string | undefined, PromiseHandles<Event<"run_end">>>();

  constructor(flags: string[] = [], { binary = "rein", cwd, env }: SessionOptions = {}) {
    super();
    const child = spawn(binary, ["rpc", ...flags], {
      cwd,
      env,
      stdio: ["pipe", "pipe", "inherit"],
    });
    child.on("error", (error) => this.connection.end(error));
    const closed = new Promise<number | null>((resolve) => child.on("close", resolve));
    this.#input = child.stdin;
    this.connection.open(child.stdin);
    this.#exit = this.#read(child.stdout).then(() => closed);
  }

  /**
   * Submits a prompt, and returns its `run_end` once the handlers have seen it. Rejects if the
   * prompt is withdrawn. Awaiting it in a handler would deadlock.
   */
  run(text: string): Promise<Event<"run_end">> {
    const id = randomUUID(); // Random, since another client may use the same counter values.
    const end = new Promise<Event<"run_end">>((resolve, reject) => {
      this.#runs.set(id, { resolve, reject });
      this.exchange({ type: "prompt", text }, id).catch(reject);
    }).finally(() => this.#runs.delete(id));
    this.#allRuns = Promise.allSettled([this.#allRuns, end]).then(() => {});
    return end;
  }

  /** Lets rein finish what it was sent, and gives its exit code: null after a signal. */
  close(): Promise<number | null> {
    // Closing the input denies all later questions, so runs that were not awaited finish first.
    return this.#allRuns.then(() => {
      this.#input.end();
      return this.#exit;
    });
  }

  async #read(output: Readable): Promise<void> {
    try {
      for await (const frame of this.connection.read(output))
        if (frame.type === "event") this.#receive(frame as Event);
    } finally {
      await this.drain();
      for (const run of this.#runs.values()) run.reject(new ReinError("rein has ended"));
    }
  }

  #receive(event: Event): void {
    this.publish(event);
    if (event.event === "run_end")
      this.enqueue(() => this.#runs.get(event.command_id)?.resolve(event));
    if (event.event === "prompt_withdrawn")
      this.enqueue(() =>
        this.#runs.get(event.command_id)?.reject(new ReinError("the prompt was withdrawn")),
      );
    if (event.event === "ask" && event.from !== "rpc")
      this.enqueue(() => this.#denyIfUnhandled(event.ask_id));
  }

  async #denyIfUnhandled(askId: string): Promise<void> {
    if (this.handlers.some(({ name }) => name === "ask")) return;
    // It is refused if another client answered first.
    await this.answer(askId, { decision: "deny" }).catch(() => {});
  }
}
