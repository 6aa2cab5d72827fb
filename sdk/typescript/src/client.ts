// Events in and commands out: what a session and an extension share.

import type { Commands, Decision, Event, EventName } from "./frames.js";
import { Connection, ReinError } from "./connection.js";

type Takes<Name extends keyof Commands> = Commands[Name]["takes"];
type Gives<Name extends keyof Commands> = Commands[Name]["gives"];

export abstract class Client {
  protected readonly connection = new Connection();
  protected readonly handlers: { name: string; handler: (event: Event) => unknown }[] = [];
  #jobs: Promise<unknown> = Promise.resolve();

  /**
   * Calls `handler` with each such event. Handlers run one at a time and in order, and a promise
   * that one returns is awaited. A handler for `ask` must answer it.
   */
  on<Name extends EventName>(event: Name, handler: (event: Event<Name>) => unknown): void;
  on(event: "*", handler: (event: Event) => unknown): void;
  on(event: string, handler: (event: never) => unknown): void {
    this.handlers.push({ name: event, handler: handler as (event: Event) => unknown });
    this.subscribe?.(event);
  }

  /** Sends any command, and waits for its response. A refusal rejects. */
  request<Name extends keyof Commands>(
    type: Name,
    ...[fields]: Record<string, never> extends Takes<Name> ? [Takes<Name>?] : [Takes<Name>]
  ): Promise<Gives<Name>> {
    return this.exchange<Name>({ ...fields, type });
  }

  protected async exchange<Name extends keyof Commands>(
    frame: object,
    id?: string,
  ): Promise<Gives<Name>> {
    type Response = Gives<Name> & { ok: boolean; error?: string };
    const [, reply] = this.connection.exchange<Response>(frame, id);
    const response = await reply;
    if (!response.ok) throw new ReinError(response.error);
    return response;
  }

  /** Submits the user's own words, and does not wait for the run. */
  async prompt(text: string, { steer = false } = {}): Promise<void> {
    await this.request("prompt", { text, mode: steer ? "steer" : "queue" });
  }

  /** Text alone answers a question, and denies anything else. Rejects if already answered. */
  async answer(askId: string, answer: { decision?: Decision; text?: string }): Promise<void> {
    await this.request("answer", { ask_id: askId, ...answer });
  }

  /** Asks the user a question, and waits for their answer. */
  ask(prompt: string, options: string[] = []): Promise<Gives<"ask">> {
    return this.request("ask", { prompt, options });
  }

  /** Asks rein for an event. A session gets all events, so only an extension needs this. */
  protected subscribe?(event: string): void;

  protected publish(event: Event): void {
    for (const { name, handler } of this.handlers)
      if (name === "*" || name === event.event) this.enqueue(() => handler(event));
  }

  /** Reading does not wait for a job, so a job may wait for a reply. */
  protected enqueue(job: () => unknown): void {
    this.#jobs = this.#jobs.then(job).catch((error: unknown) => console.error(error));
  }

  protected async drain(): Promise<void> {
    await this.#jobs;
  }
}
