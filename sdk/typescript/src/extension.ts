// A program that rein starts, and talks to over its stdin and stdout.

import { Console } from "node:console";
import { Client } from "./client.js";
import type {
  Action,
  Args,
  Event,
  Host,
  Intercepts,
  Key,
  Level,
  ModelDelta,
  ModelReply,
  ModelRequest,
  ModelSpec,
  ReplyRequest,
  Result,
  Rewrite,
  ToolOptions,
  ToolOutput,
  ToolSpec,
} from "./frames.js";
import { MIB, ReinError } from "./connection.js";
import { Panel } from "./panel.js";

type Handler<Gets, Gives> = (given: Gets) => Gives | Promise<Gives>;

export interface Tool extends ToolSpec, ToolOptions {}

/** A call of one of the extension's tools. rein has checked `args` against the tool's schema. */
export interface ToolCall<Arguments = Args> {
  args: Arguments;
  /** Aborted once rein no longer waits for it. */
  signal: AbortSignal;
  /** As the extension's `callTool`, from within this call. */
  callTool: (name: string, args: Args, signal?: AbortSignal) => Promise<Result>;
}

/** A request to one of the extension's models. */
export interface ModelCall {
  request: ReplyRequest;
  /** Aborted once rein no longer waits for it. */
  signal: AbortSignal;
  /** Sends a piece of the reply. An empty one shows that the model is still at work. */
  stream: (delta: ModelDelta | string) => void;
}

type Incoming =
  | Event
  | ({ type: "hello_ack" } & Host)
  | { type: "tool_call"; id: string; name: string; args: Args }
  | ({ type: "model_request"; id: string } & ReplyRequest)
  | { type: "tool_cancel" | "model_cancel"; id: string }
  | { type: "command_invoked"; id: string; name: string; args?: string }
  | { type: "event_intercept"; id: string; event: string }
  | ({ type: "request_transform"; id: string } & ModelRequest)
  | ({ type: "panel_key"; panel_id: string } & Key)
  | { type: "panel_close"; panel_id: string };

/**
 * Register handlers, then `run` it. Tool calls, commands, interceptions and transforms do not wait
 * for each other. With `control` it may send commands, and observe every event.
 */
export class Extension extends Client {
  readonly #hello: { type: "hello"; name: string; version: string; capabilities: string[] };
  readonly #tools = new Map<string, Handler<ToolCall<never>, ToolOutput | string>>();
  readonly #commands = new Map<string, Handler<string, Action | string | void>>();
  readonly #judges = new Map<string, Handler<never, object | void>>();
  readonly #models = new Map<string, Handler<ModelCall, ModelReply | string | void>>();
  readonly #panels = new Map<string, Panel>();
  readonly #calls = new Map<string, AbortController>();
  #transform?: Handler<ModelRequest, Rewrite | void>;
  #host?: Host;

  constructor(name: string, { version = "", control = false } = {}) {
    super();
    const capabilities = ["tool_cancel", "call_tool", ...(control ? ["control"] : [])];
    this.#hello = { type: "hello", name, version, capabilities };
    // A stray line must go to the log, and not among the frames.
    Object.assign(console, new Console(process.stderr));
  }

