// JSON lines over a pair of pipes, with each reply matched to its request.

import type { Readable, Writable } from "node:stream";

export const MIB = 1 << 20;

export interface Frame {
  type: string;
  id?: string;
}

/** rein has refused a command, or can no longer be reached. */
export class ReinError extends Error {
  override name = "ReinError";
}

export class Connection {
  limit = 4 * MIB;
  #output?: Writable;
  #held: string[] = [];
  #lastId = 0;
  #waiting = new Map<string | undefined, PromiseHandles<unknown>>();
  #ended?: Error;

  /** Writes `first`, and then the frames that were sent before opening. */
  open(output: Writable, ...first: object[]): void {
    this.#output = output;
    // If rein has gone, the reader notices and fails the pending requests.
    output.on("error", () => {});
    output.write([...first.map((frame) => this.#encode(frame)), ...this.#held].join(""));
  }

  send(frame: object): void {
    const line = this.#encode(frame);
    if (this.#output) this.#output.write(line);
    else this.#held.push(line);
  }

  /** Sends a frame under `id` or a new one. Returns the id and the future reply. */
  exchange<Reply>(frame: object, id = String(++this.#lastId)): [string, Promise<Reply>] {
    if (this.#ended) throw this.#ended;
    if (!this.#output) throw new ReinError("rein is not connected yet");
    this.send({ ...frame, id });
    const reply = new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
    return [id, reply as Promise<Reply>];
  }

  /** Yields the frames that are not replies. When the input ends, pending requests fail. */
  async *read(input: Readable): AsyncGenerator<Frame> {
    try {
      for await (const line of linesOf(input)) {
        const frame = JSON.parse(line) as Frame;
        if (frame.type === "shutdown") return;
        if (frame.type === "response" || frame.type === "tool_result") {
          this.#waiting.get(frame.id)?.resolve(frame);
          this.#waiting.delete(frame.id);
        } else yield frame;
      }
    } finally {
      this.end(new ReinError("rein has ended"));
    }
  }

  /** Fails all pending and later requests with the first reason given. */
  end(reason: Error): void {
    this.#ended ??= reason;
    for (const { reject } of this.#waiting.values()) reject(this.#ended);
    this.#waiting.clear();
  }

  #encode(frame: object): string {
    // `slice` can leave half of a surrogate pair, and rein could not read such a frame at all.
    const whole = (_: string, value: unknown): unknown =>
      typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
    const line = JSON.stringify(frame, whole) + "\n";
    if (Buffer.byteLength(line) >= this.limit)
      throw new ReinError(`a frame must be smaller than ${this.limit / MIB} MiB`);
    return line;
  }
}

export interface PromiseHandles<Value> {
  resolve: (value: Value) => void;
  reject: (reason: Error) => void;
}

/** Not `readline`, which may also split at U+2028 within a string. */
async function* linesOf(input: Readable): AsyncGenerator<string> {
  let begun = "";
  for await (const chunk of input.setEncoding("utf8") as AsyncIterable<string>) {
    const pieces = chunk.split("\n");
    const rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      yield begun + piece;
      begun = "";
    }
    begun += rest;
  }
}
