// Write an extension for rein, or drive `rein rpc`.

export type * from "./frames.js";
export { Extension, type ModelCall, type Tool, type ToolCall } from "./extension.js";
export { ReinError } from "./connection.js";
export type { Panel } from "./panel.js";
export { Session, type SessionOptions } from "./session.js";
