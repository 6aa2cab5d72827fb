// Write an extension for rein, or drive `rein rpc`.

export type * from "./commands.js";
export type * from "./events.js";
export type * from "./frames.js";
export { Extension, type Tool, type ToolCall } from "./extension.js";
export { ReinError } from "./link.js";
export type { Panel } from "./panel.js";
export { Session, type SessionOptions } from "./session.js";