  /** Known before the first handler runs. */
  get host(): Host {
    if (!this.#host) throw new ReinError("rein is not connected yet");
    return this.#host;
  }

  /** Offers the model a tool. What the handler throws becomes the call's error. */
  tool<Arguments = Args>(
    tool: Tool,
    handler: Handler<ToolCall<Arguments>, ToolOutput | string>,
  ): void {
    this.#tools.set(tool.name, handler);
    this.connection.send({ ...tool, type: "register_tool" });
  }

  /** Adds `/name`. The handler gets the rest of the line; a text that it returns is shown. */
  command(
    name: string,
    description: string,
    handler: Handler<string, Action | string | void>,
  ): void {
    this.#commands.set(name, handler);
    this.connection.send({ type: "register_command", name, description });
  }

  /** rein waits for the judge's opinion. If a `tool_call` judge throws, the call is blocked. */
  intercept<Name extends keyof Intercepts>(
    event: Name,
    judge: Handler<Intercepts[Name]["gets"], Intercepts[Name]["gives"] | void>,
  ): void {
    if (this.#judges.has(event)) throw new Error(`${event} has an interceptor already`);
    this.#judges.set(event, judge);
    this.connection.send({ type: "subscribe", intercept: [event] });
  }

  /** Sees each model request before it leaves, and stops it by throwing. Only before `run`. */
  transform(handler: Handler<ModelRequest, Rewrite | void>): void {
    this.#transform = handler;
    this.#hello.capabilities.push("request_transform");
    this.connection.limit = 128 * MIB;
  }

  /** Serves a model for `provider: extension`. What the handler throws fails the request. */
  model(spec: ModelSpec, handler: Handler<ModelCall, ModelReply | string | void>): void {
    this.#models.set(spec.name, handler);
    this.connection.limit = 128 * MIB;
    this.connection.send({ ...spec, type: "register_model" });
  }

  /** Makes a panel, which is closed at first. */
  panel(title: string, footer = ""): Panel {
    const id = String(this.#panels.size + 1);
    const panel = new Panel(this.connection, id, title, footer);
    this.#panels.set(id, panel);
    return panel;
  }

  /** Shows the user a note. The next prompt clears it, unless `startup` is set. */
  notify(message: string, level: Level = "info", { startup = false } = {}): void {
    this.connection.send({ type: "notify", level, message, startup });
  }

  clearNotes(): void {
    this.connection.send({ type: "clear_notes" });
  }

  /** Submits a prompt, with no need for `control`. Under -p rein ignores it. */
  submit(text: string): void {
    this.connection.send({ type: "submit", text });
  }

  submitSlash(text: string): void {
    this.connection.send({ type: "submit_slash", text });
  }

  /** Takes a call through rein's gate. `signal` cancels it, and rejects. */
  callTool(name: string, args: Args, signal?: AbortSignal): Promise<Result> {
    return this.#callTool({ name, args }, signal);
  }

  /** Serves rein until it shuts down and the last event has been handled. */
  async run(): Promise<void> {
    this.connection.open(process.stdout, this.#hello);
    this.connection.send({ type: "ready" });
    for await (const frame of this.connection.read(process.stdin)) this.#receive(frame as Incoming);
    for (const call of this.#calls.values()) call.abort();
    await this.drain();
  }

  protected override subscribe(event: string): void {
    this.connection.send({ type: "subscribe", events: [event] });
  }

  #receive(frame: Incoming): void {
    switch (frame.type) {
      case "hello_ack":
        this.#host = frame;
        return;
      case "event":
        return this.publish(frame);
      case "tool_call":
        return this.#serve(
          { type: "tool_result", id: frame.id },
          () => this.#runTool(frame.id, frame.name, frame.args),
          (why) => ({ ...textOutput(why), is_error: true }),
        );
      case "model_request":
        return this.#serve({ type: "model_response", id: frame.id }, () =>
          this.#runModel(frame.id, frame),
        );
      case "tool_cancel":
      case "model_cancel":
        return this.#calls.get(frame.id)?.abort();
      case "command_invoked":
        return this.#serve({ type: "command_response", id: frame.id }, () =>
          this.#runCommand(frame.name, frame.args ?? ""),
        );
      case "event_intercept":
        return this.#serve(
          { type: "event_intercept_response", id: frame.id },
          () => this.#judges.get(frame.event)?.(frame as never),
          (why) =>
            frame.event === "tool_call" ? { block: true, reason: `the guard failed: ${why}` } : {},
        );
      case "request_transform":
        return this.#serve({ type: "request_transform_response", id: frame.id }, () =>
          this.#transform?.(frame),
        );
      case "panel_key":
        return this.enqueue(() => this.#panels.get(frame.panel_id)?.onKey?.(frame));
      case "panel_close":
        return this.enqueue(() => this.#panels.get(frame.panel_id)?.onClose?.());
    }
  }

  /** Replies exactly once, whatever the handler does. */
  #serve(
    address: { type: string; id: string },
    handler: Handler<void, object | void>,
    failed = (why: string): object => ({ error: why }),
  ): void {
    const reply = async (): Promise<void> =>
      this.connection.send({ ...(await handler()), ...address });
    reply().catch((error: unknown) => {
      console.error(error);
      const why = (error instanceof Error ? error.message : String(error)) || "it failed";
      this.connection.send({ ...failed(why), ...address });
    });
  }

  async #runTool(id: string, name: string, args: Args): Promise<ToolOutput | undefined> {
    const controller = new AbortController();
    this.#calls.set(id, controller);
    try {
      const output = await this.#tools.get(name)?.({
        args: args as never,
        signal: controller.signal,
        callTool: (name, args, signal) => this.#callTool({ name, args, parent_id: id }, signal),
      });
      return typeof output === "string" ? textOutput(output) : output;
    } finally {
      this.#calls.delete(id);
    }
  }

  async #runModel(id: string, request: ReplyRequest): Promise<ModelReply | void> {
    const controller = new AbortController();
    this.#calls.set(id, controller);
    const stream = (delta: ModelDelta | string): void =>
      this.connection.send({ ...withText(delta), type: "model_delta", id });
    try {
      const call = { request, signal: controller.signal, stream };
      return withText(await this.#models.get(request.model)?.(call));
    } finally {
      this.#calls.delete(id);
    }
  }

  async #runCommand(name: string, args: string): Promise<Action> {
    const action = await this.#commands.get(name)?.(args);
    if (typeof action === "string") return { action: "display", display: action };
    return action ?? { action: "noop" };
  }

  async #callTool(call: object, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    const [id, reply] = this.connection.exchange<Result>({ ...call, type: "call_tool" });
    return new Promise((resolve, reject) => {
      const cancel = (): void => {
        this.connection.send({ type: "call_tool_cancel", id });
        reject(signal?.reason as Error);
      };
      signal?.addEventListener("abort", cancel);
      reply.finally(() => signal?.removeEventListener("abort", cancel)).then(resolve, reject);
    });
  }
}

function textOutput(text: string): ToolOutput {
  return { content: [{ type: "text", text }] };
}

function withText<Other>(given: Other | string): Other | { text: string } {
  return typeof given === "string" ? { text: given } : given;
}
