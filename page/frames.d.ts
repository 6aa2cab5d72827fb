// The frames that the page reads: the SDK's generated types, plus what `rein web` and rooms add.

import type * as wire from "../sdk/typescript/src/frames";

export type { Call, Event, Usage } from "../sdk/typescript/src/frames";
export type Result = wire.Event<"tool_result">;
export type RunEnd = wire.Event<"run_end">;

export interface Ask extends wire.OpenAsk {
  /** In a room, if this member may not answer: who may. */
  waits_for?: string;
}

export interface Summary extends Omit<wire.Summary, "state"> {
  session_id: string;
  cwd: string;
  state: NonNullable<wire.Summary["state"]> | "stopped" | "unresponsive";
  title: string;
  asks: Ask[];
}

export type Frame =
  | wire.Event
  | { type: "ping" }
  | { type: "sessions"; changed: Summary[]; gone: string[] };

export interface Page {
  events: wire.Event[];
  more: boolean;
}
