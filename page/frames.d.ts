// What the page reads of rein's frames. sdk/frames.schema.json has all of them.

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
  cost?: number;
}

export interface Ask {
  ask_id: string;
  kind: "permission" | "question" | "plan";
  prompt: string;
  options: string[];
  multiple?: boolean;
  tool_id?: string;
  from?: string;
  /** In a room, if this member may not answer: who may. */
  waits_for?: string;
  agent_id?: string;
}

export interface Summary extends Partial<Usage> {
  session_id: string;
  cwd: string;
  state: "waiting" | "working" | "idle" | "failed" | "stopped" | "unresponsive";
  title: string;
  asks: Ask[];
  updated?: number;
  model?: string;
  mode?: string;
  planning?: boolean;
  last_run?: string;
  last_error?: string;
}

export interface Call {
  tool_id: string;
  tool_name: string;
  tool_args?: Record<string, unknown>;
  tool_args_raw?: string;
}

export interface Result extends Call {
  status: string;
  diff?: string;
  result: { content: { text?: string; mime_type?: string; data?: string }[] };
}

export interface RunEnd {
  status: string;
  error?: string;
  evidence: { files_changed: string[]; failed_commands: string[]; verified?: boolean };
}

interface Fields {
  session_start: object;
  session_end: object;
  user_prompt_submit: {
    text?: string;
    queued?: boolean;
    steer?: boolean;
    by?: string;
    image_count?: number;
  };
  prompt_taken: { text: string };
  prompt_withdrawn: { text: string };
  request_end: {
    request: string;
    view?: string;
    text: string;
    items: { key: string; label: string; detail: string }[];
    note?: string;
    error?: string;
    by?: string;
  };
  turn_start: { step: number };
  text_delta: { text: string };
  reasoning_delta: { text: string };
  usage: Usage & { model: string; first_token_ms: number };
  assistant_message: { text?: string };
  turn_end: { stop: string; error?: string };
  tool_call: Call;
  permission_decision: Call & { decision: string; source: string; reason?: string };
  tool_progress: { tool_id: string; text: string };
  tool_result: Result;
  ask: Ask;
  ask_resolved: { ask_id: string; by: string; decision: string; text?: string };
  hook: { hook_event: string; name: string; action: string; duration_ms: number };
  nudge: { cause: string; text: string };
  notice: { level: string; message: string; extension?: string };
  post_compact: { status: string; token_estimate: number; error?: string };
  subagent_start: { task: string };
  subagent_stop: { status: string; error?: string };
  run_end: RunEnd;
}

interface Common {
  type: "event";
  session_id: string;
  sequence: number;
  time?: number;
  agent_id?: string;
}

export type Event = {
  [Name in keyof Fields]: Common & { event: Name } & Fields[Name];
}[keyof Fields];

export type Frame =
  | Event
  | { type: "ping" }
  | { type: "sessions"; changed: Summary[]; gone: string[] };

export interface Page {
  events: Event[];
  more: boolean;
}
