// The events. docs/events.md says what their fields mean, and in which order they come.

import type {
  Call,
  Decision,
  Evidence,
  Item,
  Question,
  Result,
  State,
  Status,
  Usage,
} from "./frames.js";

/** Of what a program has sent. */
export interface Sent {
  by?: string;
  command_id?: string;
}

/** A prompt that was withdrawn or undone. */
export interface TakenBack {
  text: string;
  as_task?: boolean;
  images?: { mime_type: string; data: string }[];
}

interface Envelope {
  type: "event";
  session_id: string;
  cwd: string;
  sequence: number;
  session_sequence?: number;
  agent_id?: string;
  parent_agent_id?: string;
  /** At a session's socket: milliseconds since 1970. */
  time?: number;
  truncated?: boolean;
}

type OfCall = Pick<Call, "tool_id" | "tool_name" | "origin_extension">;
type OfCompaction = { compaction_id: string; message_count: number; token_estimate: number };
type OfAgent = { agent_id: string; agent_run_id: string; name: string };

interface Fields {
  session_start: object;
  user_prompt_submit: {
    text?: string;
    queued?: boolean;
    steer?: boolean;
    image_count?: number;
    by?: string;
    command_id?: string;
  };
  prompt_taken: Sent & { text: string };
  prompt_withdrawn: Sent & TakenBack;
  state: State;
  request_end: Sent & {
    request: string;
    text: string;
    items: Item[];
    error?: string;
    undone?: TakenBack;
  };
  turn_start: { step: number };
  text_delta: { text: string };
  reasoning_delta: { text: string };
  usage: Usage & { model: string; first_token_ms: number };
  assistant_message: { text?: string };
  tool_call: Call & { recovered?: boolean };
  turn_end: { stop: "end_turn" | "tool_use" | "length" | "error" | "aborted"; error?: string };
  tool_confirmation_requested: OfCall & { tool_preview: string };
  ask: Question;
  ask_resolved: { ask_id: string; by: string; decision: Decision; text?: string };
  permission_decision: OfCall & {
    decision: "approved" | "denied" | "cancelled";
    source: "user" | "remembered" | "policy" | "yolo";
    stage: "pre_execution" | "tool_execution";
    reason?: string;
  };
  tool_progress: { tool_id: string; text: string };
  tool_result: Call & { status: Status; executed: boolean; result: Result; diff?: string };
  pre_compact: OfCompaction;
  post_compact: OfCompaction & { status: Status; error?: string };
  hook: { hook_event: string; name: string; action: string; duration_ms: number };
  nudge: { cause: string; text: string };
  notice: {
    level: "info" | "warn" | "error";
    message: string;
    extension?: string;
    success?: boolean;
    startup?: boolean;
  };
  notes_cleared: { extension: string };
  panel: {
    extension: string;
    panel_id: string;
    open: boolean;
    title: string;
    lines: string[];
    footer: string;
  };
  typed: { text: string; run: boolean };
  commands: { items: Item[] };
  subagent_start: OfAgent & { task: string; background?: boolean };
  subagent_stop: OfAgent & { status: Status; error?: string; text?: string; background?: boolean };
  progress: { label: string; done: number; total: number };
  run_end: {
    status: "completed" | "unfinished" | "failed" | "blocked" | "cancelled";
    text: string;
    error?: string;
    evidence: Evidence;
  };
  session_end: { reason: "shutdown" | "session_switch" };
}

export type EventName = keyof Fields;

/** One event, or by default any: a union that its field `event` narrows. */
export type Event<Name extends EventName = EventName> = {
  [One in Name]: Envelope & { event: One } & Fields[One];
}[Name];
