// The shapes of all but events and commands, with the names that they have on the wire.

export type Status = "completed" | "failed" | "blocked" | "cancelled" | "timed_out";
export type Decision = "allow" | "always" | "deny";
export type Mode = "ask" | "auto" | "yolo";
export type Level = "info" | "success" | "warn" | "error";
export type Args = Record<string, unknown>;

export type Block =
  | { type: "text"; text: string }
  | { type: "image"; mime_type: string; data: string };

export interface Result {
  content: Block[];
  is_error: boolean;
  truncated?: boolean;
}

export interface Call {
  tool_id: string;
  tool_name: string;
  tool_args?: Args;
  /** In place of `tool_args`, if they are no JSON object. */
  tool_args_raw?: string;
  origin_extension?: string;
}

export interface Question {
  ask_id: string;
  kind: "permission" | "question" | "plan";
  prompt: string;
  options: string[];
  multiple?: boolean;
  guarded?: boolean;
  tool_id?: string;
  /** The client whose own question it is. */
  from?: string;
}

export interface Item {
  key: string;
  label: string;
  detail: string;
  current?: boolean;
}

export interface State {
  model: string;
  readiness: "ready" | "starting" | "warming" | "cold";
  context_window: number;
  context_tokens: number;
  mode: Mode;
  planning: boolean;
  sandbox: string;
  busy: boolean;
  local: boolean;
  harness: string;
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
  cost?: number;
}

export interface Evidence {
  tools_run: number;
  files_changed: string[];
  failed_commands: string[];
  verified?: boolean;
}

export type Message =
  | { role: "user"; text: string; origin: string; image_count: number }
  | { role: "assistant"; text: string; calls: Call[] }
  | { role: "tool"; text: string; tool_id: string; tool_name: string; status: Status };

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of the arguments. */
  schema: object;
}

/** What rein says of itself when an extension starts. */
export interface Host {
  protocol_version: number;
  rein_version: string;
  provider: string;
  model: string;
  cwd: string;
  extension_dir: string;
  data_dir: string;
  capabilities: string[];
}

export interface ToolOutput {
  content: Block[];
  is_error?: boolean;
  activate_tools?: string[];
}

/** What a slash command asks rein to do. */
export type Action =
  | { action: "prompt"; prompt: string }
  | { action: "tool_prompt"; prompt: string; tool_name: string; tool_args: Args }
  | { action: "insert"; insert: string }
  | { action: "display"; display: string }
  | { action: "noop" };

export interface Key {
  key: string;
  text?: string;
}

interface Refusal {
  block?: boolean;
  reason?: string;
}

/** What each interceptor gets, and what it may answer. */
export interface Intercepts {
  tool_call: {
    gets: {
      tool_id: string;
      tool_name: string;
      tool_args: Args;
      origin_extension?: string;
      agent_id?: string;
      /** A file tool's resolved path; only with `control`. */
      path?: string;
    };
    gives: Refusal & { verdict?: "allow" | "ask" | "deny" | "pass"; modified_args?: Args };
  };
  turn_start: { gets: { step: number }; gives: Refusal };
  assistant_message: { gets: { text: string }; gives: Refusal & { replace_text?: string } };
  before_agent_start: {
    gets: {
      system_prompt: string;
      agent_run_id: string;
      cwd: string;
      provider: string;
      model: string;
    };
    gives: { system_prompt?: string };
  };
}

export type Segment =
  | { id: string; kind: "text"; text: string }
  | { id: string; kind: "json"; value: unknown }
  | { id: string; kind: "opaque"; skipped: true };

export interface ModelRequest {
  session_id: string;
  provider: string;
  model: string;
  purpose: "chat" | "compaction_side";
  deadline_ms: number;
  request_hash: string;
  segments: Segment[];
}

export interface Rewrite {
  replacements?: Record<string, unknown>;
  prepend_user_context?: string;
}
